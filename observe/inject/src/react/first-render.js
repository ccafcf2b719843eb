import { setUntrackedTimeout } from '../core/scheduling.js';
import { now, state } from '../core/state.js';
import { isAppComponent } from './components.js';
import { getRootFibers, walkFibers } from './fibers.js';

const RENDER_TIMEOUT_MS = 10000;

/** Starts RENDER_TIMEOUT_MS. In a browser, state.installedAt can be long before the app's bundle has run. */
export function markBundleSeen() {
  if (!state.bundleSeenAt) state.bundleSeenAt = now();
}

/**
 * Calls `callback` once isReady returns true, or RENDER_TIMEOUT_MS after the full bundle's first installation.
 * @param {() => unknown} callback
 * @returns {unknown} The callback's result, or a promise of it.
 */
export function runAfterFirstRender(callback, isReady = hasRendered) {
  if (now() - (state.bundleSeenAt || 0) > RENDER_TIMEOUT_MS || isReady()) return callback();
  return new Promise((resolve) => setUntrackedTimeout(() => resolve(undefined), 50)).then(() =>
    runAfterFirstRender(callback, isReady),
  );
}

export function hasRendered() {
  return !walkFibers(getRootFibers(), (fiber) => (isAppComponent(fiber) ? 'stop' : undefined));
}
