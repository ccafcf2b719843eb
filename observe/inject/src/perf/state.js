import { globals, now, state } from '../core/state.js';

export const vitals = initializeVitals();

function initializeVitals() {
  state.vitals ??= { frames: [], heap: [], unnecessaryRenders: [] };
  return state.vitals;
}

/**
 * Returns the current time on the clock of performance entries.
 * @type {() => number}
 */
export const getPreciseTime = globals.performance?.now?.bind(globals.performance) || now;

/**
 * Appends `item` to `list`, and drops the oldest items so that between `capacity` and twice that many remain.
 * @template T
 * @param {T[]} list
 * @param {T} item
 * @param {number} capacity
 */
export function appendBounded(list, item, capacity) {
  list.push(item);
  if (list.length > 2 * capacity) list.splice(0, capacity);
}

/**
 * Returns whether appendBounded may have dropped items that are newer than startTime.
 * @param {{time: number}[]} list
 * @param {number} capacity
 * @param {number} startTime
 */
export function hasDroppedItems(list, capacity, startTime) {
  return list.length > capacity && (list[0]?.time || 0) > startTime;
}
