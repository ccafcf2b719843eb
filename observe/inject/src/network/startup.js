// Rules belong to one device, but all devices of a Metro run the same bundle. The prelude therefore contains only the
// URL patterns of the rules, and a matching request is deferred until the settings of its own run arrive.

import { recordEntry } from '../core/events.js';
import { ignoreErrors } from '../core/ignore-errors.js';
import { globals, now } from '../core/state.js';
import { matchesURL } from './http.js';
import { applySettings } from './requests.js';
import { network } from './state.js';

// Equal to the attach timeout: on a loaded computer, the first render alone delays the attach by seconds.
const SETTINGS_TIMEOUT_MS = 30000;

/**
 * The prelude calls this before the app's own code runs.
 * @param {{patterns: string[], bodies: string[]}} startup `bodies` is the project's allowlist, for every device.
 */
export function configureStartupRequests(startup) {
  if (network.settings.version > 0) return;
  network.settings.bodies = startup.bodies;
  network.deferralQueue = { patterns: startup.patterns, requests: [] };
}

/**
 * Returns whether the request is deferred. The caller then sets pendingRequest.deferral.resume.
 * @param {PendingRequest} pendingRequest
 * @param {unknown} body
 */
export function deferRequest(pendingRequest, body) {
  const { deferralQueue } = network;
  if (!deferralQueue?.patterns.some((pattern) => matchesURL(pattern, pendingRequest.exchange.url))) return false;
  if (deferralQueue.timer === undefined)
    deferralQueue.timer = globals.setTimeout(onSettingsTimeout, SETTINGS_TIMEOUT_MS);
  pendingRequest.deferral = { body };
  deferralQueue.requests.push(pendingRequest);
  return true;
}

function onSettingsTimeout() {
  recordEntry([now(), 'debug', '', 'request', { coverage: { settingsTimeoutMs: SETTINGS_TIMEOUT_MS } }]);
  releaseDeferredRequests();
}

export function releaseDeferredRequests() {
  const { deferralQueue } = network;
  if (!deferralQueue) return;
  network.deferralQueue = undefined;
  if (deferralQueue.timer !== undefined) globals.clearTimeout(deferralQueue.timer);
  deferralQueue.requests.forEach((pendingRequest) => {
    const { deferral } = pendingRequest;
    if (!deferral) return;
    applySettings(pendingRequest, deferral.body);
    ignoreErrors(() => deferral.resume?.());
  });
}
