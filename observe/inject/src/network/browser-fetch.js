import { ignoreErrors } from '../core/ignore-errors.js';
import { intercept, overrideProperties } from '../core/intercept.js';
import { globals } from '../core/state.js';
import { beginRequest, detectGraphQL } from './begin.js';
import { BODY_TIMEOUT_MS, mockFetch, trackFetch } from './fetch.js';
import { observeBrowserReplies, readBrowserGraphQLReply, readRequestObjectBody } from './graphql-fetch.js';
import { getHeaderValue, isTextual } from './http.js';
import { getMockHeaders } from './mocks.js';
import { captureResponse, endRequest } from './requests.js';
import { MAX_BODY_LENGTH, network } from './state.js';

const STREAM_CONTENT_TYPE = /event-stream|ndjson|jsonl|json-seq|stream\+json/i;

/**
 * Reads the start of the body of a clone of `source`, a browser's Request or Response, into `message`.
 * @param {any} source
 * @param {NetworkMessage} message
 * @returns {Promise<unknown>}
 */
function readClonedBody(source, message) {
  if (!source.body) return Promise.resolve();
  message.omitted = 'not text';
  if (!isTextual(message.headers)) return Promise.resolve();
  // While a clone is being read, the app's cancel() neither resolves nor closes the connection.
  if (STREAM_CONTENT_TYPE.test(getHeaderValue(message.headers, 'content-type'))) {
    message.omitted = 'a stream';
    return Promise.resolve();
  }
  const reader = source.clone().body.getReader();
  const decoder = new globals.TextDecoder();
  let text = '';
  let byteCount = 0;
  message.omitted = 'cut';
  /** @param {{done: boolean, value: Uint8Array}} chunk @returns {unknown} */
  function onChunk(chunk) {
    if (chunk.done) return Object.assign(message, { omitted: '', bytes: byteCount });
    byteCount += chunk.value.length;
    text += decoder.decode(chunk.value.subarray(0, 4 * MAX_BODY_LENGTH), { stream: true });
    message.body = text.slice(0, MAX_BODY_LENGTH);
    return text.length > MAX_BODY_LENGTH ? undefined : reader.read().then(onChunk);
  }
  const timeoutPromise = new Promise((resolve) => globals.setTimeout(resolve, BODY_TIMEOUT_MS));
  const cancelReader = () => void reader.cancel().catch(() => {});
  return Promise.race([reader.read().then(onChunk), timeoutPromise]).then(cancelReader, cancelReader);
}

/**
 * Copies a HeadersInit, which may be an iterator or have getters, into a value that can be read repeatedly.
 * @param {any} headers
 */
function copyHeadersInit(headers) {
  if (typeof headers !== 'object' || headers === null || headers instanceof globals.Headers) return headers;
  if (!(Symbol.iterator in headers)) return { ...headers };
  return Array.from(headers, (/** @type {any} */ pair) => (pair?.next ? Array.from(pair) : pair));
}

/**
 * Reads once each member of a RequestInit that the script needs. The result replaces `init` in the call of fetch.
 * @param {any} init
 */
function copyRequestInit(init) {
  if (typeof init !== 'object' || init === null) return init;
  // Other members may be inherited getters that require `init` as their receiver, as those of a Request do.
  const copy = Object.create(new Proxy({}, { get: (_target, key) => init[key] }));
  for (const key of ['body', 'credentials', 'headers', 'method', 'signal']) {
    const value = key === 'headers' ? copyHeadersInit(init.headers) : init[key];
    Object.defineProperty(copy, key, { value, enumerable: value !== undefined, writable: true, configurable: true });
  }
  for (const key of Object.keys(init)) {
    const property = Object.getOwnPropertyDescriptor(init, key);
    if (property && 'value' in property && !Object.getOwnPropertyDescriptor(copy, key)) copy[key] = property.value;
  }
  return copy;
}

/**
 * @param {any} input
 * @param {any} init
 * @param {unknown} requestBody The body of `input`, if it has been read.
 */
function beginBrowserFetch(input, init, requestBody) {
  const request = input instanceof globals.Request ? input : undefined;
  /** @type {HeaderList} */
  const headers = Array.from(new globals.Headers(init?.headers || request?.headers));
  if (init?.body instanceof globals.URLSearchParams && !getHeaderValue(headers, 'content-type')) {
    headers.push(['content-type', 'application/x-www-form-urlencoded;charset=UTF-8']);
  }
  const method = init?.method || request?.method || 'GET';
  const body = init?.body ?? requestBody ?? request?.body;
  const credentials = init?.credentials || request?.credentials;
  const pendingRequest = beginRequest('fetch', method, request ? request.url : input, headers, body, credentials);
  if (pendingRequest?.capturesBodies && request && body === request.body)
    ignoreErrors(() => readClonedBody(request, pendingRequest.exchange.request));
  return pendingRequest;
}

export function watchBrowserFetch() {
  ignoreErrors(observeBrowserReplies);
  intercept(globals, 'globalThis.fetch', (original, receiver, /** @type {any} */ args) => {
    try {
      if (args.length > 0 && !(args[0] instanceof globals.Request)) args[0] = `${args[0]}`;
      if (args.length > 1) args[1] = copyRequestInit(args[1]);
    } catch (thrown) {
      return Promise.reject(thrown); // as fetch does when converting an argument throws
    }
    const send = () => Reflect.apply(original, receiver, args);
    const beginFetch = (/** @type {unknown} */ body) => ignoreErrors(() => beginBrowserFetch(args[0], args[1], body));
    const bodyPromise = ignoreErrors(() => readRequestObjectBody(args[0], args[1]));
    // A Request object's body can only be read asynchronously, and a rule for an operation needs it before the request is sent.
    if (bodyPromise && network.settings.mocks.some((rule) => rule.operation)) {
      return bodyPromise.then((body) => sendBrowserFetch(beginFetch(body), args, send));
    }
    const pendingRequest = beginFetch(undefined);
    const detection =
      pendingRequest && bodyPromise?.then((body) => ignoreErrors(() => detectGraphQL(pendingRequest, body)));
    return sendBrowserFetch(pendingRequest, args, send, detection);
  });
}

/**
 * @param {PendingRequest | undefined} pendingRequest
 * @param {any[]} args
 * @param {() => any} callFetch
 * @param {Promise<unknown>} [detection] Resolves once it is known whether the request is GraphQL.
 */
function sendBrowserFetch(pendingRequest, args, callFetch, detection) {
  if (!pendingRequest) return callFetch();
  const { mock, exchange } = pendingRequest;
  const signal = args[1]?.signal || args[0]?.signal;
  const isAborted = () => signal?.aborted;

  /** @returns {Promise<any>} */
  const send = () => Promise.resolve(callFetch());
  /** @param {MockRule} rule */
  function createMockResponse(rule) {
    const response = new globals.Response(rule.body || null, { status: rule.status, headers: getMockHeaders(rule) });
    overrideProperties(response, { url: exchange.url });
    return response;
  }
  /** @param {(reason: unknown) => void} abort */
  function onAbort(abort) {
    if (signal?.aborted) abort(signal.reason);
    signal?.addEventListener('abort', () => abort(signal.reason), { once: true });
  }
  /** @param {any} response */
  const onHeaders = (response) => {
    const message = captureResponse(pendingRequest, response.status, Array.from(response.headers), response.url);
    if (pendingRequest.graphql) return readBrowserGraphQLReply(pendingRequest, response, isAborted);
    if (pendingRequest.capturesBodies) readClonedBody(response, message).then(() => endRequest(pendingRequest, 'done'));
    return pendingRequest.capturesBodies;
  };
  const resultPromise = mock ? mockFetch(pendingRequest, mock, onAbort, () => createMockResponse(mock), send) : send();
  const classifiedPromise = detection
    ? resultPromise.then((response) => detection.then(() => response))
    : resultPromise;
  return trackFetch(pendingRequest, classifiedPromise, isAborted, onHeaders);
}
