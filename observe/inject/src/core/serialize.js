import { dropConstructorFrames } from './stacks.js';
import { toJSON } from './state.js';

/**
 * Returns the error's name, message and stack. Engines differ on whether the stack starts with the message.
 * @param {Error} error
 */
export function formatError(error) {
  const headline = `${error.name}: ${error.message}`;
  const stack = typeof error.stack === 'string' ? dropConstructorFrames(error, error.stack) : '';
  if (stack.includes(error.message)) return stack || headline;
  return stack ? `${headline}\n${stack}` : headline;
}

/**
 * @param {unknown} value
 * @returns {value is Error}
 */
export function isError(value) {
  if (value instanceof Error) return true;
  // An error of another realm. The test for `stack` comes first, because toString reads Symbol.toStringTag.
  return (
    typeof value === 'object' &&
    value !== null &&
    Object.getOwnPropertyDescriptor(value, 'stack') !== undefined &&
    Object.prototype.toString.call(value) === '[object Error]'
  );
}

/**
 * In development, React Native freezes styles and other props by replacing each member with a getter and a throwing
 * setter.
 * @param {PropertyDescriptor} property
 */
function isFrozenValue(property) {
  return !!property.set?.name.endsWith('throwOnImmutableMutation');
}

/**
 * Reads an own property without running an app getter or a Proxy's `get` trap.
 * @param {object} object
 * @param {string | number} key
 * @returns {any}
 */
function readOwnProperty(object, key) {
  const property = Object.getOwnPropertyDescriptor(object, key);
  if (!property?.get) return property?.value;
  return isFrozenValue(property) ? property.get.call(object) : '[Getter]';
}

/**
 * Serializes any value as JSON within `limits`. A value that JSON cannot represent becomes a bracketed placeholder.
 * @param {unknown} rootValue
 * @param {SerializeLimits} limits
 */
export function serialize(rootValue, limits) {
  let remainingLength = limits.maxLength;
  let truncated = false;
  /** @type {unknown[]} */
  const ancestors = [];
  /** @type {(object: any, key: string | number) => any} */
  const readProperty = limits.runsAppCode ? Reflect.get : readOwnProperty;

  /** @param {string} json */
  function consumeLength(json) {
    remainingLength -= json.length + 1;
    return json;
  }

  /** @param {string} text */
  function writeText(text) {
    // Short strings are never truncated, so that the last keys and the placeholders remain readable.
    const maxLength = Math.max(remainingLength, 100);
    if (text.length <= maxLength) return consumeLength(toJSON(text));
    truncated = true;
    return consumeLength(toJSON(`${text.slice(0, maxLength)}... [${text.length - maxLength} more characters]`));
  }

  /** @param {string} description */
  function writeTruncation(description) {
    truncated = true;
    return writeText(`[${description}]`);
  }

  /** @param {number} count @param {() => unknown} getNextItem */
  function writeList(count, getNextItem) {
    const items = [];
    while (items.length < count && remainingLength > 0) items.push(writeValue(getNextItem()));
    if (items.length < count) items.push(writeTruncation(`${count - items.length} more items`));
    return `[${items.join(',')}]`;
  }

  /** @param {any} object @param {string} key */
  function writeMember(object, key) {
    try {
      return writeValue(readProperty(object, key));
    } catch (thrown) {
      return writeText(`[Threw ${isError(thrown) ? thrown.message : typeof thrown}]`);
    }
  }

  /** @param {object} object @param {string[]} keys @param {string[]} members */
  function writeRecord(object, keys, members) {
    let writtenCount = 0;
    for (; writtenCount < keys.length && remainingLength > 0; writtenCount++) {
      const key = /** @type {string} */ (keys[writtenCount]);
      members.push(`${writeText(key)}:${writeMember(object, key)}`);
    }
    if (writtenCount < keys.length) members.push(`"...":${writeTruncation(`${keys.length - writtenCount} more keys`)}`);
    return `{${members.join(',')}}`;
  }

  /** @param {any} object @returns {string | undefined} Undefined unless the class has a format of its own. */
  function writeBuiltIn(object) {
    if (object instanceof Date) return writeText(new Date(object).toJSON() || 'Invalid Date');
    if (object instanceof RegExp) return writeText(String(object));
    if (object instanceof Promise) return writeText('[Promise]');
    if (isError(object)) {
      const keys = Object.keys(object).filter((key) => !/^(name|message|stack|cause)$/.test(key));
      if ('cause' in object) keys.push('cause');
      return writeRecord(object, keys, [`"error":${writeText(formatError(object))}`]);
    }
    if (object instanceof Map || object instanceof Set) {
      const collectionClass = object instanceof Map ? Map : Set;
      // A subclass can override `size` and the iterator.
      const source = limits.runsAppCode ? object : collectionClass.prototype;
      const entries = Reflect.apply(source[Symbol.iterator], object, []);
      const size = Reflect.get(source, 'size', object);
      return `{"[${collectionClass === Map ? 'Map' : 'Set'}]":${writeList(size, () => /** @type {any} */ (entries).next().value)}}`;
    }
    return undefined;
  }

  /** @param {any} object @returns {string} */
  function writeObject(object) {
    const prototype = Object.getPrototypeOf(object);
    const builtInJSON = prototype !== Object.prototype && prototype !== Array.prototype && writeBuiltIn(object);
    if (builtInJSON) return builtInJSON;
    if (Array.isArray(object) || (ArrayBuffer.isView(object) && 'length' in object)) {
      const readItem = Array.isArray(object) ? readProperty : Reflect.get;
      let index = 0;
      return writeList(readItem(object, 'length'), () => readItem(object, index++));
    }
    if (limits.runsAppCode && typeof object.toJSON === 'function') return writeValue(object.toJSON());
    return writeRecord(object, Object.keys(object), []);
  }

  /** @param {unknown} input @returns {string} */
  function writeValue(input) {
    const value = limits.replace ? limits.replace(input) : input;
    if (typeof value === 'string') return writeText(value);
    if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return consumeLength(String(value));
    if (typeof value === 'function') return writeText(`[Function ${readProperty(value, 'name') || 'anonymous'}]`);
    if (typeof value === 'bigint') return writeText(`${value}n`);
    if (value === undefined) return writeText('[undefined]');
    if (typeof value !== 'object') return writeText(String(value));
    if (ancestors.includes(value)) return writeText('[Circular]');
    if (ancestors.length >= limits.maxDepth) return writeTruncation('Nested too deep');
    ancestors.push(value);
    consumeLength('{}'); // otherwise, repeated empty containers would never exhaust remainingLength
    try {
      return writeObject(value);
    } catch (_error) {
      return writeText('[Unreadable]');
    } finally {
      ancestors.pop();
    }
  }

  const json = writeValue(rootValue);
  return { json, truncated };
}

/**
 * Serializes values for the debugger, which cannot call a method while the app is paused.
 * @type {NonNullable<State['serializeValues']>}
 */
export function serializeValues(getters, maxDepth, maxLength) {
  const values = getters.map((getValue) => {
    try {
      return serialize(getValue(), { maxDepth, maxLength, runsAppCode: false }).json;
    } catch (_referenceError) {
      return '"[undefined]"';
    }
  });
  return `[${values.join(',')}]`;
}
