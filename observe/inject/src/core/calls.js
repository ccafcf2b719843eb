// Dispatches the supervisor's calls. Hermes cannot await a promise over CDP, so the script stores the reply, sends a
// notification when it is ready, and the supervisor polls for it.

import { flushEntries, sendMessage } from './events.js';
import { accountForCompilation } from './hermes.js';
import { encodeAppValue, encodeResult, encodeThrown } from './results.js';
import { state } from './state.js';

const MAX_UNFETCHED_REPLIES = 256;

/** @param {PromiseLike<unknown>} promise @param {(result: unknown) => string} encode */
function awaitReply(promise, encode) {
  state.lastPromiseId++;
  const callId = state.lastPromiseId;
  // A caller that has timed out never fetches its reply, so the oldest reply is evicted.
  const unfetchedIds = Object.keys(state.replies);
  if (unfetchedIds.length >= MAX_UNFETCHED_REPLIES) delete state.replies[/** @type {string} */ (unfetchedIds[0])];
  state.replies[callId] = null;

  /** @param {string} reply */
  function storeReply(reply) {
    if (callId in state.replies) state.replies[callId] = reply;
    flushEntries();
    sendMessage('{"settled":true}');
  }
  Promise.resolve(promise).then(
    (value) => storeReply(encode(value)),
    (thrown) => storeReply(encodeThrown(thrown)),
  );
  return `{"pending":${callId}}`;
}

/**
 * Calls one of `methods` and returns the encoded reply.
 * @param {Record<string, AnyFunction>} methods
 * @param {string} method
 * @param {unknown} argument
 */
export function callMethod(methods, method, argument) {
  const encode = method === 'evaluate' ? encodeAppValue : encodeResult;
  try {
    const result = methods[method](argument);
    return typeof result?.then === 'function' ? awaitReply(result, encode) : encode(result);
  } catch (thrown) {
    return encodeThrown(thrown);
  } finally {
    flushEntries();
    accountForCompilation();
  }
}

/** @type {NonNullable<State['poll']>} */
export function pollReply(callId) {
  accountForCompilation();
  const reply = state.replies[callId];
  if (reply === null) return `{"pending":${callId}}`;
  delete state.replies[callId];
  return reply || encodeThrown('Too many promises are pending, so this one is no longer awaited');
}
