// One touch pointer, from down to up. A scroll view cancels React's touch after a move of more than TOUCH_SLOP.

import { getDrawnRect } from './animated.js';
import { DISCRETE_PRIORITY, dispatchEvent, isNativeScrollBlocked } from './fabric.js';
import { focus } from './fields.js';
import { isField, isText } from './layout.js';
import { findBarEvent } from './native-bars.js';
import { canScroll, dispatchScrollEvent, getScrollAxis, scrollTo } from './scroll.js';
import { findSpanAt } from './text.js';
import { getScrollOffset, getViewByTag, hitTest, ROOT_TAG } from './tree.js';

/** @import { ShadowNode, View } from "./layout.js" */
/** @typedef {{x: number, y: number}} Point */

const TOUCH_SLOP = 8;

/** @type {{view: View, span?: ShadowNode, start: Point, last: Point, hasMoved: boolean, scrollViewTag?: number} | undefined} */
let pointer;

/** @param {Point} point */
export function handleTouchDown(point) {
  const view = hitTest(point.x, point.y);
  const span = view && isText(view.node) ? findSpanAt(view.node, getDrawnRect(view), point.x, point.y) : undefined;
  pointer = view && { view, span, start: point, last: point, hasMoved: false };
  if (pointer) dispatchTouchEvent(pointer, 'topTouchStart', point);
  return view;
}

/** @param {Point} point */
export function handleTouchMove(point) {
  if (!pointer) return;
  const [dx, dy] = [Math.abs(point.x - pointer.start.x), Math.abs(point.y - pointer.start.y)];
  pointer.hasMoved ||= Math.max(dx, dy) > TOUCH_SLOP;
  if (pointer.hasMoved && pointer.scrollViewTag === undefined && !isNativeScrollBlocked()) {
    let view = getViewByTag(pointer.view.node.tag);
    while (view && !(canScroll(view) && getScrollAxis(view) === (dx > dy ? 'x' : 'y'))) view = view.parent;
    if (view) {
      pointer.scrollViewTag = view.node.tag;
      dispatchTouchEvent(pointer, 'topTouchCancel', point);
      dispatchScrollEvent(view, 'topScrollBeginDrag');
    }
  }
  const scrollView = getViewByTag(pointer.scrollViewTag ?? 0);
  if (scrollView) {
    const { x, y } = getScrollOffset(scrollView);
    scrollTo(scrollView, { x: x + pointer.last.x - point.x, y: y + pointer.last.y - point.y });
  } else if (pointer.scrollViewTag === undefined) dispatchTouchEvent(pointer, 'topTouchMove', point);
  pointer.last = point;
}

/** @param {Point} point */
export function handleTouchUp(point) {
  if (!pointer) return;
  const { view, span, scrollViewTag, hasMoved } = pointer;
  pointer = undefined;
  const currentView = getViewByTag(scrollViewTag ?? view.node.tag);
  if (scrollViewTag !== undefined) return currentView && dispatchScrollEvent(currentView, 'topScrollEndDrag');
  dispatchTouchEvent({ view, span }, 'topTouchEnd', point);
  if (!currentView || hasMoved) return;
  const { node } = currentView;
  if (isField(node)) focus(currentView);
  const barEvent = findBarEvent(currentView, point);
  if (barEvent) dispatchEvent(barEvent.node, barEvent.name, barEvent.payload, DISCRETE_PRIORITY);
  if (node.type === 'AndroidSwitch' && node.props.enabled !== false) {
    dispatchEvent(node, 'topChange', { value: !node.props.on }, DISCRETE_PRIORITY);
  }
}

/** @type {(target: {view: View, span?: ShadowNode}, name: string, point: Point) => void} */
function dispatchTouchEvent({ view, span }, name, { x, y }) {
  const node = span ?? view.node;
  const { rect } = view;
  const touch = {
    identifier: 0,
    target: node.tag,
    targetSurface: ROOT_TAG,
    pageX: x,
    pageY: y,
    locationX: x - rect.x,
    locationY: y - rect.y,
    timestamp: performance.now(),
  };
  const touches = name === 'topTouchStart' || name === 'topTouchMove' ? [touch] : [];
  dispatchEvent(node, name, { ...touch, touches, changedTouches: [touch] }, DISCRETE_PRIORITY);
}
