// XMLHttpRequest, in a browser and in React Native, whose fetch is built on it.

import { ignoreErrors } from '../core/ignore-errors.js';
import { intercept, overrideProperties } from '../core/intercept.js';
import { globals, toJSON } from '../core/state.js';
import { beginRequest } from './begin.js';
import { decodeByteString, encodeByteString, toByteString } from './encoding.js';
import { endGraphQLRequest } from './graphql-reply.js';
import { getHeaderValue, isTextual } from './http.js';
import { completeMock, getMockBytes, getMockFailureMessage, getMockHeaders } from './mocks.js';
import { captureBody, captureResponse, endRequest } from './requests.js';
import { isBrowser, MAX_BODY_LENGTH, network } from './state.js';

/** @type {Record<string, Exchange['state']>} */
const XHR_OUTCOMES = { load: 'done', error: 'failed', timeout: 'failed', abort: 'aborted' };

/** @param {any} xhr @param {PendingRequest} pendingRequest */
function endWithXHRResponse(xhr, pendingRequest) {
  /** @type {HeaderList} */
  const headers = String(xhr.getAllResponseHeaders() || '')
    .split('\r\n')
    .filter(Boolean)
    .map((line) => [line.slice(0, line.indexOf(':')), line.slice(line.indexOf(':') + 1).trim()]);
  const response = captureResponse(pendingRequest, xhr.status, headers, xhr.responseURL);
  const type = xhr.responseType;
  // Reading a response of these two types decodes it, which the app may never need.
  if (pendingRequest.capturesBodies || (type !== 'json' && type !== 'arraybuffer')) {
    ignoreErrors(() => captureBody(pendingRequest, response, type === 'json' ? toJSON(xhr.response) : xhr.response));
  }
  if (pendingRequest.graphql) {
    endWithGraphQLXHRResponse(xhr, pendingRequest, response);
    return;
  }
  if (type !== 'blob' || !pendingRequest.capturesBodies || !response.bytes || !isTextual(headers)) {
    endRequest(pendingRequest, 'done');
    return;
  }
  const size = response.bytes;
  const reader = new globals.FileReader();
  reader.onloadend = () => {
    ignoreErrors(() => captureBody(pendingRequest, response, reader.result));
    response.bytes = size;
    if (response.body && size > MAX_BODY_LENGTH) response.omitted = 'cut';
    endRequest(pendingRequest, 'done');
  };
  reader.readAsText(xhr.response.slice(0, MAX_BODY_LENGTH));
}

/** @param {any} xhr @param {PendingRequest} pendingRequest @param {NetworkMessage} response */
function endWithGraphQLXHRResponse(xhr, pendingRequest, response) {
  const reply = xhr.response;
  if (xhr.responseType !== 'blob') {
    const isBytes = xhr.responseType === 'arraybuffer';
    endGraphQLRequest(pendingRequest, isBytes ? decodeByteString(toByteString(new Uint8Array(reply))) : reply);
    return;
  }
  const reader = new globals.FileReader();
  reader.onloadend = () => {
    if (pendingRequest.capturesBodies) ignoreErrors(() => captureBody(pendingRequest, response, reader.result));
    if (reader.result === null) pendingRequest.exchange.errorsUnchecked = 'the reply could not be read';
    endGraphQLRequest(pendingRequest, reader.result);
  };
  reader.readAsText(reply);
}

/** @param {any} xhr @param {string} eventType */
function finishXHR(xhr, eventType) {
  const xhrState = network.xhrs.get(xhr);
  const pendingRequest = xhrState?.pendingRequest;
  if (!xhrState || !pendingRequest) return;
  xhrState.pendingRequest = undefined;
  if (xhrState.delayTimer !== undefined) globals.clearTimeout(xhrState.delayTimer);
  xhrState.delayTimer = undefined;
  if (eventType === 'load') {
    try {
      endWithXHRResponse(xhr, pendingRequest);
    } catch (_error) {
      endRequest(pendingRequest, 'done');
    }
    return;
  }
  const nativeReason = typeof xhr._response === 'string' && xhr._response;
  const reason = eventType === 'timeout' ? 'Network request timed out' : nativeReason || 'Network request failed';
  endRequest(pendingRequest, XHR_OUTCOMES[eventType] || 'failed', eventType === 'abort' ? '' : reason);
}

/** @this {any} @param {{type: string}} event */
function onXHREnd(event) {
  // In any other state, the app's handler has reopened the object, and the event belongs to the previous request.
  if (this.readyState === 4) ignoreErrors(() => finishXHR(this, event.type));
}

/**
 * Delivers a mock response through the callbacks that React Native's native module calls.
 * @param {any} xhr
 * @param {MockRule} mock
 * @param {string} url
 */
function respondToNativeXHR(xhr, mock, url) {
  const requestId = -1;
  const body = mock.body || '';
  xhr._requestId = requestId;
  if (!mock.fail) {
    let data = xhr.responseType === 'arraybuffer' ? globals.btoa(encodeByteString(body)) : body;
    if (xhr.responseType === 'blob') data = new globals.Blob([body], { type: mock.contentType }).data;
    xhr.__didReceiveResponse(requestId, mock.status, Object.fromEntries(getMockHeaders(mock)), url);
    xhr.__didReceiveData(requestId, data);
  }
  xhr.__didCompleteResponse(requestId, mock.fail ? getMockFailureMessage(mock) : '', mock.fail === 'timeout');
}

/**
 * Ends a browser's unsent XMLHttpRequest: overrides its properties with `values` and dispatches the final events.
 * @param {any} xhr
 * @param {WatchedXHR} xhrState
 * @param {string} eventType
 * @param {Record<string, unknown>} values
 */
function endBrowserXHR(xhr, xhrState, eventType, values) {
  const overrides = Object.assign({ readyState: 4 }, values);
  xhrState.overriddenNames = Object.keys(overrides);
  overrideProperties(xhr, overrides);
  ['readystatechange', eventType, 'loadend'].forEach((type) => {
    xhr.dispatchEvent(new globals.ProgressEvent(type));
  });
}

/** @param {any} xhr @param {WatchedXHR} xhrState @param {MockRule} mock @param {string} url */
function respondToBrowserXHR(xhr, xhrState, mock, url) {
  if (mock.fail) {
    endBrowserXHR(xhr, xhrState, mock.fail, {});
    return;
  }
  const body = mock.body || '';
  const headers = getMockHeaders(mock);
  /** @type {Record<string, () => unknown>} */
  const decoders = {
    json: () => ignoreErrors(() => JSON.parse(body)) ?? null,
    blob: () => new globals.Blob([body], { type: mock.contentType }),
    arraybuffer: () => getMockBytes(mock).buffer,
  };
  endBrowserXHR(xhr, xhrState, 'load', {
    status: mock.status,
    responseURL: url,
    responseText: body,
    response: (decoders[xhr.responseType] || (() => body))(),
    getResponseHeader: (/** @type {string} */ name) => getHeaderValue(headers, name.toLowerCase()) || null,
    getAllResponseHeaders: () => headers.map((header) => `${header.join(': ')}\r\n`).join(''),
  });
}

/** @param {any} xhr @param {WatchedXHR} xhrState @param {PendingRequest} pendingRequest @param {MockRule} rule @param {() => void} send */
function mockXHR(xhr, xhrState, pendingRequest, rule, send) {
  const { url } = pendingRequest.exchange;
  const isTimedOut = xhr.timeout > 0 && xhr.timeout <= (rule.delayMs || 0);
  /** @type {MockRule} */
  const mock = isTimedOut ? { ...rule, fail: 'timeout', delayMs: xhr.timeout } : rule;
  function respondOrSend() {
    if (xhrState.pendingRequest !== pendingRequest) return; // it was aborted while the mock was completed
    xhrState.delayTimer = undefined;
    if (!mock.status && !mock.fail) {
      if (!isBrowser) xhr._sent = false;
      send();
    } else if (isBrowser) respondToBrowserXHR(xhr, xhrState, mock, url);
    else respondToNativeXHR(xhr, mock, url);
  }
  if (!isBrowser) xhr._sent = true; // otherwise an abort during the delay dispatches no event
  if (xhrState.isAsync)
    xhrState.delayTimer = globals.setTimeout(
      () => completeMock(pendingRequest, mock, respondOrSend),
      mock.delayMs || 0,
    );
  else completeMock(pendingRequest, mock, respondOrSend);
}

/** @param {any} xhr */
function resetXHR(xhr) {
  const xhrState = network.xhrs.get(xhr);
  if (!xhrState) return;
  finishXHR(xhr, xhr.readyState !== 4 ? 'abort' : xhr.status ? 'load' : 'error');
  xhrState.overriddenNames.forEach((name) => {
    delete xhr[name];
  });
}

export function watchXHR() {
  const prototype = globals.XMLHttpRequest.prototype;
  intercept(prototype, 'XMLHttpRequest.open', (original, /** @type {any} */ xhr, args) => {
    if (isBrowser) ignoreErrors(() => resetXHR(xhr));
    const isAsync = args.length < 3 || Boolean(args[2]);
    const result = Reflect.apply(original, xhr, args);
    network.xhrs.set(xhr, { method: String(args[0]), url: args[1], headers: [], isAsync, overriddenNames: [] });
    return result;
  });

  intercept(prototype, 'XMLHttpRequest.setRequestHeader', (original, /** @type {any} */ xhr, args) => {
    const result = Reflect.apply(original, xhr, args);
    network.xhrs.get(xhr)?.headers.push([String(args[0]), String(args[1])]);
    return result;
  });

  intercept(prototype, 'XMLHttpRequest.send', (original, /** @type {any} */ xhr, args) => {
    const xhrState = network.xhrs.get(xhr);
    if (!xhrState || xhrState.pendingRequest || xhr.readyState !== 1) return Reflect.apply(original, xhr, args);
    const credentials = xhr.withCredentials ? 'include' : undefined;
    const pendingRequest = ignoreErrors(() =>
      beginRequest('xhr', xhrState.method, xhrState.url, xhrState.headers, args[0], credentials),
    );
    if (!pendingRequest) return Reflect.apply(original, xhr, args);
    xhrState.pendingRequest = pendingRequest;
    Object.keys(XHR_OUTCOMES).forEach((type) => {
      xhr.addEventListener(type, onXHREnd);
    });
    const send = () => {
      try {
        Reflect.apply(original, xhr, args);
      } catch (thrown) {
        ignoreErrors(() => finishXHR(xhr, 'error'));
        throw thrown;
      }
    };
    const dispatch = () =>
      pendingRequest.mock ? mockXHR(xhr, xhrState, pendingRequest, pendingRequest.mock, send) : send();
    if (!pendingRequest.deferral) return dispatch();
    xhr._sent = true; // otherwise an abort during the deferral dispatches no event
    pendingRequest.deferral.resume = () => {
      xhr._sent = false;
      dispatch();
    };
    return undefined;
  });

  intercept(prototype, 'XMLHttpRequest.abort', (original, /** @type {any} */ xhr, args) => {
    const xhrState = network.xhrs.get(xhr);
    if (isBrowser && xhrState?.delayTimer !== undefined) endBrowserXHR(xhr, xhrState, 'abort', {});
    // React Native discards the response on abort, even if a handler aborts a completed request.
    if (xhrState) ignoreErrors(() => resetXHR(xhr));
    return Reflect.apply(original, xhr, args);
  });
}
