// The native side of `performance` and PerformanceObserver.
import { getHeapInfo, startup } from '../vitals.js';
import { runTask } from './tasks.js';

/** @typedef {{name: string, entryType: number, startTime: number, duration: number, [field: string]: unknown}} Entry */
/** @typedef {{notify: () => void, types: number[], entries: Entry[]}} Observer */

/** React Native's numeric entry types. */
const LONG_TASK = 4;
export const RESOURCE = 5;
const BUFFER_SIZE = 250;
const LONG_TASK_MS = 50;

/** @type {Entry[]} */
const bufferedEntries = [];
/** @type {Set<Observer>} */
const observers = new Set();

/** @type {(observer: Observer, entries: Entry[]) => void} */
function deliverEntries(observer, entries) {
  const matchingEntries = entries.filter((entry) => observer.types.includes(entry.entryType));
  observer.entries.push(...matchingEntries);
  if (matchingEntries.length > 0) setImmediate(runTask, observer.notify);
}

/** @param {Entry} entry */
export function reportEntry(entry) {
  if (bufferedEntries.push(entry) > BUFFER_SIZE) bufferedEntries.shift();
  for (const observer of observers) deliverEntries(observer, [entry]);
}

/** @param {number} startTime The start time of the task that has just ended. */
export function reportTask(startTime) {
  const duration = performance.now() - startTime;
  if (duration >= LONG_TASK_MS) reportEntry({ name: 'self', entryType: LONG_TASK, startTime, duration });
}

/** @param {{minor: number}} reactNative The version. Resource and long task entries exist since 0.83. */
export function createPerformanceModule(reactNative) {
  return {
    now: () => performance.now(),
    timeOrigin: () => performance.timeOrigin,
    getSupportedPerformanceEntryTypes: () => (reactNative.minor >= 83 ? [LONG_TASK, RESOURCE] : []),
    getSimpleMemoryInfo: getHeapInfo,
    getReactNativeStartupTiming: () => startup,
    /** @type {(notify: () => void) => Observer} */
    createObserver: (notify) => ({ notify, types: [], entries: [] }),
    /** @type {(observer: Observer, options: {type?: number, entryTypes?: number[], buffered?: boolean}) => void} */
    observe(observer, options) {
      observer.types = options.entryTypes ?? [...observer.types, Number(options.type)];
      observers.add(observer);
      if (options.buffered) deliverEntries(observer, bufferedEntries);
    },
    /** @param {Observer} observer */
    disconnect: (observer) => observers.delete(observer),
    /** @param {Observer} observer */
    takeRecords: (observer) => observer.entries.splice(0),
    getDroppedEntriesCount: () => 0,
  };
}
