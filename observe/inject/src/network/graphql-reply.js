// Finds the `errors` of a GraphQL reply, which usually has the status 200.

import { ignoreErrors } from '../core/ignore-errors.js';
import { globals, toJSON } from '../core/state.js';
import { parseJSONOrUndefined } from './encoding.js';
import { GRAPHQL_NAME, GRAPHQL_STRING } from './graphql-request.js';
import { getHeaderValue } from './http.js';
import { isAwaitingRetry, persistedQueryRequests } from './persisted-queries.js';
import { endRequest } from './requests.js';

const MAX_GRAPHQL_ERRORS = 3;
/** Longer than the stored length, because the supervisor redacts a message before it truncates it. */
const MAX_GRAPHQL_MESSAGE_LENGTH = 2000;
const GRAPHQL_STREAM_TYPE = /multipart\/mixed|event-stream|ndjson|jsonl/i;
/** How long a client has to resend a persisted query with its document, before the miss counts as a failure. */
const PERSISTED_QUERY_RETRY_TIMEOUT_MS = 1000;

/** @param {string} text */
function escapeForRegExp(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/**
 * Returns a function that removes the variables and string literals of a request's operations from a message. Servers
 * quote rejected input, and nothing in such a message shows that the input was a password.
 * @param {any[]} requestParameters Those of each operation, since an error for a whole batch can quote any of them.
 * @returns {(message: string) => string}
 */
function createInputMasker(requestParameters) {
  const minValueLength = 3;
  /** @type {Set<string>} */
  const values = new Set();
  /** @param {any} value */
  function addValues(value) {
    if (typeof value === 'object' && value !== null) Object.values(value).forEach(addValues);
    else if (typeof value === 'string') values.add(value).add(toJSON(value).slice(1, -1));
    else if (typeof value === 'number') values.add(String(value));
  }
  requestParameters.forEach(({ variables, query }) => {
    addValues(variables);
    if (typeof variables === 'string') addValues(parseJSONOrUndefined(variables)); // some clients send them as JSON text
    (String(query).match(GRAPHQL_STRING) || []).forEach((literal) => {
      addValues(parseJSONOrUndefined(literal) ?? literal.slice(3, -3));
    });
  });
  return (message) => {
    const quotedValues = Array.from(values).filter(
      (value) => value.length >= minValueLength && message.includes(value),
    );
    if (quotedValues.length === 0) return message;
    const patternsByLength = quotedValues.sort((a, b) => b.length - a.length).map(escapeForRegExp);
    return message.replace(new RegExp(patternsByLength.join('|'), 'g'), '[input]');
  };
}

/**
 * Copies up to MAX_GRAPHQL_ERRORS of `errors` into `operation`.
 * @param {GraphQLOperation} operation
 * @param {any[]} requestParameters
 * @param {any} errors
 */
export function addGraphQLErrors(operation, requestParameters, errors) {
  const errorList = Array.isArray(errors) ? errors : [errors];
  if (!errors || errorList.length === 0) return;
  operation.errorCount = errorList.length;
  const maskInput = createInputMasker(requestParameters);
  operation.errors = errorList.slice(0, MAX_GRAPHQL_ERRORS).map((error) => {
    const message = typeof error === 'string' ? error : error?.message;
    const code = error?.extensions?.code;
    return {
      message: typeof message === 'string' ? maskInput(message).slice(0, MAX_GRAPHQL_MESSAGE_LENGTH) : '',
      code: typeof code === 'string' && GRAPHQL_NAME.test(code) ? code : undefined,
      path: Array.isArray(error?.path) ? error.path.join('.').slice(0, 200) : undefined,
    };
  });
}

/**
 * Returns the errors of all parts of a multipart or event-stream reply.
 * @param {string} text
 */
function collectStreamErrors(text) {
  return text
    .split(/\r?\n--.*|\r?\n\r?\n/)
    .map((part) => parseJSONOrUndefined(part.slice(part.indexOf('{'))) || {})
    .flatMap((result) => [result].concat(result.payload || [], result.incremental || [], result.completed || []))
    .flatMap((result) => result.errors || []);
}

/** @param {PendingRequest} pendingRequest */
export function isGraphQLStream(pendingRequest) {
  return GRAPHQL_STREAM_TYPE.test(getHeaderValue(pendingRequest.exchange.response?.headers || [], 'content-type'));
}

/**
 * @param {PendingRequest} pendingRequest
 * @param {GraphQLRequest} request
 * @param {any} reply Text, or parsed JSON.
 */
function recordGraphQLErrors(pendingRequest, request, reply) {
  let result = reply;
  if (typeof reply === 'string') {
    if (!reply.includes('"errors"')) return; // so a successful reply is not parsed twice
    result = isGraphQLStream(pendingRequest) ? { errors: collectStreamErrors(reply) } : JSON.parse(reply.trim());
  }
  request.operations.forEach((operation, index) => {
    addGraphQLErrors(operation, request.parameters, (Array.isArray(result) ? result[index] : result)?.errors);
  });
}

/**
 * Ends a request whose whole reply has been read.
 * @param {PendingRequest} pendingRequest
 * @param {any} reply Text, or parsed JSON.
 */
export function endGraphQLRequest(pendingRequest, reply) {
  const request = pendingRequest.graphql;
  if (request) {
    ignoreErrors(() => recordGraphQLErrors(pendingRequest, request, reply));
    request.hasReply = true;
  }
  if (!request?.operations.some(isAwaitingRetry)) endRequest(pendingRequest, 'done');
  else globals.setTimeout(() => endRequest(pendingRequest, 'done'), PERSISTED_QUERY_RETRY_TIMEOUT_MS);
}

/**
 * With automatic persisted queries, a server responds to an unknown hash with an error and the client then sends the
 * document. Such an error is therefore a failure only if no document follows.
 * @param {PendingRequest} pendingRequest
 * @param {GraphQLRequest} request
 */
export function trackPersistedQueries(pendingRequest, request) {
  /** @type {(parameters: any) => unknown} */
  const getIdentity = (parameters) => parameters.operationName || parameters.extensions?.persistedQuery?.sha256Hash;
  const documents = request.parameters.filter((parameters) => parameters.query).map(getIdentity);
  persistedQueryRequests.forEach((earlierGraphQL, earlierRequest) => {
    earlierGraphQL.operations.forEach((operation, index) => {
      if (documents.includes(getIdentity(earlierGraphQL.parameters[index]))) operation.isRetried = true;
    });
    if (earlierGraphQL.hasReply && !earlierGraphQL.operations.some(isAwaitingRetry)) endRequest(earlierRequest, 'done');
  });
  if (request.operations.some((operation) => operation.isPersisted))
    persistedQueryRequests.set(pendingRequest, request);
}
