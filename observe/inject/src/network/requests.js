// Request recording and settings, shared by XMLHttpRequest and both kinds of fetch.

import { recordEntry } from '../core/events.js';
import { ignoreErrors } from '../core/ignore-errors.js';
import { globals, now } from '../core/state.js';
import { encodeByteString } from './encoding.js';
import { getHeaderValue, isOnBodyAllowlist, isTextual } from './http.js';
import { selectMock } from './mocks.js';
import { stopTrackingPersistedQueries } from './persisted-queries.js';
import { MAX_BODY_LENGTH, OMITTED_BY_ALLOWLIST } from './state.js';

/**
 * Stores the size of `body` in `message`, and its text if that is allowed and synchronously readable.
 * @param {PendingRequest} pendingRequest
 * @param {NetworkMessage} message
 * @param {any} body
 */
export function captureBody(pendingRequest, message, body) {
  if (body === undefined || body === null || body === '') return;
  const isBytes = typeof body.byteLength === 'number';
  let text = typeof body === 'string' || body instanceof globals.URLSearchParams ? String(body) : undefined;
  if (text === undefined) message.bytes = isBytes ? body.byteLength : body.size;
  else if (text.length <= MAX_BODY_LENGTH) message.bytes = ignoreErrors(() => encodeByteString(String(text)).length);

  message.omitted = pendingRequest.capturesBodies ? 'not text' : OMITTED_BY_ALLOWLIST;
  if (!pendingRequest.capturesBodies || (text === undefined && !(isBytes && isTextual(message.headers)))) return;
  if (text === undefined) {
    const bytes = new Uint8Array(body.buffer || body, body.byteOffset, Math.min(body.byteLength, MAX_BODY_LENGTH));
    text = ignoreErrors(() => /** @type {string} */ (new globals.TextDecoder().decode(bytes)));
  }
  if (text === undefined || text.includes('\0')) return;
  message.body = text.slice(0, MAX_BODY_LENGTH);
  message.omitted = (isBytes ? body.byteLength : text.length) > MAX_BODY_LENGTH ? 'cut' : '';
}

/**
 * Selects the mock for a request, and records its start.
 * @param {PendingRequest} pendingRequest
 * @param {unknown} body
 */
export function applySettings(pendingRequest, body) {
  const { exchange } = pendingRequest;
  pendingRequest.deferral = undefined;
  selectMock(pendingRequest);
  pendingRequest.capturesBodies = isOnBodyAllowlist(exchange.url);
  ignoreErrors(() => captureBody(pendingRequest, exchange.request, body));
  recordEntry([pendingRequest.startTime, 'debug', '', 'request', exchange]);
}

/**
 * Stores the status, headers and duration of a response.
 * @param {PendingRequest} pendingRequest
 * @param {number} status
 * @param {HeaderList} headers
 * @param {string | undefined} finalUrl
 */
export function captureResponse(pendingRequest, status, headers, finalUrl) {
  const contentLength = getHeaderValue(headers, 'content-length');
  /** @type {NetworkMessage} */
  const response = { headers, bytes: contentLength ? Number(contentLength) : undefined };
  if (!pendingRequest.capturesBodies) response.omitted = OMITTED_BY_ALLOWLIST;
  Object.assign(pendingRequest.exchange, { status, response, milliseconds: now() - pendingRequest.startTime });
  if (finalUrl && finalUrl !== pendingRequest.exchange.url) pendingRequest.exchange.finalUrl = finalUrl;
  return response;
}

/**
 * Records the outcome of a request. Later calls for the same request do nothing.
 * @param {PendingRequest} pendingRequest
 * @param {Exchange['state']} outcome
 * @param {string} [error]
 */
export function endRequest(pendingRequest, outcome, error) {
  const { exchange } = pendingRequest;
  if (exchange.state !== 'pending') return;
  if (pendingRequest.deferral) applySettings(pendingRequest, pendingRequest.deferral.body); // it was aborted while deferred
  stopTrackingPersistedQueries(pendingRequest);
  exchange.state = outcome;
  if (error) exchange.error = error.slice(0, 300);
  if (exchange.milliseconds === undefined) exchange.milliseconds = now() - pendingRequest.startTime;
  recordEntry([pendingRequest.startTime + exchange.milliseconds, 'info', '', 'request', exchange]);
}
