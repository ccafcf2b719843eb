// Calls from native code into the app, and the handling of uncaught errors.
import { app } from '../hermes/realm.js';
import { startup } from '../vitals.js';
import { reportTask } from './performance.js';

/** @import { Value } from "../messages.js" */

/** @type {Map<string, () => Value>} */
const callableModules = new Map();

let runtimeReady = false;
let hadFatalError = false;
let taskDepth = 0;

/** The globals that React Native's JavaScript uses to register modules and report errors. */
export const taskGlobals = {
  RN$registerCallableModule: (/** @type {string} */ name, /** @type {() => Value} */ factory) => {
    callableModules.set(name, factory);
  },
  RN$isRuntimeReady: () => runtimeReady,
  RN$handleException: handleEarlyError,
};

/**
 * Until the bundle has loaded without a fatal error, React Native reports errors in native code.
 * @param {Value} error
 * @param {boolean} isFatal
 * @returns {boolean} Whether the error was handled.
 */
function handleEarlyError(error, isFatal, logToConsole = true) {
  if (runtimeReady) return false;
  hadFatalError ||= isFatal;
  if (logToConsole) app.console.error(`[runtime not ready]: ${String(error)}`);
  return true;
}

export function onBundleLoaded() {
  runtimeReady = !hadFatalError;
  startup.endTime = performance.now();
}

/** @param {unknown} error */
export function reportUncaught(error) {
  if (handleEarlyError(error, true)) return;
  try {
    app.ErrorUtils.reportFatalError(error);
  } catch {
    // The app's error handler threw, so the error is logged to the console.
    app.console.error(String(error));
  }
}

/** @param {() => void} task */
export function runTask(task) {
  const startTime = performance.now();
  taskDepth++;
  try {
    task();
  } catch (error) {
    reportUncaught(error);
  }
  if (--taskDepth === 0) reportTask(startTime);
}

/**
 * @param {string} module
 * @param {string} method
 * @param {unknown[]} args
 */
export function callModule(module, method, ...args) {
  runTask(() =>
    callableModules
      .get(module)?.()
      [method](...args),
  );
}

/**
 * @param {string} name
 * @param {unknown} payload
 */
export function emitDeviceEvent(name, payload) {
  callModule('RCTDeviceEventEmitter', 'emit', name, payload);
}

/**
 * Runs task and returns a promise of the app's realm, which rejects with an Error of that realm.
 * @param {() => unknown} task
 * @returns {Promise<Value>}
 */
export function createAppPromise(task) {
  return app.Promise.resolve()
    .then(task)
    .catch((/** @type {Error} */ error) => app.Promise.reject(new app.Error(error.message)));
}
