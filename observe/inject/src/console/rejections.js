// Unhandled rejections on Hermes, whose Promise is the `promise` library. The library has two static hooks and supports
// one tracker: the read-only HermesInternal.enablePromiseRejectionTracker overwrites both hooks, and React Native, Expo
// and Sentry each call it. The script therefore wraps each assigned hook, and tracks rejections itself.

import { formatMessage } from '../core/format.js';
import { isError } from '../core/serialize.js';
import { globals, state } from '../core/state.js';
import { expectedReports, expectReport, recordException } from './errors.js';

// The delays of the library's own tracker, within which a handler may still be added.
const REJECTION_DELAY_MS = 2000;
const PROGRAMMING_ERROR_DELAY_MS = 100;

/** @param {unknown} reason */
function getRejectionDelay(reason) {
  const isProgrammingError = [ReferenceError, TypeError, RangeError].some((type) => reason instanceof type);
  return isProgrammingError ? PROGRAMMING_ERROR_DELAY_MS : REJECTION_DELAY_MS;
}

/** @param {unknown} reason */
function recordRejection(reason) {
  try {
    // An error's own fields are kept. With a `cause`, it would be parsed as React Native's wrapper of the reason.
    const hasFields = isError(reason) && !('cause' in reason) && Object.keys(reason).length > 0;
    recordException('Uncaught (in promise)', hasFields ? formatMessage([reason]) : reason);
  } catch (_error) {
    recordException('Uncaught (in promise)', '[a reason that could not be read]');
  }
}

/**
 * @param {any} promiseClass
 * @param {string} handleHook The hook that is called when a handler is added to a promise.
 * @param {string} rejectHook The hook that is called when a promise is rejected.
 * @param {string} handlersField The field that is 0 in a promise that had no handler while it was pending.
 */
function trackRejections(promiseClass, handleHook, rejectHook, handlersField) {
  const { setTimeout: startTimer, clearTimeout: clearTimer } = globals;
  /** @type {Map<object, {timer: unknown, report: ExpectedReport}>} */
  const pendingRejections = new Map();
  /** @type {{original: AnyFunction | null, wrapper: AnyFunction} | undefined} */
  let wrappedHandleHook;

  // Every `then` calls this hook, so it is wrapped only while a rejection is pending.
  function updateHandleHook() {
    const currentHook = promiseClass[handleHook];
    if (wrappedHandleHook && currentHook === wrappedHandleHook.wrapper) {
      if (pendingRejections.size === 0) promiseClass[handleHook] = wrappedHandleHook.original;
    } else if (pendingRejections.size > 0) {
      const wrapper = (/** @type {object} */ promise) => {
        onHandle(promise);
        return currentHook?.(promise);
      };
      wrappedHandleHook = { original: currentHook, wrapper };
      promiseClass[handleHook] = wrapper;
    }
  }

  /** @param {object} promise */
  function onHandle(promise) {
    const rejection = pendingRejections.get(promise);
    if (!rejection) return;
    clearTimer(rejection.timer);
    expectedReports.delete(rejection.report);
    pendingRejections.delete(promise);
    updateHandleHook();
  }

  /** @param {any} promise @param {unknown} reason */
  function onReject(promise, reason) {
    if (promise[handlersField] !== 0 || pendingRejections.has(promise)) return;
    const timer = startTimer(function reportRejection() {
      pendingRejections.delete(promise);
      updateHandleHook();
      recordRejection(reason);
    }, getRejectionDelay(reason));
    pendingRejections.set(promise, { timer, report: expectReport(reason, true) });
    updateHandleHook();
  }

  /** @type {AnyFunction} */
  let rejectWrapper;
  /**
   * Each assigned hook gets its own wrapper, so a tracker that calls the previous hook does not recurse.
   * @param {AnyFunction | null} hook
   */
  function setRejectHook(hook) {
    rejectWrapper = (promise, reason) => {
      onReject(promise, reason);
      return hook?.(promise, reason);
    };
    updateHandleHook(); // a tracker assigns the other hook first
  }
  setRejectHook(promiseClass[rejectHook]);
  Object.defineProperty(promiseClass, rejectHook, { get: () => rejectWrapper, set: setRejectHook });
}

/**
 * The library's private names differ between versions, but their order does not. A browser's Promise has none.
 * @param {any} promiseClass
 */
function installRejectionTracker(promiseClass) {
  if (!state.trackedPromiseClasses) state.trackedPromiseClasses = new WeakSet();
  const [handleHook, rejectHook] = Object.keys(promiseClass).filter((key) => key.startsWith('_'));
  if (!handleHook || !rejectHook || state.trackedPromiseClasses.has(promiseClass)) return;
  const samplePromise = new promiseClass(() => {});
  const fields = [];
  for (const key in samplePromise) fields.push(key);
  if (!fields[0] || samplePromise[fields[0]] !== 0 || !globals.setTimeout) return;
  state.trackedPromiseClasses.add(promiseClass);
  trackRejections(promiseClass, handleHook, rejectHook, fields[0]);
}

/** Starts to track the unhandled rejections of the global Promise. */
export function installRejectionHooks() {
  try {
    installRejectionTracker(globals.Promise);
  } catch (_error) {
    // Rejections that React Native's tracker logs are still recorded.
  }
}
