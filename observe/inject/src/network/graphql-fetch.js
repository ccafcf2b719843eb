// Reads GraphQL request and response bodies from a browser's fetch and from Expo's, whether or not the app reads them.

import { ignoreErrors } from '../core/ignore-errors.js';
import { intercept } from '../core/intercept.js';
import { globals, toJSON } from '../core/state.js';
import { encodeUTF8 } from './encoding.js';
import { BODY_TIMEOUT_MS, endWithFetchError } from './fetch.js';
import { endGraphQLRequest, isGraphQLStream } from './graphql-reply.js';
import { GRAPHQL_URL } from './graphql-request.js';
import { captureBody } from './requests.js';
import { network } from './state.js';

/** How long the app has to start reading a reply of Expo's fetch, before the script does. */
const EXPO_READ_DELAY_MS = 100;
const STREAM_UNCHECKED_REASON = 'the reply is a stream';

/**
 * Returns the promise of a Request object's body, if that may be GraphQL.
 * @param {any} input
 * @param {any} init
 * @returns {Promise<unknown> | undefined}
 */
export function readRequestObjectBody(input, init) {
  if (!(input instanceof globals.Request) || !input.body || init?.body) return undefined;
  const contentType = input.headers.get('content-type') || '';
  const isUpload = /multipart\/form-data/i.test(contentType) && GRAPHQL_URL.test(input.url);
  if (!isUpload && !/json|graphql/i.test(contentType)) return undefined;
  const copy = input.clone();
  return new Promise((resolve) => {
    const timer = globals.setTimeout(resolve, BODY_TIMEOUT_MS); // the body may be an endless stream
    (isUpload ? copy.formData() : copy.text())
      .then(resolve, () => resolve(undefined))
      .then(() => globals.clearTimeout(timer));
  });
}

/**
 * @param {PendingRequest} pendingRequest
 * @param {unknown} reply Text, or parsed JSON.
 */
function onGraphQLReply(pendingRequest, reply) {
  const { response } = pendingRequest.exchange;
  if (pendingRequest.graphql?.hasReply) return;
  if (response && pendingRequest.capturesBodies) {
    ignoreErrors(() => captureBody(pendingRequest, response, typeof reply === 'string' ? reply : toJSON(reply)));
  }
  endGraphQLRequest(pendingRequest, reply);
}

/**
 * The request of each GraphQL response in a browser.
 * @type {WeakMap<object, PendingRequest>}
 */
const browserReplyRequests = network.browserReplyRequests || new WeakMap();
network.browserReplyRequests = browserReplyRequests;

/** Apollo Client and urql abort a request as soon as they have read its reply, which fails the read of the script's copy. */
export function observeBrowserReplies() {
  /** @type {Interceptor} */
  const onRead = (original, /** @type {any} */ response, args) => {
    const bodyPromise = Reflect.apply(original, response, args);
    const pendingRequest = browserReplyRequests.get(response);
    if (!pendingRequest) return bodyPromise;
    return bodyPromise.then((/** @type {unknown} */ reply) => {
      ignoreErrors(() => onGraphQLReply(pendingRequest, reply));
      return reply;
    });
  };
  intercept(globals.Response.prototype, 'Response.text', onRead);
  intercept(globals.Response.prototype, 'Response.json', onRead);
}

/**
 * Ends a request when bodyPromise settles.
 * @param {PendingRequest} pendingRequest
 * @param {Promise<string>} bodyPromise
 * @param {() => unknown} isAborted
 */
export function endWithGraphQLReply(pendingRequest, bodyPromise, isAborted) {
  bodyPromise.then(
    (text) => onGraphQLReply(pendingRequest, text),
    (thrown) => pendingRequest.graphql?.hasReply || endWithFetchError(pendingRequest, thrown, isAborted),
  );
}

/**
 * Starts to read a clone of a browser's GraphQL response. Returns whether that read will end the request.
 * @param {PendingRequest} pendingRequest
 * @param {any} response
 * @param {() => unknown} isAborted
 */
export function readBrowserGraphQLReply(pendingRequest, response, isAborted) {
  // Reading a clone of an endless reply would prevent the app's cancel() from closing it. @defer and @stream replies
  // are finite.
  const isFiniteStream =
    /multipart/i.test(response.headers.get('content-type')) &&
    pendingRequest.graphql?.operations.every(
      (operation) => operation.type === 'query' || operation.type === 'mutation',
    );
  if (isGraphQLStream(pendingRequest) && !isFiniteStream) {
    pendingRequest.exchange.errorsUnchecked = STREAM_UNCHECKED_REASON;
    return false;
  }
  browserReplyRequests.set(response, pendingRequest);
  const copy = response.clone();
  endWithGraphQLReply(pendingRequest, isFiniteStream ? readStreamText(copy.body) : copy.text(), isAborted);
  return true;
}

/**
 * Ignores a failure after the last part, since a client aborts the request as soon as it has that part.
 * @param {any} stream
 * @returns {Promise<string>}
 */
function readStreamText(stream) {
  const reader = stream.getReader();
  const decoder = new globals.TextDecoder();
  let text = '';
  /** @param {{done: boolean, value: Uint8Array}} chunk @returns {string | Promise<string>} */
  function onChunk(chunk) {
    if (chunk.done) return text;
    text += decoder.decode(chunk.value, { stream: true });
    return reader.read().then(onChunk);
  }
  return reader
    .read()
    .then(onChunk)
    .catch((/** @type {unknown} */ thrown) => (/"hasNext"\s*:\s*false/.test(text) ? text : Promise.reject(thrown)));
}

/**
 * By response: a function that returns the promise of its text.
 * @type {WeakMap<object, () => Promise<string>>}
 */
const expoReplyReaders = network.expoReplyReaders || new WeakMap();
network.expoReplyReaders = expoReplyReaders;

/** Expo's native module returns a body only once, so the script and the app share one read of a GraphQL reply. */
export function shareExpoReplies() {
  const prototype = globals.expo?.modules?.ExpoFetchModule?.NativeResponse?.prototype;
  if (!prototype) return;
  const readExpoText = network.readExpoText || prototype.text;
  /** @type {Record<string, (text: string) => unknown>} */
  const converters = {
    text: (text) => text,
    arrayBuffer: (text) => encodeUTF8(text).buffer,
    startStreaming: encodeUTF8,
  };
  Object.keys(converters).forEach((name) => {
    /** @type {Interceptor} */
    const onRead = (original, /** @type {any} */ response, args) => {
      const readText = expoReplyReaders.get(response);
      expoReplyReaders.delete(response);
      return readText ? readText().then(converters[name]) : Reflect.apply(original, response, args);
    };
    intercept(prototype, `NativeResponse.${name}`, onRead);
  });
  network.readExpoText = readExpoText; // last, so that no reply is read unless all hooks are installed
}

/**
 * Schedules the shared read of an Expo GraphQL response. Returns whether that read will end the request.
 * @param {PendingRequest} pendingRequest
 * @param {any} response
 * @param {() => unknown} isAborted
 */
export function readExpoGraphQLReply(pendingRequest, response, isAborted) {
  const { readExpoText } = network;
  if (isGraphQLStream(pendingRequest) || !readExpoText) {
    pendingRequest.exchange.errorsUnchecked = readExpoText ? STREAM_UNCHECKED_REASON : 'the reply could not be read';
    return false;
  }
  /** @type {Promise<string> | undefined} */
  let bodyPromise;
  const readText = () => {
    if (bodyPromise) return bodyPromise;
    globals.clearTimeout(timer);
    bodyPromise = Promise.resolve(Reflect.apply(readExpoText, response, []));
    endWithGraphQLReply(pendingRequest, bodyPromise, isAborted);
    return bodyPromise;
  };
  const timer = globals.setTimeout(() => ignoreErrors(readText), EXPO_READ_DELAY_MS);
  expoReplyReaders.set(response, readText);
  return true;
}
