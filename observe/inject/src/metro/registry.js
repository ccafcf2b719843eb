import { globals } from '../core/state.js';

/**
 * Returns every module of the bundle, by ID.
 * @returns {Map<number, MetroModule>}
 */
export function getBundledModules() {
  const registry = globals.__r?.getModules?.() || {};
  return registry instanceof Map ? registry : new Map(Object.keys(registry).map((id) => [Number(id), registry[id]]));
}

/** Returns the modules that have been initialized. */
export function getLoadedModules() {
  return Array.from(getBundledModules().values()).filter((module) => module.isInitialized);
}

/** @param {MetroModule} module */
export function getModulePath(module) {
  return (module.verboseName || '').replace(/\\/g, '/');
}

/**
 * Returns the exports of the initialized module whose path ends with `suffix`.
 * @param {string} suffix
 * @returns {any}
 */
export function getLoadedExports(suffix) {
  return getLoadedModules().find((module) => getModulePath(module).endsWith(suffix))?.publicModule.exports;
}
