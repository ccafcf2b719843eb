import { globals } from '../core/state.js';

export const FIBER_TAGS = {
  class: 1,
  root: 3,
  portal: 4,
  text: 6,
  provider: 10,
  suspense: 13,
  memo: 14,
  offscreen: 22,
};
export const MAX_FIBERS = 200000;

/** @param {Fiber} fiber */
export function isHost(fiber) {
  return typeof fiber.type === 'string';
}

/**
 * Matches function, class, indeterminate, forwardRef and simple memo components. Any other memo has one of these as its
 * child.
 * @param {Fiber} fiber
 */
export function isComponent({ tag }) {
  return tag <= 2 || tag === 11 || tag === 15;
}

/**
 * Returns the fiber that has the element's owner and source location. For a memo's inner component, that is the memo.
 * @param {Fiber} fiber
 * @returns {Fiber}
 */
export function getElementFiber(fiber) {
  return fiber._debugOwner?.tag === FIBER_TAGS.memo ? getElementFiber(fiber._debugOwner) : fiber;
}

/**
 * Returns the fiber that React DOM stores on `element`, under a key that consists of `prefix` and a random suffix.
 * @param {any} element
 * @param {string} prefix
 * @returns {Fiber | undefined}
 */
export function getFiberOnElement(element, prefix) {
  const key = Object.keys(element).find((name) => name.startsWith(prefix));
  return key && element[key];
}

/**
 * Returns the root fiber of each non-empty tree of each renderer.
 * @returns {Fiber[]}
 */
export function getRootFibers() {
  const hook = globals.__REACT_DEVTOOLS_GLOBAL_HOOK__;
  const roots = new Set();
  if (hook?.getFiberRoots)
    for (const id of hook.renderers.keys()) for (const fiberRoot of hook.getFiberRoots(id)) roots.add(fiberRoot);
  // In a page without the DevTools extension, the hook may not list roots.
  for (const element of globals.document?.querySelectorAll?.('body, body > *, #root') || [])
    roots.add(getFiberOnElement(element, '__reactContainer$')?.stateNode);
  return Array.from(roots, (fiberRoot) => fiberRoot?.current).filter((rootFiber) => rootFiber?.child);
}

/**
 * Returns whether React has an update to render or commit, such as a transition. Suspended and idle updates are
 * ignored.
 */
export function hasPendingRender() {
  const nonIdleLanes = 0x7ffffff;
  return getRootFibers().some((rootFiber) => {
    const { pendingLanes, suspendedLanes, pingedLanes } = rootFiber.stateNode;
    return (pendingLanes & (~suspendedLanes | pingedLanes) & nonIdleLanes) !== 0;
  });
}

/**
 * Visits startFibers and their descendants in preorder.
 * @param {Fiber[]} startFibers
 * @param {FiberVisitor} visit
 * @returns {boolean} False if `visit` returned 'stop' or maxFibers was reached.
 */
export function walkFibers(startFibers, visit, maxFibers = MAX_FIBERS) {
  let visitedCount = 0;
  for (const startFiber of startFibers) {
    /** @type {Fiber[]} */
    const ancestors = [];
    /** @type {Fiber | null | undefined} */
    let fiber = startFiber;
    while (fiber) {
      const command = visitedCount < maxFibers ? visit(fiber, ancestors.length) : 'stop';
      visitedCount++;
      if (command === 'stop') return false;
      if (command !== 'skip' && fiber.child) {
        ancestors.push(fiber);
        fiber = fiber.child;
        continue;
      }
      while (ancestors.length && !fiber?.sibling) fiber = ancestors.pop();
      fiber = ancestors.length ? fiber?.sibling : null;
    }
  }
  return true;
}

/** @param {(fiber: Fiber) => unknown} predicate */
export function filterFibers(predicate, startFibers = getRootFibers()) {
  /** @type {Fiber[]} */
  const matches = [];
  walkFibers(startFibers, (fiber) => {
    if (predicate(fiber)) matches.push(fiber);
    return undefined;
  });
  return matches;
}

/**
 * Returns the current version of `fiber`, or undefined if it is unmounted. Events, instances and owners can refer to a
 * stale alternate.
 * @param {Fiber} fiber
 */
export function getCurrentFiber(fiber) {
  const path = [fiber];
  for (let ancestor = fiber.return; ancestor; ancestor = ancestor.return) path.push(ancestor);
  /** @type {Fiber | null | undefined} */
  let current = path.pop()?.stateNode?.current;
  while (current && path.length) {
    const pathFiber = path.pop();
    current = current.child;
    while (current && current !== pathFiber && current.alternate !== pathFiber) current = current.sibling;
  }
  return current || undefined;
}

/**
 * Returns a function component's hooks, in order.
 * @param {Fiber} fiber
 * @returns {any[]}
 */
export function getHooks(fiber) {
  const hooks = [];
  const hasHooks = isComponent(fiber) && fiber.tag !== FIBER_TAGS.class;
  for (let hook = hasHooks && fiber.memoizedState; hook && hooks.length < 1000; hook = hook.next) hooks.push(hook);
  return hooks;
}

/** Returns the app's root fibers, followed by those in shadow roots, such as Expo's error overlay. */
export function getRenderedRoots() {
  const rootFibers = getRootFibers();
  const shadowRoots = Array.from(
    globals.document?.body?.children || [],
    (/** @type {any} */ child) => child.shadowRoot,
  );
  const isOverlay = (/** @type {any} */ shadowRoot) => Number(shadowRoot.host.id === 'error-overlay');
  for (const shadowRoot of shadowRoots.filter(Boolean).sort((a, b) => isOverlay(a) - isOverlay(b)))
    for (const container of shadowRoot.children) {
      const rootFiber = getFiberOnElement(container, '__reactContainer$')?.stateNode.current;
      if (rootFiber?.child && !rootFibers.includes(rootFiber)) rootFibers.push(rootFiber);
    }
  return rootFibers;
}

/** @param {(fiber: Fiber) => unknown} predicate @param {Fiber[]} startFibers */
export function findFiber(predicate, startFibers) {
  /** @type {Fiber | undefined} */
  let match;
  walkFibers(startFibers, (fiber) => {
    if (predicate(fiber)) match = fiber;
    return match && 'stop';
  });
  return match;
}
