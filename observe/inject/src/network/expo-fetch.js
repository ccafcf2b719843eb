import { ignoreErrors } from '../core/ignore-errors.js';
import { intercept, overrideProperties } from '../core/intercept.js';
import { globals } from '../core/state.js';
import { beginRequest } from './begin.js';
import { BODY_TIMEOUT_MS, mockFetch, trackFetch } from './fetch.js';
import { endWithGraphQLReply, readExpoGraphQLReply, shareExpoReplies } from './graphql-fetch.js';
import { getMockBytes, getMockHeaders } from './mocks.js';
import { captureBody, captureResponse, endRequest } from './requests.js';
import { network } from './state.js';

/**
 * Captures the body when the app reads it. Cloning Expo's response would convert it to a stream.
 * @param {PendingRequest} pendingRequest
 * @param {any} response
 * @param {NetworkMessage} message
 */
function observeExpoBody(pendingRequest, response, message) {
  message.omitted = 'not read whole by the app';
  const timer = globals.setTimeout(() => endRequest(pendingRequest, 'done'), BODY_TIMEOUT_MS);
  network.expoBodyObservers ??= new WeakMap();
  network.expoBodyObservers.set(response, (bodyPromise) => {
    globals.clearTimeout(timer);
    const onBody = (/** @type {unknown} */ body) => {
      message.omitted = '';
      captureBody(pendingRequest, message, body);
      return false;
    };
    return trackFetch(pendingRequest, bodyPromise, () => false, onBody);
  });
  // Intercept on the prototype, so that the response gains no own property.
  ['text', 'arrayBuffer'].forEach((name) => {
    intercept(
      Object.getPrototypeOf(response),
      `FetchResponse.${name}`,
      (original, /** @type {any} */ receiver, args) => {
        const bodyPromise = Reflect.apply(original, receiver, args);
        return network.expoBodyObservers?.get(receiver)?.(bodyPromise) || bodyPromise;
      },
    );
  });
}

/** @param {any} response @param {MockRule} mock @param {string} url */
function fillExpoResponse(response, mock, url) {
  overrideProperties(response, {
    status: mock.status,
    statusText: '',
    url,
    redirected: false,
    _rawHeaders: getMockHeaders(mock),
    text: () => Promise.resolve(mock.body || ''),
    arrayBuffer: () => Promise.resolve(getMockBytes(mock).buffer),
    startStreaming: () => Promise.resolve(getMockBytes(mock)),
    cancelStreaming: () => {},
  });
}

/** @param {any} request @param {any} response */
function watchExpoRequest(request, response) {
  const nativeStart = request.start;
  const nativeCancel = request.cancel;
  let isAborted = false;
  /** @type {((reason: unknown) => void) | undefined} */
  let abortMock;

  /** @param {any[]} args */
  function start(...args) {
    const send = () => Reflect.apply(nativeStart, request, args);
    const pendingRequest = ignoreErrors(() =>
      beginRequest('fetch', args[1].method, args[0], args[1].headers, args[2], args[1].credentials),
    );
    if (!pendingRequest) return send();
    /** @param {(reason: unknown) => void} abort */
    const onAbort = (abort) => {
      abortMock = abort;
    };
    const dispatch = () => {
      const { mock } = pendingRequest;
      return mock
        ? mockFetch(pendingRequest, mock, onAbort, () => fillExpoResponse(response, mock, args[0]), send)
        : send();
    };
    const { deferral } = pendingRequest;
    const resultPromise = deferral
      ? new Promise((resolve, reject) => {
          deferral.resume = () => resolve(dispatch());
          onAbort(reject);
        })
      : dispatch();
    const onHeaders = () => {
      const message = captureResponse(pendingRequest, response.status, response._rawHeaders, response.url);
      if (pendingRequest.graphql && pendingRequest.mock?.status) {
        endWithGraphQLReply(pendingRequest, Promise.resolve(pendingRequest.mock.body || ''), () => false);
        return true;
      }
      if (pendingRequest.graphql) {
        // Expo never settles the read of a body that was cancelled. Clients also cancel after a complete read.
        onAbort(() => pendingRequest.graphql?.hasReply || endRequest(pendingRequest, 'aborted'));
        return readExpoGraphQLReply(pendingRequest, response, () => isAborted);
      }
      if (!pendingRequest.capturesBodies) return false;
      if (pendingRequest.mock?.status) captureBody(pendingRequest, message, pendingRequest.mock.body);
      else observeExpoBody(pendingRequest, response, message);
      return !pendingRequest.mock?.status;
    };
    return trackFetch(pendingRequest, resultPromise, () => isAborted, onHeaders);
  }

  function cancel() {
    isAborted = true;
    abortMock?.(new Error('The operation was aborted.'));
    return Reflect.apply(nativeCancel, request, []);
  }
  overrideProperties(request, { start, cancel });
}

/**
 * Intercepts the native module below Expo's fetch, so that it does not matter when or how the app obtained that
 * function.
 */
export function watchExpoFetch() {
  ignoreErrors(shareExpoReplies);
  intercept(globals.expo?.modules?.ExpoFetchModule, 'ExpoFetchModule.NativeRequest', (original, _receiver, args) => {
    const request = Reflect.construct(original, args);
    ignoreErrors(() => watchExpoRequest(request, args[0]));
    return request;
  });
}
