// Helpers for the two kinds of fetch that do not use XMLHttpRequest: a browser's and Expo's. Both are recorded as ended
// when the response headers arrive, because the body can be an endless stream.

import { ignoreErrors } from '../core/ignore-errors.js';
import { globals } from '../core/state.js';
import { completeMock, getMockFailureMessage } from './mocks.js';
import { endRequest } from './requests.js';

/** How long the record of a request waits for a body that is on the allowlist. */
export const BODY_TIMEOUT_MS = 2000;

/**
 * Waits for the mock's delay, then rejects, calls `respond` or calls `send`, depending on the mock.
 * @template T
 * @param {PendingRequest} pendingRequest
 * @param {MockRule} mock
 * @param {(abort: (reason: unknown) => void) => void} onAbort
 * @param {() => T} respond
 * @param {() => Promise<T>} send
 * @returns {Promise<T>}
 */
export function mockFetch(pendingRequest, mock, onAbort, respond, send) {
  return new Promise((resolve, reject) => {
    globals.setTimeout(() => completeMock(pendingRequest, mock, () => resolve(undefined)), mock.delayMs || 0);
    onAbort(reject);
  }).then(() => {
    if (mock.fail) throw new TypeError(getMockFailureMessage(mock));
    return mock.status ? respond() : send();
  });
}

/**
 * Records the outcome of `resultPromise`. Returns a new promise for the app, so that a rejection that the app ignores
 * is still unhandled.
 * @template T
 * @param {PendingRequest} pendingRequest
 * @param {Promise<T>} resultPromise
 * @param {() => unknown} isAborted
 * @param {(value: T) => boolean} onHeaders Returns whether it ends the request itself.
 */
export function trackFetch(pendingRequest, resultPromise, isAborted, onHeaders) {
  return resultPromise.then(
    (value) => {
      if (!ignoreErrors(() => onHeaders(value))) endRequest(pendingRequest, 'done');
      return value;
    },
    (thrown) => {
      endWithFetchError(pendingRequest, thrown, isAborted);
      throw thrown;
    },
  );
}

/** @param {PendingRequest} pendingRequest @param {any} thrown @param {() => unknown} isAborted */
export function endWithFetchError(pendingRequest, thrown, isAborted) {
  ignoreErrors(() =>
    isAborted()
      ? endRequest(pendingRequest, 'aborted')
      : endRequest(pendingRequest, 'failed', String(thrown?.message || thrown)),
  );
}
