// Installs the network hooks. Except in a browser or a bundle with the prelude, that happens after the app has started;
// the runtime's resource timings supply the URL, status and duration of the requests made before.

import { recordEntry } from '../core/events.js';
import { ignoreErrors } from '../core/ignore-errors.js';
import { isIntercepted } from '../core/intercept.js';
import { globals, isFirstInstall, now, state } from '../core/state.js';
import { watchBrowserFetch } from './browser-fetch.js';
import { watchExpoFetch } from './expo-fetch.js';
import { isAppRequest } from './http.js';
import { createRecordKey, isBrowser, network } from './state.js';
import { watchSockets } from './websocket.js';
import { watchXHR } from './xhr.js';

const installTime = ignoreErrors(() => globals.performance.now()) || 0;

/** @param {any} timing */
function recordTiming(timing) {
  const isRequest = !isBrowser || timing.initiatorType === 'fetch' || timing.initiatorType === 'xmlhttprequest';
  if (!isRequest || !isAppRequest(timing.name) || timing.startTime >= installTime) return;
  /** @type {Exchange} */
  const exchange = {
    key: createRecordKey(),
    via: 'timing',
    method: '',
    url: timing.name,
    state: 'done',
    status: timing.responseStatus,
    milliseconds: Math.round(timing.duration),
    request: { headers: [] },
    response: { headers: [], bytes: timing.decodedBodySize || undefined },
  };
  const ageMs = globals.performance.now() - timing.startTime - timing.duration;
  recordEntry([now() - ageMs, 'info', '', 'request', exchange]);
}

/** Records the resource timings of earlier requests. Returns whether the runtime supports them. */
function watchTimings() {
  if (!globals.PerformanceObserver?.supportedEntryTypes.includes('resource')) return false;
  const observer = new globals.PerformanceObserver((/** @type {any} */ entryList) => {
    ignoreErrors(() => entryList.getEntries().forEach(recordTiming));
    const maxRequestDurationMs = 120000;
    if (globals.performance.now() - installTime > maxRequestDurationMs) observer.disconnect();
  });
  observer.observe({ type: 'resource', buffered: true });
  return true;
}

function watchNetwork() {
  if (!globals.XMLHttpRequest) return;
  const unwatchedAPIs = [];
  const watchers = {
    XMLHttpRequest: watchXHR,
    fetch: isBrowser ? watchBrowserFetch : watchExpoFetch,
    WebSocket: watchSockets,
  };
  for (const [name, watch] of Object.entries(watchers)) {
    try {
      watch();
    } catch (_error) {
      unwatchedAPIs.push(name);
    }
  }
  if (!isFirstInstall || (network.isEarly && unwatchedAPIs.length === 0)) return;
  const hasTimings = Boolean(ignoreErrors(watchTimings));
  const hasExpoFetch = !isBrowser && isIntercepted('ExpoFetchModule.NativeRequest');
  recordEntry([now(), 'debug', '', 'request', { coverage: { hasTimings, hasExpoFetch, unwatched: unwatchedAPIs } }]);
}

/** Intercepts XMLHttpRequest, fetch and WebSocket. It must run after recordStartupLog. */
export function installNetworkHooks() {
  if (isFirstInstall) network.isEarly = typeof globals.__r !== 'function' || state.hasStartupLog === true;
  ignoreErrors(watchNetwork);
}
