// Measures the JavaScript frame rate from the frames that the app requests, so an idle app has no overhead.

import { globals, now } from '../core/state.js';
import { appendBounded, getPreciseTime, hasDroppedItems, vitals } from './state.js';
import { getCallbackOrigin, timeCallbacks } from './tasks.js';

const FRAME_MS = 1000 / 60;
/** A request within this time after a frame's callbacks continues the same animation. */
const MAX_CHAIN_DELAY_MS = 2;
const FRAME_CAPACITY = 2000;

/** The latest frame in which a callback ran. `sample` is its entry in vitals.frames, if it has one. */
let lastFrame = {
  startTime: -Infinity,
  endTime: -Infinity,
  sample: /** @type {AnimationFrame | undefined} */ (undefined),
};

const slowIntervals = vitals.slowIntervals || [];
vitals.slowIntervals = slowIntervals;

/**
 * Records the origin of a slow frame callback. Stacks are sampled, because reading one is slow.
 * @param {Error | undefined} callSite
 * @param {unknown} callback
 */
function recordSlowFrame(callSite, callback) {
  const SAMPLE_INTERVAL_MS = 100;
  const lastInterval = slowIntervals[slowIntervals.length - 1];
  if (lastInterval && now() - lastInterval.endTime < SAMPLE_INTERVAL_MS) return;
  try {
    const origin = getCallbackOrigin(callSite, callback);
    if (lastInterval && lastInterval.origin.stack === origin.stack) lastInterval.endTime = now();
    else appendBounded(slowIntervals, { startTime: now(), endTime: now(), origin }, 10);
  } catch (_error) {
    // An error from here would be reported as the app's.
  }
}

/** When the page's visibility last changed. A hidden page gets no frames, which must not count as a slow frame. */
let visibilityChangeTime = -Infinity;

/** Requests every frame for durationMs, so that an idle app also has a frame rate. */
export function requestFrames(/** @type {number} */ durationMs) {
  const deadline = getPreciseTime() + durationMs;
  const requestNextFrame = () => {
    if (getPreciseTime() < deadline) globals.requestAnimationFrame(requestNextFrame);
  };
  requestNextFrame();
}

/** @param {number} startTime @param {number} endTime */
export function describeFrames(startTime, endTime) {
  // React Native also delivers no frames to an app in the background.
  const MAX_GAP_MS = 5000;
  const frames = vitals.frames.filter(
    (frame) => frame.time >= startTime && frame.time <= endTime && frame.gapMs < MAX_GAP_MS,
  );
  const roundToTenths = (/** @type {number} */ ms) => Math.round(ms * 10) / 10;
  return {
    frames: frames.map((frame) => ({
      ageMs: endTime - frame.time,
      gapMs: roundToTenths(frame.gapMs),
      workMs: roundToTenths(frame.workMs),
    })),
    slowIntervals: slowIntervals
      .filter((interval) => interval.endTime >= startTime && interval.startTime <= endTime)
      .map((interval) => ({
        startAgeMs: endTime - interval.startTime,
        endAgeMs: endTime - interval.endTime,
        origin: interval.origin,
      })),
    hasDroppedFrames: hasDroppedItems(vitals.frames, FRAME_CAPACITY, startTime),
  };
}

/** Times the app's requestAnimationFrame callbacks. */
export function installFrameTiming() {
  timeCallbacks('requestAnimationFrame', () => {
    const requestTime = getPreciseTime();
    return (startTime, callSite, callback) => {
      const endTime = getPreciseTime();
      // Callbacks that were already pending when a frame started belong to that frame.
      if (requestTime >= lastFrame.startTime) {
        const isChained =
          requestTime <= lastFrame.endTime + MAX_CHAIN_DELAY_MS && !(visibilityChangeTime > lastFrame.startTime);
        const sample = isChained ? { time: now(), gapMs: startTime - lastFrame.startTime, workMs: 0 } : undefined;
        if (sample) appendBounded(vitals.frames, sample, FRAME_CAPACITY);
        lastFrame = { startTime, endTime, sample };
      }
      lastFrame.endTime = endTime;
      if (lastFrame.sample) lastFrame.sample.workMs += endTime - startTime;
      if (endTime - startTime > FRAME_MS) recordSlowFrame(callSite, callback);
    };
  });
  globals.document?.addEventListener?.('visibilitychange', () => {
    visibilityChangeTime = getPreciseTime();
  });
}
