import { CdpError, SERVER_ERROR } from '../cdp/errors.js';
import { createPreview, describeValue, getInspectedObject, serializeByValue } from './describe.js';

/** @import { Value } from "../messages.js" */

/** @typedef {{objectGroup?: string, returnByValue?: boolean, generatePreview?: boolean}} RemoteOptions */

/** The objects for which one debugger has ids. They are retained until it releases them or disconnects. */
export class RemoteObjects {
  /** @type {Map<string, {value: Value, objectGroup?: string}>} */
  #entries = new Map();
  #lastId = 0;

  /**
   * @param {Value} value
   * @param {RemoteOptions} options
   */
  toRemoteObject(value, { objectGroup, returnByValue, generatePreview }) {
    const remote = describeValue(value);
    const isObject = remote.className !== undefined;
    if (returnByValue && isObject) {
      remote.value = serializeByValue(value);
    } else if (isObject || remote.type === 'symbol' || (remote.type === 'function' && !returnByValue)) {
      if (isObject && generatePreview) remote.preview = createPreview(value);
      remote.objectId = String(++this.#lastId);
      this.#entries.set(remote.objectId, { value, objectGroup });
    }
    return remote;
  }

  /** @param {string} id */
  has(id) {
    return this.#entries.has(id);
  }

  /** @param {string} id */
  get(id) {
    const entry = this.#entries.get(id);
    if (!entry) throw new CdpError(SERVER_ERROR, 'Could not find an object with the given ID');
    return entry;
  }

  /** @param {string} id */
  release(id) {
    this.get(id);
    this.#entries.delete(id);
  }

  /** @param {string} group */
  releaseGroup(group) {
    for (const [id, { objectGroup }] of this.#entries) if (objectGroup === group) this.#entries.delete(id);
  }

  /**
   * @param {string} id
   * @param {boolean} [generatePreview]
   */
  getProperties(id, generatePreview) {
    const { value, objectGroup } = this.get(id);
    const object = Object(getInspectedObject(value));
    /** @param {Value} member */
    const describeMember = (member) => this.toRemoteObject(member, { objectGroup, generatePreview });
    const result = Reflect.ownKeys(object).map((key) => {
      const { get, set, value: member, ...flags } = Object.getOwnPropertyDescriptor(object, key) ?? {};
      return {
        ...flags,
        isOwn: true,
        name: key.toString(),
        ...(typeof key === 'symbol' && { symbol: describeMember(key) }),
        ...(get || set ? { get: describeMember(get), set: describeMember(set) } : { value: describeMember(member) }),
      };
    });
    const prototype = Object.getPrototypeOf(value);
    return {
      internalProperties: prototype ? [{ name: '[[Prototype]]', value: describeMember(prototype) }] : [],
      result,
    };
  }
}
