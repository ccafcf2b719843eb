// Controls V8's debugger from the thread that it pauses. The app is paused until the Debugger.paused callback returns.
import { Session } from 'node:inspector';
import { runInThisContext } from 'node:vm';
import { parentPort, receiveMessageOnPort } from 'node:worker_threads';
import { getLineText, registerSource } from './positions.js';
import { app } from './realm.js';

/** @import { ToApp, Value } from "../messages.js" */

const POLL_MS = 2;
const TRAP_URL = 'phone-trap';
const TRANSFER_KEY = Symbol.for('phone.box');

/** @typedef {{onScriptParsed(script: Value): void, onPaused(event: Value): void, onResumed(): void}} Watcher */

/** The sessions that have Debugger enabled. @type {Set<Watcher>} */
const watchers = new Set();
/** The app's scripts, by id. @type {Map<string, Value>} */
const scripts = new Map();
/** @type {Session | undefined} */
let session;
/** @type {(message: ToApp) => unknown} */
let handleMessage;
/** The reason that Hermes reports for the next pause that is not an exception. */
let nextReason = 'other';
let trapId = '';

Object.defineProperty(app, 'DebuggerInternal', {
  value: {
    get isDebuggerAttached() {
      return watchers.size > 0;
    },
  },
});

/** While the app is paused, V8's Debugger.paused event with Hermes's reason. @type {Value} */
export let currentPause;

/** @param {typeof handleMessage} receiver The handler for messages from the native thread. */
export function serveWhilePaused(receiver) {
  handleMessage = receiver;
}

/**
 * Calls a V8 inspector method. On the same thread, the response is synchronous.
 * @param {string} method
 * @param {object} [params]
 * @returns {Value}
 */
export function callInspector(method, params = {}) {
  let response;
  session?.post(method, params, (_error, result) => {
    response = result;
  });
  return response;
}

/** @param {Watcher} watcher */
export function addWatcher(watcher) {
  if (watchers.has(watcher)) return;
  if (!session) connectInspector();
  callInspector('Debugger.setSkipAllPauses', { skip: false });
  for (const script of scripts.values()) watcher.onScriptParsed(script);
  watchers.add(watcher);
  if (currentPause) watcher.onPaused(currentPause);
}

/** @param {Watcher} watcher */
export function removeWatcher(watcher) {
  if (!watchers.delete(watcher) || watchers.size > 0) return;
  if (currentPause) resumeExecution('Debugger.resume');
  callInspector('Debugger.setSkipAllPauses', { skip: true });
}

/** @param {string} method Resume, or a step. */
export function resumeExecution(method) {
  nextReason = method === 'Debugger.resume' ? 'other' : 'step';
  // Hermes treats await as a return, so a step over it ends in the caller.
  const { scriptId, lineNumber } = currentPause.callFrames[0].location;
  const isReturn = method === 'Debugger.stepOver' && /\bawait\b/.test(getLineText(getScriptUrl(scriptId), lineNumber));
  currentPause = undefined;
  callInspector(isReturn ? 'Debugger.stepOut' : method);
}

/** Pauses in a function of the phone, from which onPause steps into the app's next statement. */
export const pauseAtNextStatement = runInThisContext('(function () { debugger; })', { filename: TRAP_URL });

/**
 * Returns the value that a V8 remote object refers to.
 * @param {Value} remote
 */
export function resolveRemoteValue({ objectId, value, unserializableValue }) {
  if (unserializableValue) return app.eval(unserializableValue);
  if (!objectId) return value;
  const functionDeclaration = 'function (value) { globalThis[Symbol.for("phone.box")] = value; }';
  callInspector('Runtime.callFunctionOn', { objectId, functionDeclaration, arguments: [{ objectId }] });
  const resolvedValue = app[TRANSFER_KEY];
  delete app[TRANSFER_KEY];
  return resolvedValue;
}

/** @param {string} scriptId */
export const isAppScript = (scriptId) => scripts.has(scriptId);

/** @param {string} scriptId @returns {string} */
export const getScriptUrl = (scriptId) => scripts.get(scriptId)?.url ?? '';

/** @param {string} url @returns {string | undefined} The latest script with that URL. */
export const findScriptId = (url) => [...scripts.values()].findLast((script) => script.url === url)?.scriptId;

function connectInspector() {
  session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => {
    if (params.url === TRAP_URL) trapId = params.scriptId;
    if (/** @type {Value} */ (params.executionContextAuxData)?.isDefault) return;
    // Hermes discards evaluated scripts at garbage collection, so the number of scripts without a URL is capped.
    if (params.url || scripts.size < 10_000) scripts.set(params.scriptId, params);
    if (params.hasSourceURL) {
      registerSource(
        params.url,
        callInspector('Debugger.getScriptSource', { scriptId: params.scriptId })?.scriptSource ?? '',
      );
    }
    for (const watcher of watchers) watcher.onScriptParsed(params);
  });
  session.on('Debugger.paused', ({ params }) => onPause(params));
  callInspector('Debugger.enable');
  callInspector('Debugger.setBlackboxPatterns', { patterns: ['^file:', '^node:'] });
}

/** @param {Value} event */
function onPause(event) {
  const { scriptId } = event.callFrames[0].location;
  const isThrow = event.reason === 'exception' || event.reason === 'promiseRejection';
  if (!isAppScript(scriptId)) {
    if (scriptId === trapId || !isThrow) callInspector('Debugger.stepInto');
    return;
  }
  currentPause = { ...event, reason: isThrow ? 'exception' : event.hitBreakpoints?.length ? 'other' : nextReason };
  for (const watcher of watchers) watcher.onPaused(currentPause);

  /** @type {ToApp[]} */
  const deferredMessages = [];
  const sleepCell = new Int32Array(new SharedArrayBuffer(4));
  while (currentPause && parentPort) {
    /** @type {ToApp | undefined} */
    const message = receiveMessageOnPort(parentPort)?.message;
    if (!message) Atomics.wait(sleepCell, 0, 0, POLL_MS);
    else if (isInterrupt(message)) handleMessage(message);
    else deferredMessages.push(message);
    if (message?.type === 'stop') for (const watcher of watchers) removeWatcher(watcher);
  }
  for (const watcher of watchers) watcher.onResumed();
  if (deferredMessages.length > 0) setImmediate(() => deferredMessages.map(handleMessage));
}

/** @param {ToApp} message */
export function isInterrupt(message) {
  if (message.type === 'request') return message.request.method !== 'Runtime.evaluate';
  return message.type === 'session-started' || message.type === 'session-ended';
}
