import { state } from './state.js';

/**
 * Returns a function that calls state.hooks[hookKey], and has the name, length and other properties of `original`.
 * @param {AnyFunction} original
 * @param {string} hookKey
 * @returns {AnyFunction}
 */
function createWrapper(original, hookKey) {
  const hooks = state.hooks;
  // Libraries detect built-ins by their source text. Only a Proxy keeps "[native code]" in it.
  if (Function.prototype.toString.call(original).includes('[native code]')) {
    return new Proxy(original, {
      apply: (target, receiver, args) => /** @type {Interceptor} */ (hooks[hookKey])(target, receiver, args),
      construct: (target, args) => Object(/** @type {Interceptor} */ (hooks[hookKey])(target, undefined, args)),
    });
  }
  /** @this {unknown} @param {unknown[]} args */
  const wrapper = function (...args) {
    return /** @type {Interceptor} */ (hooks[hookKey])(original, this, args);
  };
  Object.setPrototypeOf(wrapper, Object.getPrototypeOf(original));
  Reflect.ownKeys(original).forEach((key) => {
    const property = Object.getOwnPropertyDescriptor(original, key);
    if (property && key !== 'arguments' && key !== 'caller') Reflect.defineProperty(wrapper, key, property);
  });
  return wrapper;
}

/**
 * Routes calls of a method through `interceptor`. A second call with the same hookKey replaces the interceptor and adds
 * no wrapper.
 * @param {Record<string, any> | undefined} owner
 * @param {`${string}.${string}`} hookKey A unique name for `owner`, a dot and the method's name.
 * @param {Interceptor} interceptor
 */
export function intercept(owner, hookKey, interceptor) {
  const method = hookKey.slice(hookKey.lastIndexOf('.') + 1);
  if (!owner || typeof owner[method] !== 'function') return;
  const isWrapped = isIntercepted(hookKey);
  state.hooks[hookKey] = interceptor;
  if (!isWrapped) owner[method] = createWrapper(owner[method], hookKey);
}

/** @param {string} hookKey */
export function isIntercepted(hookKey) {
  return hookKey in state.hooks;
}

/**
 * Overrides own or inherited properties of `object` with `values`.
 * @param {object} object
 * @param {Record<string, unknown>} values
 */
export function overrideProperties(object, values) {
  Object.keys(values).forEach((name) => {
    Object.defineProperty(object, name, { value: values[name], configurable: true, writable: true });
  });
}
