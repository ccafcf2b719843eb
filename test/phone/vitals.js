// Frame, heap and CPU measurements of the running app.
import { getHeapStatistics } from 'node:v8';

/** @typedef {{due: number, done: number}} Frame In nanoseconds of the system's monotonic clock. */
/** @typedef {ReturnType<typeof getVitals>} Vitals */

export const REFRESH_NS = 16_666_667;
const MAX_FRAME_HISTORY = 120;

/** @type {Frame[]} */
const frames = [];
const totals = { frames: 0, janky: 0 };

/** @type {{startTime: number, endTime?: number}} */
export const startup = { startTime: performance.now() };

export const getUptimeNs = () => Number(process.hrtime.bigint());

/**
 * Runs render, and records its duration as the frame of the next display refresh.
 * @template T
 * @param {() => T} render
 */
export function drawFrame(render) {
  const startNs = getUptimeNs();
  const result = render();
  const due = Math.ceil(startNs / REFRESH_NS) * REFRESH_NS;
  if (frames.at(-1)?.due === due) return result;
  const elapsedNs = getUptimeNs() - startNs;
  if (frames.push({ due, done: due + elapsedNs }) > MAX_FRAME_HISTORY) frames.shift();
  totals.frames++;
  if (elapsedNs > REFRESH_NS) totals.janky++;
  return result;
}

export function getHeapInfo() {
  const heap = getHeapStatistics();
  return { hermes_heapSize: heap.total_heap_size, hermes_allocatedBytes: heap.used_heap_size };
}

export const getVitals = () => ({ frames, totals, residentBytes: process.memoryUsage.rss(), cpu: process.cpuUsage() });
