// Reports the first execution of each function of a changed file. The probes that lifecycle/preload/probes.cjs inserts
// append those hits to a global registry, possibly before this script is installed.

import { recordEntry } from '../core/events.js';
import { globals, now } from '../core/state.js';

/**
 * @typedef {object} HitRegistry
 * @property {{ file: string, hash: string, index: number }[]} hits All hits of this run, oldest first.
 * @property {number} [reportedCount]
 * @property {() => void} [onHit]
 */

/** @returns {HitRegistry} */
export function getHitRegistry() {
  if (!globals.__rnwsCoverage)
    Object.defineProperty(globals, '__rnwsCoverage', { value: { hits: [] }, configurable: true });
  return globals.__rnwsCoverage;
}

function reportNewHits() {
  const registry = getHitRegistry();
  const newHits = registry.hits.slice(registry.reportedCount || 0);
  registry.reportedCount = registry.hits.length;
  newHits.forEach((hit) => {
    recordEntry([now(), 'debug', '', 'hit', hit]);
  });
}

export function installHitReporting() {
  getHitRegistry().onHit = reportNewHits;
  reportNewHits();
}
