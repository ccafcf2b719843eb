import { RawJSON } from '../core/results.js';
import { state, toJSON } from '../core/state.js';
import { releaseDeferredRequests } from './startup.js';
import { network } from './state.js';

/**
 * Applies `settings`. Returns false and changes nothing if they omit the body of a mock that the script does not have.
 * @param {NetworkSettings} settings
 */
export function configureNetwork(settings) {
  if (settings.version <= network.settings.version) return true;
  for (const mock of settings.mocks) {
    const previousMock = network.settings.mocks.find(
      (candidate) => candidate.id === mock.id && candidate.since === mock.since,
    );
    if (mock.isHeld && !previousMock) return false;
    if (mock.isHeld) mock.body = previousMock?.body;
    // Keep the hits that the supervisor has not received yet.
    mock.hits = Math.max(mock.hits, previousMock?.hits || 0);
  }
  network.settings = settings;
  releaseDeferredRequests();
  return true;
}

/** @param {boolean} includesMocks True for a new supervisor, which does not store mock bodies. */
export function getNetworkState(includesMocks) {
  return new RawJSON(
    toJSON({ runId: state.id, isEarly: network.isEarly, mocks: includesMocks ? network.settings.mocks : [] }),
  );
}
