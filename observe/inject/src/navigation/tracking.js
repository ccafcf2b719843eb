import { recordEntry } from '../core/events.js';
import { scheduleMicrotask, setUntrackedTimeout } from '../core/scheduling.js';
import { globals, now, state, toJSON } from '../core/state.js';
import { addCommitListener } from '../react/commits.js';
import { getRootFibers } from '../react/fibers.js';
import { describeRoute, findNavigator, isNavigatorActive } from './routes.js';

/** @import { Navigator } from './routes.js' */

/** @type {Navigator | undefined} */
export let trackedNavigator;
let isSearchThrottled = false;
let isSearchPending = false;
let searchCount = 0;

function recordRoute() {
  try {
    if (!isNavigatorActive(trackedNavigator)) return;
    const { name, path, params } = describeRoute(trackedNavigator);
    const identity = toJSON([trackedNavigator.navigation.getCurrentRoute()?.key, name, params]);
    if (identity !== state.lastRoute)
      recordEntry([now(), 'info', `route ${path || name}`, 'route', { name, path, params }]);
    state.lastRoute = identity;
  } catch (_error) {
    // The navigator was unmounted. The next commit starts a search for a new one.
  }
}

/**
 * Searches the top of the tree for a navigator, which can be mounted late, again or never. The first 20 searches run
 * after each commit, and later ones at most twice a second.
 */
function trackNavigator() {
  if (isNavigatorActive(trackedNavigator)) return;
  isSearchPending = isSearchThrottled;
  if (isSearchThrottled) return;
  state.removeRouteListener?.();
  trackedNavigator = findNavigator(getRootFibers(), 1000);
  // Expo Router computes the path after the listeners have run.
  state.removeRouteListener = trackedNavigator?.navigation.addListener('state', () => scheduleMicrotask(recordRoute));
  if (trackedNavigator) scheduleMicrotask(recordRoute);
  searchCount++;
  if (searchCount < 20) return;
  isSearchThrottled = true;
  setUntrackedTimeout(() => {
    isSearchThrottled = false;
    if (isSearchPending) trackNavigator();
  }, 500);
}

/** Records an event for each route change. */
export function installRouteTracking() {
  if (globals.__REACT_DEVTOOLS_GLOBAL_HOOK__) {
    addCommitListener(trackNavigator);
    if (getRootFibers().length) trackNavigator();
  }
}
