// AsyncStorage. Unlike on a device, a reload clears it.
import { runTask } from './tasks.js';

/** @typedef {(error: null, result?: unknown) => void} Callback */

/** @type {Map<string, string>} */
const items = new Map();

/** @type {(callback: Callback, result?: unknown) => void} */
const respond = (callback, result) => void setImmediate(runTask, () => callback(null, result));

export const RNCAsyncStorage = {
  /** @param {Callback} callback */
  getAllKeys: (callback) => respond(callback, [...items.keys()]),
  /** @param {string[]} keys @param {Callback} callback */
  multiGet(keys, callback) {
    const pairs = keys.map((key) => [key, items.get(key) ?? null]);
    respond(callback, pairs);
  },
  /** @param {[string, string][]} pairs @param {Callback} callback */
  multiSet(pairs, callback) {
    for (const [key, value] of pairs) items.set(key, value);
    respond(callback);
  },
  /** @param {string[]} keys @param {Callback} callback */
  multiRemove(keys, callback) {
    for (const key of keys) items.delete(key);
    respond(callback);
  },
};
