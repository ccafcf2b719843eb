// Scroll views. They track the touch exactly, and have no momentum.
import { dispatchEvent } from './fabric.js';
import { getScrollOffset, setScroll } from './tree.js';

/** @import { View } from "./layout.js" */

/** The axis on which a view scrolls, if it is a scroll view. @param {View} view */
export function getScrollAxis({ node }) {
  if (node.type === 'RCTScrollView') return 'y';
  if (node.type === 'AndroidHorizontalScrollView') return 'x';
}

/** Reports whether a touch can scroll view. @param {View} view */
export function canScroll(view) {
  const size = getScrollAxis(view) === 'x' ? 'width' : 'height';
  const overflows = (view.children[0]?.rect[size] ?? 0) > view.rect[size];
  return getScrollAxis(view) !== undefined && view.node.props.scrollEnabled !== false && overflows;
}

/** @type {(view: View, name: string) => void} */
export function dispatchScrollEvent(view, name) {
  const getSize = (/** @type {View} */ { rect }) => ({ width: rect.width, height: rect.height });
  dispatchEvent(view.node, name, {
    contentOffset: getScrollOffset(view),
    contentSize: getSize(view.children[0] ?? view),
    layoutMeasurement: getSize(view),
    contentInset: { top: 0, right: 0, bottom: 0, left: 0 },
    velocity: { x: 0, y: 0 },
    responderIgnoreScroll: true,
  });
}

/** @type {(view: View, offset: {x: number, y: number}) => void} */
export function scrollTo(view, offset) {
  if (setScroll(view, offset)) dispatchScrollEvent(view, 'topScroll');
}
