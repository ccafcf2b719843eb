// Hermes runs every request except Runtime.evaluate as an interrupt of the running JavaScript. V8 has no equivalent,
// so an interrupt is delivered only when evaluated code calls Date.now(). Other code runs to completion first.
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { postMessage } from '../outbox.js';
import { currentPause, isInterrupt, pauseAtNextStatement } from './pauses.js';
import { app } from './realm.js';

/** @import { Launch, ToApp } from "../messages.js" */

const { hasInterruptFault } = /** @type {Launch} */ (workerData);

let isEvaluating = false;
let hasStepped = false;
export let isInterrupting = false;

/**
 * @param {(message: ToApp) => unknown} handleMessage
 * @returns {(message: ToApp) => void} The thread's message listener.
 */
export function enableInterrupts(handleMessage) {
  /** Messages that arrived during an evaluate and wait for its end, oldest first. @type {ToApp[]} */
  const queue = [];

  /** @param {ToApp} message */
  function dispatch(message) {
    const method = message.type === 'request' ? message.request.method : undefined;
    if (method?.startsWith('Debugger.step')) hasStepped = true;
    if (hasInterruptFault && isInterrupt(message) && !(isEvaluating || currentPause || hasStepped)) {
      postMessage({
        type: 'violation',
        message: `${method ?? message.type} interrupted promise code: Hermes would crash`,
      });
    }
    if (method !== 'Runtime.evaluate') return void handleMessage(message);
    isEvaluating = true;
    handleMessage(message);
    isEvaluating = false;
  }

  function dispatchQueued() {
    const message = queue.shift();
    if (message) dispatch(message);
    if (queue.length > 0) setImmediate(dispatchQueued);
  }

  /** @param {ToApp} message */
  function enqueue(message) {
    if (queue.push(message) === 1) setImmediate(dispatchQueued);
  }

  function serveInterrupt() {
    /** @type {ToApp | undefined} */
    const message = parentPort ? receiveMessageOnPort(parentPort)?.message : undefined;
    if (!message) return;
    if (!isInterrupt(message)) return enqueue(message);
    isInterrupting = true;
    dispatch(message);
    isInterrupting = false;
    if (message.type === 'request' && message.request.method === 'Debugger.pause') pauseAtNextStatement();
  }

  const readClock = app.Date.now;
  app.Date.now = function now() {
    if (isEvaluating && !isInterrupting && !currentPause) serveInterrupt();
    return readClock();
  };
  return (message) => (queue.length > 0 && !currentPause ? enqueue(message) : dispatch(message));
}
