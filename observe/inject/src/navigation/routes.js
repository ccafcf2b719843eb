// Expo Router is built on React Navigation, and adds paths to its route names. Both are detected by the shape of their
// context values.

import { createFailure } from '../core/results.js';
import { setUntrackedTimeout } from '../core/scheduling.js';
import { now } from '../core/state.js';
import { getBundledModules, getModulePath } from '../metro/registry.js';
import { FIBER_TAGS, getCurrentFiber, getRootFibers, MAX_FIBERS, walkFibers } from '../react/fibers.js';
import { runAfterFirstRender } from '../react/first-render.js';
import { createValueSerializer } from '../react/value-serializer.js';

/**
 * @typedef {object} Navigator
 * @property {any} navigation The outermost container's ref.
 * @property {Fiber} provider The provider of that ref.
 * @property {{routeNode: any, linking: any, getRouteInfo?: () => RouteInfo}} [expo] Expo Router's store; from SDK 58, its config.
 *
 * @typedef {{pathname: string, segments: string[], params: object}} RouteInfo
 */

/**
 * Calls `visit` with the value of each context provider, parents first, until it returns true.
 * @param {Fiber[]} startFibers
 * @param {number} maxFibers The maximum number of fibers to walk.
 * @param {(value: any, provider: Fiber) => unknown} visit
 */
function walkProviders(startFibers, maxFibers, visit) {
  /** @type {FiberVisitor} */
  function visitFiber(fiber) {
    try {
      const value = fiber.tag === FIBER_TAGS.provider && fiber.memoizedProps.value;
      return value && visit(value, fiber) ? 'stop' : undefined;
    } catch (_error) {
      return undefined; // a value that throws when it is read belongs to another library
    }
  }
  walkFibers(startFibers, visitFiber, maxFibers);
}

/** @returns {Navigator | undefined} */
export function findNavigator(startFibers = getRootFibers(), maxFibers = MAX_FIBERS) {
  /** @type {Navigator['expo']} */
  let expo;
  /** @type {Navigator | undefined} */
  let navigator;
  walkProviders(startFibers, maxFibers, (value, provider) => {
    if (value.routeNode && value.linking) expo = value;
    if (value.getRootState && value.addListener) navigator = { navigation: value, provider, expo };
    return navigator;
  });
  return navigator;
}

/**
 * From SDK 58, isReady() stays true after the container has unmounted.
 * @param {Navigator | undefined} navigator
 * @returns {navigator is Navigator}
 */
export function isNavigatorActive(navigator) {
  return !!navigator && navigator.navigation.isReady() && !!getCurrentFiber(navigator.provider);
}

/**
 * Up to SDK 57 Expo Router keeps the route in its store, and from SDK 58 in a context just inside the container.
 * @param {Navigator} navigator
 * @returns {RouteInfo | undefined}
 */
function getExpoRouteInfo({ expo, provider }) {
  if (!expo || expo.getRouteInfo) return expo?.getRouteInfo?.();
  const maxFiberCount = 100;
  const currentProvider = getCurrentFiber(provider);
  /** @type {RouteInfo | undefined} */
  let routeInfo;
  walkProviders(currentProvider ? [currentProvider] : [], maxFiberCount, (value) => {
    if (typeof value.pathname === 'string' && Array.isArray(value.segments)) routeInfo = value;
    return routeInfo;
  });
  return routeInfo;
}

function isNavigatorReady() {
  return isNavigatorActive(findNavigator());
}

/**
 * Resolves once a navigator is mounted, or after the timeout. An app that bundles no navigation library does not wait.
 * @param {number} timeoutMs
 */
export function waitForNavigator(timeoutMs) {
  const deadline = now() + timeoutMs;
  /** @param {MetroModule} module */
  const isNavigationModule = (module) => /node_modules\/(@react-navigation|expo-router)\//.test(getModulePath(module));
  if (isNavigatorReady() || !Array.from(getBundledModules().values()).some(isNavigationModule)) return undefined;
  /** @returns {Promise<void>} */
  function pollNavigator() {
    return new Promise((resolve) => setUntrackedTimeout(() => resolve(undefined), 100)).then(() =>
      now() >= deadline || isNavigatorReady() ? undefined : pollNavigator(),
    );
  }
  return pollNavigator();
}

/** @param {(navigator: Navigator) => unknown} callback */
export function runWithNavigator(callback) {
  return runAfterFirstRender(() => {
    const navigator = findNavigator();
    if (isNavigatorActive(navigator)) return callback(navigator);
    return createFailure('notFound', 'the app has no React Navigation or Expo Router navigator mounted', 'rnws tree');
  }, isNavigatorReady);
}

/** @param {Navigator} navigator */
export function describeRoute(navigator) {
  const { navigation } = navigator;
  const navigators = [];
  let focusedRoute;
  for (
    let navigationState = navigation.getRootState();
    navigationState?.routes;
    navigationState = focusedRoute?.state
  ) {
    const index = navigationState.index ?? navigationState.routes.length - 1;
    focusedRoute = navigationState.routes[index];
    const firstIndex = Math.max(0, index - 50);
    const routes = navigationState.routes
      .slice(firstIndex, firstIndex + 100)
      .map((/** @type {any} */ route) => route.name);
    if (focusedRoute?.name !== '__root')
      navigators.push({ type: navigationState.type || 'stack', routes, index: index - firstIndex });
  }
  const routeInfo = getExpoRouteInfo(navigator);
  const routeParams = (routeInfo ? routeInfo.params : focusedRoute?.params) || {};
  const paramsJSON = Object.keys(routeParams).length ? createValueSerializer(false)(routeParams, 6, 2000).json : '{}';
  const name = routeInfo ? `/${routeInfo.segments.join('/')}` : String(focusedRoute?.name);
  return { name, path: routeInfo?.pathname, params: JSON.parse(paramsJSON), navigators };
}

export function getRoute() {
  return runWithNavigator(describeRoute);
}

/**
 * Returns the routes of the mounted navigators, each as the path of route names that leads to it.
 * @param {any} navigationState
 * @param {string[]} parentNames
 * @returns {string[][]}
 */
function collectScreens(navigationState, parentNames) {
  const ownScreens = (navigationState?.routeNames || []).map((/** @type {string} */ name) => parentNames.concat(name));
  return ownScreens.concat(
    ...(navigationState?.routes || []).map((/** @type {any} */ route) =>
      collectScreens(route.state, parentNames.concat(route.name)),
    ),
  );
}

/**
 * Returns the pages in a node of Expo Router's file tree.
 * @param {any} node
 * @param {string} parentPath
 * @returns {{name: string, file?: string}[]}
 */
function collectPages(node, parentPath) {
  const name = node.route ? `${parentPath}/${node.route}` : parentPath;
  if (node.type === 'layout' || node.children.length)
    return [].concat(...node.children.map((/** @type {any} */ child) => collectPages(child, name)));
  if (node.internal || node.generated || node.type === 'api') return [];
  return [{ name: name.replace(/\/index$/, '') || '/', file: node.contextKey.replace(/^\.\//, '') }];
}

/** @param {Navigator} navigator @returns {{name: string, file?: string, within?: string[]}[]} */
export function collectRoutes({ navigation, expo }) {
  if (expo) return collectPages(expo.routeNode, '');
  return collectScreens(navigation.getRootState(), []).map((names) => ({ name: String(names.pop()), within: names }));
}

export function listRoutes() {
  return runWithNavigator((navigator) => ({ routes: collectRoutes(navigator) }));
}
