// The timers that React Native's native side provides. Their ids are numbers, unlike Node's.
import { runTask } from './tasks.js';

/** @typedef {(...args: unknown[]) => void} Callback */

const FRAME_MS = 16;
const IDLE_BUDGET_MS = 50;

/** @type {Map<number, () => void>} */
const cancelFunctions = new Map();
let lastId = 0;

/**
 * @param {() => void} task
 * @param {number} [delay]
 */
function scheduleOnce(task, delay) {
  const id = ++lastId;
  const fire = () => {
    cancelFunctions.delete(id);
    runTask(task);
  };
  // Node's setTimeout has a minimum delay of one millisecond.
  if (delay) {
    const timer = setTimeout(fire, delay);
    cancelFunctions.set(id, () => clearTimeout(timer));
  } else {
    const immediate = setImmediate(fire);
    cancelFunctions.set(id, () => clearImmediate(immediate));
  }
  return id;
}

/** @param {number} id */
function cancelTimer(id) {
  cancelFunctions.get(id)?.();
  cancelFunctions.delete(id);
}

export const timerGlobals = {
  /** @type {(callback: Callback, delay?: number, ...args: unknown[]) => number} */
  setTimeout: (callback, delay, ...args) => scheduleOnce(() => callback(...args), delay),
  /** @type {(callback: Callback, delay?: number, ...args: unknown[]) => number} */
  setInterval(callback, delay, ...args) {
    const timer = setInterval(() => runTask(() => callback(...args)), delay);
    cancelFunctions.set(++lastId, () => clearInterval(timer));
    return lastId;
  },
  /** @param {Callback} callback */
  requestAnimationFrame: (callback) => scheduleOnce(() => callback(performance.now()), FRAME_MS),
  clearTimeout: cancelTimer,
  clearInterval: cancelTimer,
  cancelAnimationFrame: cancelTimer,
};

export const timerModules = {
  NativeMicrotasksCxx: {
    /** @param {Callback} callback */
    queueMicrotask: (callback) => queueMicrotask(() => runTask(callback)),
  },
  NativeIdleCallbacksCxx: {
    /** @param {Callback} callback */
    requestIdleCallback: (callback) =>
      scheduleOnce(() => {
        const deadline = performance.now() + IDLE_BUDGET_MS;
        callback({ didTimeout: false, timeRemaining: () => Math.max(0, deadline - performance.now()) });
      }, 1),
    cancelIdleCallback: cancelTimer,
  },
};
