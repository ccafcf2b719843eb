// Selects and completes the mock for a request. In a GraphQL batch, each operation can match a different rule.

import { globals, toJSON } from '../core/state.js';
import { encodeUTF8, parseJSONOrUndefined } from './encoding.js';
import { matchesURL } from './http.js';
import { network } from './state.js';

/** @param {MockRule} rule @param {Exchange} exchange @param {GraphQLOperation | undefined} operation */
function matchesRule(rule, exchange, operation) {
  return (
    !(rule.times && rule.hits >= rule.times) &&
    (!rule.method || rule.method === exchange.method) &&
    // The line breaks anchor the pattern at both ends.
    (!rule.operation || (operation !== undefined && matchesURL(`\n${rule.operation}\n`, `\n${operation.name}\n`))) &&
    matchesURL(rule.url, exchange.url)
  );
}

/**
 * Sets pendingRequest.mock, and counts a hit for each rule that applies.
 * @param {PendingRequest} pendingRequest
 */
export function selectMock(pendingRequest) {
  const { exchange, graphql } = pendingRequest;
  const { mocks } = network.settings;
  if (mocks.length === 0) return;
  /** @type {(GraphQLOperation | undefined)[]} */
  const operations = graphql?.operations || [undefined];
  const rules = operations.map((operation) => mocks.find((rule) => matchesRule(rule, exchange, operation)));
  const matchingRules = mocks.filter((rule) => rules.includes(rule));
  if (matchingRules.length === 0) return;

  // A failure or an error status cannot apply to a part of a request.
  const isPerOperation = graphql?.isBatch && matchingRules.some((rule) => rule.operation);
  const requestLevelRule = isPerOperation
    ? matchingRules.find((rule) => rule.fail || (rule.status || 0) > 200)
    : matchingRules[0];
  const appliedRules = requestLevelRule ? [requestLevelRule] : matchingRules;
  appliedRules.forEach((rule) => {
    rule.hits++;
  });
  exchange.rule = appliedRules.map((rule) => rule.id).join(',');
  if (requestLevelRule) {
    pendingRequest.mock = requestLevelRule;
    return;
  }
  const delayMs = Math.max(...appliedRules.map((rule) => rule.delayMs || 0));
  pendingRequest.mock = { id: exchange.rule, url: exchange.url, hits: 0, delayMs };
  if (!appliedRules.some((rule) => rule.status)) return;
  const batchResults = rules.map((rule, index) => {
    if (!rule?.status) return undefined;
    const result = parseJSONOrUndefined(rule.body || '');
    return (Array.isArray(result) ? result[index] : result) ?? null; // a URL rule's body can be the whole batch's result
  });
  Object.assign(pendingRequest.mock, { status: 200, contentType: 'application/json', batchResults });
}

/**
 * Calls onReady once `mock` is complete. The operations of a batch that match no rule are sent to the server in a
 * separate request, and their results are merged with the mocked results.
 * @param {PendingRequest} pendingRequest
 * @param {MockRule} mock
 * @param {() => void} onReady
 */
export function completeMock(pendingRequest, mock, onReady) {
  const { exchange, graphql } = pendingRequest;
  const results = mock.batchResults;
  if (!results || !graphql || mock.fail || exchange.state !== 'pending') {
    onReady();
    return;
  }
  /** @param {unknown[]} serverResults */
  const mergeResults = (serverResults) => {
    mock.body = toJSON(results.map((result) => (result === undefined ? serverResults.shift() : result)));
  };
  const unmockedParameters = graphql.parameters.filter((_parameters, index) => results[index] === undefined);
  if (unmockedParameters.length === 0 || graphql.isUpload) {
    const message = 'rnws did not send this operation, because another one of its file upload is mocked';
    mergeResults(unmockedParameters.map(() => ({ errors: [{ message }] })));
    onReady();
    return;
  }
  const xhr = new globals.XMLHttpRequest();
  xhr.open(exchange.method, exchange.url);
  network.xhrs.delete(xhr); // so that it is neither recorded nor mocked
  if (pendingRequest.credentials) xhr.withCredentials = pendingRequest.credentials === 'include';
  exchange.request.headers.forEach((header) => {
    xhr.setRequestHeader(header[0], header[1]);
  });
  xhr.addEventListener('loadend', () => {
    const reply = xhr.status ? parseJSONOrUndefined(xhr.responseText) : undefined;
    if (!xhr.status) mock.fail = 'error';
    else if (Array.isArray(reply)) mergeResults(reply);
    else mock.body = xhr.responseText;
    mock.status = xhr.status;
    onReady();
  });
  xhr.send(toJSON(unmockedParameters));
}

/** @param {MockRule} mock @returns {HeaderList} */
export function getMockHeaders(mock) {
  return [
    ['content-type', mock.contentType || 'text/plain'],
    ['content-length', String(getMockBytes(mock).length)],
  ];
}

/** @param {MockRule} mock */
export function getMockBytes(mock) {
  return encodeUTF8(mock.body || '');
}

/** @param {MockRule} mock */
export function getMockFailureMessage(mock) {
  return mock.fail === 'timeout' ? 'Network request timed out' : 'Network request failed';
}
