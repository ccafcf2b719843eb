import { createFailure } from '../core/results.js';
import { setUntrackedTimeout } from '../core/scheduling.js';
import { globals, toJSON } from '../core/state.js';
import { findModulesByPath } from '../metro/modules.js';
import { requireModule } from '../metro/require.js';
import { collectRoutes, describeRoute, runWithNavigator } from './routes.js';

/** @import { Navigator } from './routes.js' */

/** An app that only imports a subpath, such as expo-router/ui, may not have the package's index in its bundle. */
function getExpoRouter() {
  const [imperativeApi] = findModulesByPath('expo-router/build/imperative-api');
  return (imperativeApi ? globals.__r(imperativeApi[0]) : requireModule('expo-router')).router;
}

/**
 * Calls performNavigation, and resolves to the route once redirects have ended.
 * @param {Navigator} navigator
 * @param {() => void} performNavigation
 * @param {boolean} allowsSameRoute Whether an unchanged route counts as success.
 */
function navigateAndWait(navigator, performNavigation, allowsSameRoute) {
  const getRouteIdentity = () => toJSON([navigator.navigation.getCurrentRoute()?.key, describeRoute(navigator)]);
  const initialIdentity = getRouteIdentity();
  performNavigation();
  return new Promise((resolve, reject) => {
    let previousIdentity = initialIdentity;
    let pollCount = 0;
    function pollRoute() {
      const identity = getRouteIdentity();
      const isStable =
        identity === previousIdentity && (identity !== initialIdentity || (allowsSameRoute && pollCount > 0));
      previousIdentity = identity;
      pollCount++;
      if (isStable || (pollCount > 20 && identity !== initialIdentity)) resolve(describeRoute(navigator));
      else if (pollCount > 20)
        resolve(
          createFailure(
            'ignored',
            'the app stayed on its route, or returned to it immediately',
            'rnws route, and rnws logs',
          ),
        );
      else schedulePoll();
    }
    function schedulePoll() {
      new Promise((resume) => setUntrackedTimeout(() => resume(undefined), 100)).then(pollRoute).catch(reject);
    }
    schedulePoll();
  });
}

/**
 * Returns whether Expo Router would show its not-found page for this navigation state.
 * @param {any} navigationState
 */
function isNotFoundState(navigationState) {
  let leaf = navigationState?.routes?.[navigationState.routes.length - 1];
  while (leaf?.state) leaf = leaf.state.routes[leaf.state.routes.length - 1];
  return !leaf || leaf.name.endsWith('+not-found');
}

/** @param {{destination: string, paramsJSON?: string}} order */
export function navigateToRoute({ destination, paramsJSON }) {
  return runWithNavigator((navigator) => {
    const { navigation, expo } = navigator;
    const routeParams = paramsJSON ? JSON.parse(paramsJSON) : undefined;
    const routes = collectRoutes(navigator);
    const notFoundFailure = createFailure(
      'notFound',
      `the app has no route ${toJSON(destination)}`,
      'rnws route list',
      routes.map((route) => route.name),
    );
    const currentRoute = describeRoute(navigator);
    if (expo) {
      // Force one leading slash and no scheme, because the router passes any other URL to the operating system.
      const pathname = `/${destination.replace(/^[/\\]+/, '')}`;
      if (isNotFoundState(expo.linking.getStateFromPath(pathname, expo.linking.config))) return notFoundFailure;
      const router = getExpoRouter();
      const allowsSameRoute = [currentRoute.path, currentRoute.name].includes(pathname.split('?')[0]);
      return navigateAndWait(
        navigator,
        () => router.navigate(routeParams ? { pathname, params: routeParams } : pathname),
        allowsSameRoute,
      );
    }
    const screen = routes.find((route) => route.name === destination);
    if (!screen) return notFoundFailure;
    const outermostRoute = (screen.within || []).reduceRight(
      (innerRoute, name) => ({ name, params: { screen: innerRoute.name, params: innerRoute.params } }),
      { name: destination, params: routeParams },
    );
    return navigateAndWait(
      navigator,
      () => navigation.navigate(outermostRoute.name, outermostRoute.params),
      currentRoute.name === destination,
    );
  });
}

export function goBack() {
  return runWithNavigator((navigator) =>
    navigator.navigation.canGoBack()
      ? navigateAndWait(navigator, () => navigator.navigation.goBack(), false)
      : createFailure('ignored', 'there is no route to go back to', 'rnws route'),
  );
}
