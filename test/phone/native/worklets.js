// The native modules of react-native-worklets and Reanimated. There is no UI runtime, so work scheduled on it never
// runs. A layout animation finishes immediately and calls its callback.
import { app, evaluate } from '../hermes/realm.js';
import { runTask } from './tasks.js';

/** @import { Value } from "../messages.js" */

/** A value serialized for another runtime. */
class Serializable {
  /** @param {() => Value} unpack */
  constructor(unpack) {
    this.unpack = unpack;
  }
}

/** @param {Value} value @returns {Value} */
const unpack = (value) => (value instanceof Serializable ? value.unpack() : value);

/** @param {Record<string, Value>} fields */
const unpackFields = (fields) =>
  Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, unpack(value)]));

/** A worklet is its source text and its closure. It is compiled on its first call. @param {Record<string, Value>} fields */
function unpackWorklet(fields) {
  const worklet = (/** @type {unknown[]} */ ...args) => {
    const self = { ...unpackFields(fields), _recur: worklet };
    return evaluate(`(global) => (${unpack(fields.__initData).code}\n)`)(app).apply(self, args);
  };
  return Object.assign(worklet, { __workletHash: unpack(fields.__workletHash) });
}

/** Any method that `members` lacks is made by `createFallback`. @type {(members: object, createFallback: (name: string) => unknown) => object} */
const withFallback = (members, createFallback) =>
  new Proxy(members, { get: (target, name) => Reflect.get(target, name) ?? createFallback(String(name)) });

const doNothing = () => {};

/** @param {Value} value */
const wrapValue = (value) => new Serializable(() => value);

const workletsProxy = withFallback(
  {
    createSerializableObject: (/** @type {Value} */ fields) => new Serializable(() => unpackFields(fields)),
    createSerializableArray: (/** @type {Value[]} */ items) => new Serializable(() => items.map(unpack)),
    createSerializableWorklet: (/** @type {Value} */ fields) => new Serializable(() => unpackWorklet(fields)),
    createSerializableNull: () => wrapValue(null),
    createSynchronizable: (/** @type {Value} */ value) => ({ __synchronizableRef: true, value }),
    synchronizableGetDirty: (/** @type {Value} */ reference) => unpack(reference.value),
    synchronizableGetBlocking: (/** @type {Value} */ reference) => unpack(reference.value),
    synchronizableSetBlocking: (/** @type {Value} */ reference, /** @type {Value} */ value) =>
      void Object.assign(reference, { value }),
  },
  (name) => (/^(create|make|getUI)/.test(name) ? wrapValue : doNothing),
);

const ENTERING = 1;
const ZERO_FRAME = { targetOriginX: 0, targetOriginY: 0, targetWidth: 0, targetHeight: 0 };

const reanimatedProxy = withFallback(
  {
    /** @param {{type: number, config?: Serializable}[]} batch */
    configureLayoutAnimationBatch(batch) {
      for (const { type, config } of batch)
        if (type === ENTERING && config) setImmediate(runTask, () => config.unpack()(ZERO_FRAME).callback?.(true));
    },
    getSettledUpdates: () => [],
  },
  () => doNothing,
);

export const workletModules = {
  WorkletsModule: {
    installTurboModule() {
      app.__workletsModuleProxy = workletsProxy;
      // The libraries warn unless their native version is that of their JavaScript.
      app._WORKLETS_VERSION_CPP = app._WORKLETS_VERSION_JS;
      return true;
    },
  },
  ReanimatedModule: {
    installTurboModule() {
      app.__reanimatedModuleProxy = reanimatedProxy;
      app._REANIMATED_VERSION_CPP = app._REANIMATED_VERSION_JS;
      return true;
    },
  },
};
