// The app's own measurements of its speed and memory.

import { globals, now, state } from '../core/state.js';
import { getBundleInfo } from '../metro/bundle.js';
import { canObserveCommits } from '../react/commits.js';
import { describeFrames } from './frames.js';
import { summarizeUnnecessaryRenders, UNNECESSARY_RENDER_CAPACITY } from './renders.js';
import { appendBounded, hasDroppedItems, vitals } from './state.js';

const HEAP_SAMPLE_INTERVAL_MS = 3000;

/**
 * Returns the used heap size. On Hermes, that is much cheaper than the debugger's getHeapUsage.
 * @returns {number} 0 if unknown.
 */
function getHeapBytes() {
  try {
    return globals.performance.memory.usedJSHeapSize || 0;
  } catch (_error) {
    return 0;
  }
}

/** @returns {number} 0 if unknown. */
function getStartupMs() {
  try {
    if (globals.document) return globals.performance.getEntriesByName('first-contentful-paint')[0].startTime;
    const { startTime, endTime } = globals.performance.rnStartupTiming;
    return startTime != null && endTime > startTime ? endTime - startTime : 0;
  } catch (_error) {
    return 0;
  }
}

/** Samples the heap size if HEAP_SAMPLE_INTERVAL_MS has elapsed. Heartbeats call it, so that no timer keeps the app awake. */
export function sampleHeap() {
  const lastSampleTime = vitals.heap[vitals.heap.length - 1]?.time || 0;
  if (now() - lastSampleTime < HEAP_SAMPLE_INTERVAL_MS) return;
  const bytes = getHeapBytes();
  if (bytes) appendBounded(vitals.heap, { time: now(), bytes }, 500);
}

/**
 * Returns the measurements in a range that is specified as ages, because the device's clock can differ from the host's.
 * Ages in the result are relative to the range's end.
 */
export function getVitals(/** @type {{startAgeMs: number, endAgeMs: number}} */ ages) {
  const startTime = now() - ages.startAgeMs;
  const endTime = now() - ages.endAgeMs;
  const bundle = getBundleInfo();
  return {
    ...describeFrames(startTime, endTime),
    heapBytes: getHeapBytes(),
    heap: vitals.heap
      .filter((sample) => sample.time >= startTime && sample.time <= endTime)
      .map((sample) => ({ ageMs: endTime - sample.time, bytes: sample.bytes })),
    startupMs: getStartupMs(),
    unnecessaryRenders: summarizeUnnecessaryRenders(startTime, endTime),
    hasDroppedRenders: hasDroppedItems(vitals.unnecessaryRenders, UNNECESSARY_RENDER_CAPACITY, startTime),
    runAgeMs: endTime - Math.min(state.installedAt, now() - (bundle.ageMs || 0)),
    canObserveRenders: canObserveCommits(),
    canObserveAllTasks: !!vitals.taskObserver,
  };
}
