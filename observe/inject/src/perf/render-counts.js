// Counts how often each app component renders again after its mount.

import { getFiberName } from '../react/components.js';

const MAX_COUNTERS = 5000;

/** @type {WeakMap<object, {count: number}>} */
const countersByType = new WeakMap();

/** @type {Map<string, {count: number}>} */
const countersByName = new Map();

/** @param {Fiber} fiber */
function addCounter(fiber) {
  const name = getFiberName(fiber);
  const counter = countersByName.get(name) || { count: 0 };
  if (countersByName.size < MAX_COUNTERS) countersByName.set(name, counter);
  countersByType.set(fiber.type, counter);
  return counter;
}

/**
 * Runs for every render, so it allocates only for a new component type.
 * @param {Fiber} fiber
 */
export function countRender(fiber) {
  (countersByType.get(fiber.type) || addCounter(fiber)).count++;
}

/** Returns the number of renders by component name since the previous call. */
export function takeRenderCounts() {
  /** @type {Record<string, number>} */
  const counts = Object.create(null);
  countersByName.forEach((counter, name) => {
    if (counter.count > 0) counts[name] = counter.count;
    counter.count = 0;
  });
  return counts;
}
