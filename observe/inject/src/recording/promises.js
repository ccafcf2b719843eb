// Calling then() on a promise would mark its rejection as handled, and rethrowing would report a rejection that the app
// has handled. The script therefore polls a promise's state until it has settled.

import { sendMessage } from '../core/events.js';
import { ignoreErrors } from '../core/ignore-errors.js';
import { setUntrackedTimeout } from '../core/scheduling.js';
import { globals, now, state } from '../core/state.js';

const PROMISE_TRACKING_TIMEOUT_MS = 60000;
const MAX_TRACKED_PROMISES = 20;

if (!state.trackedPromises) state.trackedPromises = {};
const trackedPromises = state.trackedPromises;

/** @type {{state?: string, value?: string} | undefined} */
let promiseFields;

/** Returns the names of the fields in which a Hermes promise stores its state and value. They differ between versions. */
function findPromiseFields() {
  const marker = {};
  /** @type {any} */
  const resolvedPromise = Promise.resolve(marker);
  /** @type {NonNullable<typeof promiseFields>} */
  const fields = {};
  for (const key in resolvedPromise) {
    if (resolvedPromise[key] === 1) fields.state = key;
    if (resolvedPromise[key] === marker) fields.value = key;
  }
  return fields;
}

/**
 * @param {any} promise
 * @returns {PromiseState | undefined} Undefined if the engine does not expose the state.
 */
function getPromiseState(promise) {
  if (!promiseFields) promiseFields = findPromiseFields();
  const { state: stateField, value: valueField } = promiseFields;
  if (!stateField || !valueField) return undefined;
  const ADOPTED_STATE = 3;
  let innermostPromise = promise;
  for (let depth = 0; innermostPromise[stateField] === ADOPTED_STATE && depth < 10000; depth++)
    innermostPromise = innermostPromise[valueField];
  return /** @type {PromiseState[]} */ (['pending', 'resolved', 'rejected'])[innermostPromise[stateField]];
}

/**
 * Calls onSettled with the final state of `promise`, with a delay of at most about 10% of its duration. Other thenables
 * are ignored.
 * @param {unknown} promise
 * @param {(promiseState: PromiseState) => void} onSettled
 */
export function trackPromise(promise, onSettled) {
  if (!(promise instanceof Promise) || Object.keys(trackedPromises).length >= MAX_TRACKED_PROMISES) return;
  state.lastPromiseId++;
  const id = state.lastPromiseId;
  const startTime = now();
  /** @param {PromiseState} promiseState */
  function finish(promiseState) {
    delete trackedPromises[id];
    onSettled(promiseState);
  }
  function pollPromise() {
    if (!trackedPromises[id]) return;
    const promiseState = ignoreErrors(() => getPromiseState(promise));
    if (promiseState && promiseState !== 'pending') return finish(promiseState);
    if (!promiseState && !globals.document) {
      delete trackedPromises[id];
      return;
    }
    if (now() - startTime > PROMISE_TRACKING_TIMEOUT_MS) return finish('pending');
    // A browser exposes the state only to the debugger, so the supervisor inspects it and calls reportPromiseState.
    if (!promiseState) sendMessage(`peek ${id}`);
    setUntrackedTimeout(pollPromise, Math.max(10, (now() - startTime) / 10));
  }
  trackedPromises[id] = { promise, finish };
  setUntrackedTimeout(pollPromise, 0);
}

/** @param {{id: number, promiseState: PromiseState}} report */
export function reportPromiseState({ id, promiseState }) {
  return trackedPromises[id]?.finish(promiseState);
}
