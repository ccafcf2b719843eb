import { globals, state } from '../core/state.js';

export const MAX_BODY_LENGTH = 32768;

export const OMITTED_BY_ALLOWLIST = 'not on the allowlist';

export const isBrowser = typeof globals.document === 'object' && typeof globals.location === 'object';

export const network = initializeNetworkState();

/** @returns {NonNullable<State['network']>} */
function initializeNetworkState() {
  state.network ??= { settings: { version: 0, mocks: [], bodies: [] }, lastId: 0, xhrs: new WeakMap() };
  return state.network;
}

/** Returns a key for a request or a socket that is unique across runs. */
export function createRecordKey() {
  network.lastId++;
  return `${state.id}.${network.lastId}`;
}
