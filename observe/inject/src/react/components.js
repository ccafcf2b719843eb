// The names, owners and source locations of components, and whether the app or a library defines them.

import { globals } from '../core/state.js';
import { isAppModule, listExports } from '../metro/modules.js';
import { getLoadedModules } from '../metro/registry.js';
import { FIBER_TAGS, getElementFiber, isComponent, isHost } from './fibers.js';

/** @param {any} type @returns {string} */
export function getTypeName(type) {
  try {
    const name =
      typeof type === 'string' ? type : type.displayName || type.name || getTypeName(type.render || type.type);
    // Expo Router appends the route's file name.
    return typeof name === 'string' ? name.slice(0, 200).replace(/\(\.\/.*/, '') : '';
  } catch (_error) {
    return '';
  }
}

/** @param {Fiber} fiber */
export function getFiberName(fiber) {
  if (fiber.tag === FIBER_TAGS.provider)
    return `${getTypeName(fiber.type._context || fiber.type) || 'Context'}.Provider`;
  if (fiber.tag === FIBER_TAGS.suspense) return 'Suspense';
  // A lazy element's own name, such as Expo Router's AsyncRoute(index), is not that of the component that it loaded.
  const sourceType = fiber.elementType?._payload ? fiber.type : fiber.elementType;
  return getTypeName(sourceType || fiber.type) || getTypeName(fiber.type) || 'Anonymous';
}

/**
 * By component type: whether the app defines it.
 * @type {WeakMap<object, boolean>}
 */
export const isAppTypeCache = new WeakMap();

/** @type {WeakSet<object>} */
const classifiedModules = new WeakSet();

function classifyExports() {
  const newModules = getLoadedModules().filter((module) => !classifiedModules.has(module));
  newModules.forEach((module) => {
    classifiedModules.add(module);
    const isApp = isAppModule(module);
    /** @param {any} type */
    function classifyType(type) {
      const isWrapper = type && typeof type === 'object' && type.$$typeof;
      if (typeof type !== 'function' && !isWrapper) return;
      if (!isApp || !isAppTypeCache.has(type)) isAppTypeCache.set(type, isApp); // the app can re-export a library's component
      if (isWrapper) classifyType(type.render || type.type);
    }
    try {
      for (const entry of listExports(module)) classifyType(entry[1]);
    } catch (_error) {
      // An export that throws when it is read is not a component.
    }
  });
}

/**
 * Returns whether the app, rather than a library, defines the fiber's component. Fast Refresh registers all of the
 * app's components, but only the exported components of a library.
 * @param {Fiber} fiber
 */
export function isAppComponent(fiber) {
  if (!isComponent(fiber)) return false;
  const isAppType = isAppTypeCache.get(fiber.type);
  if (isAppType !== undefined) return isAppType;
  classifyExports();
  if (!isAppTypeCache.has(fiber.type)) {
    const refreshRuntime = globals[`${globals.__METRO_GLOBAL_PREFIX__ || ''}__ReactRefresh`];
    isAppTypeCache.set(fiber.type, !!refreshRuntime?.getFamilyByType(fiber.type));
  }
  return !!isAppTypeCache.get(fiber.type);
}

/** @param {Fiber} fiber */
export function isCreatedByApp(fiber) {
  const owner = getElementFiber(fiber)._debugOwner;
  return !!owner && isAppComponent(owner);
}

/**
 * Returns the fiber of the element in the app's source that rendered `host`: a Pressable or a Text, rather than RCTView
 * or div. If only library code is involved, returns the host's owner.
 * @param {Fiber} host
 */
export function getSourceFiber(host) {
  /** @type {Fiber | null} */
  let fiber = host;
  while (fiber && (fiber === host || !(isHost(fiber) || isAppComponent(fiber)))) {
    if ((fiber === host || isComponent(fiber)) && isCreatedByApp(fiber)) return fiber;
    fiber = fiber.return;
  }
  return host._debugOwner || host;
}

/**
 * Returns the nearest app component in the fiber's owner chain.
 * @param {Fiber} fiber
 */
export function getAppOwner(fiber) {
  let owner = getElementFiber(fiber)._debugOwner;
  while (owner && !isAppComponent(owner)) owner = getElementFiber(owner)._debugOwner;
  return owner || undefined;
}

/**
 * Returns the source location of a fiber's element. It formats a stack, which is slow.
 * @param {Fiber} renderedFiber
 * @returns {Origin}
 */
export function getOrigin(renderedFiber) {
  const fiber = getElementFiber(renderedFiber);
  const position = fiber._debugSource;
  if (position) return { file: position.fileName, line: position.lineNumber, column: position.columnNumber || 1 };
  const stack = typeof fiber._debugStack === 'string' ? fiber._debugStack : fiber._debugStack?.stack;
  if (!stack) return {};
  // On Hermes, a regular expression over the complete stack is slower than formatting it.
  const lines = stack.split('\n', 6);
  const bottomIndex = lines.findIndex((line) => /react.stack.bottom.frame/.test(line));
  return { stack: (bottomIndex > 0 ? lines.slice(0, bottomIndex) : lines).join('\n') };
}
