// Records the position of a pressed control in its enclosing lists, so that a flow can scroll to it.

import { state } from '../core/state.js';
import { findModulesByPath } from '../metro/modules.js';
import { FIBER_TAGS, getCurrentFiber, isHost, walkFibers } from '../react/fibers.js';
import { getAttributes, getText, isModalHost } from '../react/hosts.js';
import { intersectRects, measureHostSync } from '../react/measure.js';
import { hidesChildren } from '../react/visibility.js';
import { isControl } from '../screen/controls.js';
import { getHostId } from '../screen/host-ids.js';
import { getHostStyle } from '../screen/style.js';
import { getCurrentViews } from '../screen/views.js';

/** @type {NonNullable<State['listPositions']>} */
const listPositions = state.listPositions || new WeakMap();
state.listPositions = listPositions;

/**
 * Returns whether the fiber's content stays in place when an ancestor list scrolls.
 * @param {Fiber} fiber
 */
function isSeparateWindow(fiber) {
  return isModalHost(fiber) || fiber.tag === FIBER_TAGS.portal;
}

/** @param {Fiber} list A host that scrolls. */
function isInverted(list) {
  for (let ancestor = list.return; ancestor && !isHost(ancestor); ancestor = ancestor.return)
    if (ancestor.memoizedProps?.inverted) return true;
  return false;
}

/**
 * Stores the position of `host` in the list's content, and returns the direction from the previously stored position.
 * It compares positions rather than scroll offsets, because a replay leaves the list at a different offset than the
 * user did.
 * @param {Fiber} list
 * @param {'x' | 'y'} axis
 * @param {Fiber} content
 * @param {Fiber} host
 */
function updateListPosition(list, axis, content, host) {
  const directions = axis === 'x' ? ['left', 'right'] : ['up', 'down'];
  const isFlipped = isInverted(list);
  const [listRect, contentRect, rect] = [list, content, host].map(measureHostSync);
  if (!listRect || !contentRect || !rect) return directions[Number(!isFlipped)]; // Paper measures asynchronously
  const dimension = axis === 'x' ? 'width' : 'height';
  const getStart = (/** @type {Rect} */ bounds) => (isFlipped ? -bounds[axis] - bounds[dimension] : bounds[axis]);
  const instance = list.stateNode.canonical || list.stateNode;
  const previousPosition = listPositions.get(instance);
  if (previousPosition === undefined && getStart(listRect) - getStart(contentRect) < 2) return undefined;
  const position = getStart(rect) + rect[dimension] / 2 - getStart(contentRect);
  listPositions.set(instance, position);
  const distance = position - (previousPosition || 0);
  return Math.abs(distance) < 2 ? undefined : directions[Number(distance > 0 !== isFlipped)];
}

/**
 * Returns the scrolls that may be needed to reach `control`, outermost list first.
 * @param {Fiber} control
 */
function getScrollsTo(control) {
  /**
   * testID is that of the inner list that the scroll reveals, if any.
   * @type {{way: string, testID?: string}[]}
   */
  const scrolls = [];
  let target = control;
  let content = control;
  for (let ancestor = control.return; ancestor && !isSeparateWindow(ancestor); ancestor = ancestor.return) {
    if (!isHost(ancestor)) continue;
    const axis = getHostStyle(ancestor).scrollAxis;
    if (axis) {
      const direction = updateListPosition(ancestor, axis, content, target);
      if (direction)
        scrolls.unshift({ way: direction, testID: target === control ? undefined : getAttributes(target).testID });
      target = ancestor;
    }
    content = ancestor;
  }
  return scrolls.length ? scrolls : undefined;
}

/** Stores the current position of every list, after a scroll that the flow records as a separate step. */
export function resetScrollBaselines() {
  for (const { fiber, element, children } of getCurrentViews().views) {
    const content = children[children.length - 1]?.fiber;
    if (fiber && content && element?.axis) updateListPosition(fiber, element.axis, content, fiber);
  }
}

/**
 * List items often have the same testID or text. Returns the number of visible controls that match `control`, and its
 * index among them.
 * @param {Fiber} control
 */
function locateAmongMatches(control) {
  let list = control.return;
  let item = control.key === null ? undefined : control;
  for (; list && !isSeparateWindow(list) && !(isHost(list) && getHostStyle(list).scrollAxis); list = list.return)
    if (!item && list.key !== null) item = list;
  if (list && isSeparateWindow(list)) list = null;
  const searchRoot = list || item?.return;
  const currentItem = item && !list && getCurrentFiber(item); // it can be a whole screen with overlapping layers
  const getControlName = (/** @type {Fiber} */ host) => {
    const { testID, label } = getAttributes(host);
    return testID ? `#${testID}` : label || getText(host);
  };
  const name = getControlName(control);
  /** @type {Fiber[]} */
  const matches = [control];
  walkFibers(searchRoot ? [getCurrentFiber(searchRoot) || searchRoot] : [], (fiber) => {
    if (fiber === currentItem || fiber === control || hidesChildren(fiber)) return 'skip';
    if (fiber.type === control.type && isControl(fiber) && getControlName(fiber) === name) matches.push(fiber);
  });
  if (matches.length < 2) return undefined;
  const listRect = list ? measureHostSync(list) : undefined;
  const controlRect = measureHostSync(control);
  const visibleRects = matches.flatMap((host) => {
    const rect = measureHostSync(host);
    const visiblePart = rect && intersectRects(rect, listRect);
    return rect && visiblePart?.width && visiblePart.height ? [rect] : [];
  });
  return {
    alike: visibleRects.length,
    index: visibleRects.filter((rect) => controlRect && (rect.y - controlRect.y || rect.x - controlRect.x) < 0).length,
  };
}

/** @type {MetroModule | undefined} */
let keyboardModule;

export function findKeyboardModule() {
  keyboardModule = findModulesByPath('Libraries/Components/Keyboard/Keyboard')[0]?.[1];
}

/**
 * Returns the preconditions for touching `control` in a flow: its index among matches, scrolls, and the keyboard's
 * state.
 * @param {Fiber} control
 */
export function describePreconditions(control) {
  state.lastControlId = getHostId(control);
  const keyboard = keyboardModule?.isInitialized && keyboardModule.publicModule.exports;
  return {
    ...locateAmongMatches(control),
    scrolls: getScrollsTo(control),
    keyboard: (keyboard?.default || keyboard)?.isVisible?.() || undefined,
  };
}
