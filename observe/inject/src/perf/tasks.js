// Long tasks. The runtime reports each one but not its cause, so timers and presses are also timed here, where their
// origin is available.

import { recordEntry } from '../core/events.js';
import { intercept } from '../core/intercept.js';
import { globals, now, state } from '../core/state.js';
import { getOrigin, getSourceFiber, getTypeName } from '../react/components.js';
import { getCurrentFiber } from '../react/fibers.js';
import { appendBounded, getPreciseTime, vitals } from './state.js';

const LONG_TASK_MS = 50;

/**
 * Intervals that are already recorded, or that the script itself used.
 * @type {{startTime: number, durationMs: number}[]}
 */
const accountedIntervals = [];
/**
 * By callback: the number of consecutive runs that were long tasks.
 * @type {Map<string, number>}
 */
const longStreaks = new Map();

/** @param {number} startTime @param {number} durationMs @param {{via?: string, name?: string, streak?: number, origin?: Origin}} cause */
function recordTask(startTime, durationMs, cause) {
  const milliseconds = Math.round(durationMs);
  const causeText = cause.via ? ` in ${cause.via} ${cause.name || ''}`.trimEnd() : '';
  const data = { ...cause, milliseconds, load: state.id };
  recordEntry([
    now() - (getPreciseTime() - startTime),
    'info',
    `JavaScript ran for ${milliseconds} ms${causeText}`,
    'task',
    data,
  ]);
}

/**
 * Records a long task if a callback that has just returned exceeded LONG_TASK_MS.
 * @param {string} via
 * @param {string} name
 * @param {number} startTime A value of getPreciseTime.
 * @param {() => Origin} getTaskOrigin
 */
export function recordCallbackRun(via, name, startTime, getTaskOrigin) {
  const durationMs = getPreciseTime() - startTime;
  if (durationMs < LONG_TASK_MS) {
    if (longStreaks.size) longStreaks.delete(via + name);
    return;
  }
  const streak = (longStreaks.get(via + name) || 0) + 1;
  if (longStreaks.size > 100) longStreaks.clear();
  longStreaks.set(via + name, streak);
  appendBounded(accountedIntervals, { startTime, durationMs }, 50);
  try {
    recordTask(startTime, durationMs, { via, name, streak, origin: getTaskOrigin() });
  } catch (_error) {
    // An error from here would be reported as the app's.
  }
}

// Capturing a stack costs several times more than setting a timer, so its rate is limited.
const MAX_STACKS_PER_SECOND = 500;
let remainingStacks = 0;
let stackBudgetExpiresAt = 0;

/** Returns whether the stack of a timer's caller may be captured now. */
function acquireStackBudget() {
  const time = now();
  if (time >= stackBudgetExpiresAt) {
    stackBudgetExpiresAt = time + 1000;
    remainingStacks = MAX_STACKS_PER_SECOND;
  }
  remainingStacks--;
  return remainingStacks >= 0;
}

/**
 * Returns where a callback was scheduled or, without `callSite`, where it is defined if the engine reports that.
 * @param {Error | undefined} callSite
 * @param {unknown} callback
 * @returns {Origin}
 */
export function getCallbackOrigin(callSite, callback) {
  if (callSite) return { stack: String(callSite.stack).split('\n', 12).join('\n') };
  const location = globals.HermesInternal?.getFunctionLocation?.(callback);
  if (!location?.fileName || !location.lineNumber) return {};
  return { stack: `Error\n    at anonymous (${location.fileName}:${location.lineNumber}:${location.columnNumber})` };
}

/**
 * Returns the location at which the app passes `handler` to a control: the outermost element that has it as a prop.
 * @param {Fiber} control
 * @param {unknown} handler
 */
export function getHandlerOrigin(control, handler) {
  let sourceFiber = getSourceFiber(control);
  for (let owner = sourceFiber._debugOwner; owner; owner = owner._debugOwner) {
    const props = (getCurrentFiber(owner) || owner).memoizedProps;
    if (props && Object.values(props).includes(handler)) sourceFiber = owner;
  }
  return getOrigin(sourceFiber);
}

/**
 * Times the callbacks that are passed to the global scheduling function `via`.
 * @param {string} via
 * @param {() => (startTime: number, callSite: Error | undefined, callback: unknown) => void} [onRequest] Called when a
 * callback is scheduled. Returns the function to call after it has run.
 */
export function timeCallbacks(via, onRequest) {
  intercept(globals, `globalThis.${via}`, (original, receiver, args) => {
    const callback = args[0];
    if (typeof callback !== 'function') return Reflect.apply(original, receiver, args);
    const callSite = acquireStackBudget() ? new Error() : undefined;
    const onRunEnd = onRequest?.();
    /**
     * The debugger recognizes this function in call stacks by its name, which is TimerWrapper in Go.
     * @this {unknown}
     * @param {unknown[]} callbackArgs
     */
    function runTimedCallback(...callbackArgs) {
      const startTime = getPreciseTime();
      try {
        return Reflect.apply(/** @type {AnyFunction} */ (callback), this, callbackArgs);
      } finally {
        onRunEnd?.(startTime, callSite, callback);
        if (longStreaks.size || getPreciseTime() - startTime >= LONG_TASK_MS)
          recordCallbackRun(via, getTypeName(callback), startTime, () => getCallbackOrigin(callSite, callback));
      }
    }
    // On Hermes, a direct call is much faster than Reflect.apply.
    if (receiver === undefined && args.length === 2) return original(runTimedCallback, args[1]);
    /** @type {unknown[]} */ (args)[0] = runTimedCallback;
    return Reflect.apply(original, receiver, args);
  });
}

/**
 * Runs a call from the supervisor. A slow evaluate is recorded as a long task, and other methods are excluded from
 * them.
 * @param {string} method
 * @param {() => string} runCall
 */
export function timeMethodCall(method, runCall) {
  const startTime = getPreciseTime();
  try {
    return runCall();
  } finally {
    if (method === 'evaluate') recordCallbackRun('eval', '', startTime, () => ({}));
    else appendBounded(accountedIntervals, { startTime, durationMs: getPreciseTime() - startTime }, 50);
  }
}

function observeLongTasks() {
  vitals.taskObserver?.disconnect();
  if (!globals.PerformanceObserver?.supportedEntryTypes?.includes('longtask')) return;
  const installTime = getPreciseTime();
  const observer = new globals.PerformanceObserver((/** @type {any} */ entryList) =>
    entryList.getEntries().forEach((/** @type {{startTime: number, duration: number}} */ task) => {
      const containedIntervals = accountedIntervals.filter(
        (interval) => interval.startTime >= task.startTime - 1 && interval.startTime < task.startTime + task.duration,
      );
      const unaccountedMs = containedIntervals.reduce(
        (remainingMs, interval) => remainingMs - interval.durationMs,
        task.duration,
      );
      if (unaccountedMs >= LONG_TASK_MS && task.startTime > installTime) recordTask(task.startTime, unaccountedMs, {});
    }),
  );
  observer.observe({ type: 'longtask' });
  vitals.taskObserver = observer;
}

/** Times timer callbacks, and observes the runtime's long tasks. */
export function installTaskTiming() {
  timeCallbacks('setTimeout');
  timeCallbacks('setInterval');

  try {
    observeLongTasks();
  } catch (_error) {
    // Timers and presses are still timed, and getVitals reports that other tasks are not.
  }
}
