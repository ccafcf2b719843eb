import { network } from './state.js';

const PERSISTED_QUERY_MISS = /^Persisted_?Query_?Not_?(Found|Supported)$/i;

/** @param {GraphQLOperation} operation */
function isPersistedQueryMiss(operation) {
  const error = operation.isPersisted && operation.errors?.[0];
  return Boolean(error && [error.message, error.code || ''].some((text) => PERSISTED_QUERY_MISS.test(text)));
}

/** @param {GraphQLOperation} operation */
export function isAwaitingRetry(operation) {
  return !operation.isRetried && isPersistedQueryMiss(operation);
}

/** The pending requests that have a hash in place of a document. */
export const persistedQueryRequests = initializePersistedQueryRequests();

function initializePersistedQueryRequests() {
  network.persistedQueryRequests ??= new Map();
  return network.persistedQueryRequests;
}

/**
 * Stops tracking a request, and clears isRetried on the operations whose document the server did not request.
 * @param {PendingRequest} pendingRequest
 */
export function stopTrackingPersistedQueries(pendingRequest) {
  if (!persistedQueryRequests.delete(pendingRequest)) return;
  pendingRequest.exchange.operations?.forEach((operation) => {
    if (!isPersistedQueryMiss(operation)) operation.isRetried = undefined;
  });
}
