import { ignoreErrors } from '../core/ignore-errors.js';
import { globals, now } from '../core/state.js';
import { parseJSONOrUndefined } from './encoding.js';
import { trackPersistedQueries } from './graphql-reply.js';
import { GRAPHQL_KEY, getGraphQLBodyText, parseGraphQLOperation, parseGraphQLQueryString } from './graphql-request.js';
import { getHeaderValue, isAppRequest } from './http.js';
import { applySettings } from './requests.js';
import { deferRequest } from './startup.js';
import { createRecordKey, isBrowser } from './state.js';

/**
 * Records the start of a request and selects its mock, unless it is deferred. Returns undefined for a tooling request.
 * @param {Exchange['via']} via
 * @param {string} method
 * @param {unknown} urlInput
 * @param {HeaderList} headers
 * @param {unknown} body
 * @param {string | undefined} credentials The RequestInit.credentials value.
 * @returns {PendingRequest | undefined}
 */
export function beginRequest(via, method, urlInput, headers, body, credentials) {
  const url = isBrowser ? new globals.URL(urlInput, globals.document.baseURI).href.split('#')[0] : String(urlInput);
  if (!isAppRequest(url)) return undefined;
  /** @type {Exchange} */
  const exchange = {
    key: createRecordKey(),
    via,
    method: method.toUpperCase(),
    url,
    state: 'pending',
    request: { headers },
  };
  /** @type {PendingRequest} */
  const pendingRequest = { exchange, startTime: now(), capturesBodies: false, mock: undefined, credentials };
  ignoreErrors(() => detectGraphQL(pendingRequest, body));
  if (!deferRequest(pendingRequest, body)) applySettings(pendingRequest, body);
  return pendingRequest;
}

/**
 * Sets pendingRequest.graphql and the exchange's operations, if the request is GraphQL.
 * @param {PendingRequest} pendingRequest
 * @param {any} body
 */
export function detectGraphQL(pendingRequest, body) {
  const { exchange } = pendingRequest;
  const contentType = getHeaderValue(exchange.request.headers, 'content-type');
  const text = getGraphQLBodyText(body, contentType);
  /** @type {any} */
  let payload;
  if (typeof text !== 'string' || !text) payload = undefined;
  else if (/^application\/graphql\s*(;|$)/i.test(contentType)) payload = { query: text };
  else if (!/^\s*[[{]/.test(text)) payload = parseGraphQLQueryString(text);
  else if (GRAPHQL_KEY.test(text)) payload = parseJSONOrUndefined(text);
  const queryIndex = exchange.url.indexOf('?');
  if (!payload && queryIndex >= 0) payload = parseGraphQLQueryString(exchange.url.slice(queryIndex + 1));
  if (!payload) return;

  const isBatch = Array.isArray(payload);
  /** @type {any[]} */
  const parameters = isBatch ? payload : [payload];
  const operations = parameters.flatMap((entry) => parseGraphQLOperation(entry, exchange.url) || []);
  if (operations.length === 0 || operations.length !== parameters.length) return;
  const isUpload = /multipart/i.test(contentType) || typeof body?.append === 'function';
  pendingRequest.graphql = { parameters, operations, isBatch, isUpload };
  exchange.operations = operations;
  trackPersistedQueries(pendingRequest, pendingRequest.graphql);
}
