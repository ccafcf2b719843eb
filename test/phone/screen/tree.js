// The mounted view tree.
import { setTimeout as sleep } from 'node:timers/promises';
import { getDrawnRect, getTranslation } from './animated.js';
import { DISPLAY } from './display.js';
import { computeLayout, isModal, isText } from './layout.js';
import { getTouchableChildren } from './native-bars.js';
import { containsPoint, getText } from './text.js';

/** @import { ShadowNode, View } from "./layout.js" */

export const ROOT_TAG = 11;

const STABLE_INTERVAL_MS = 50;
const MAX_STABILITY_POLLS = 40;

/** The mounted views by tag, in document order. @type {Map<number, View>} */
let views = new Map();
/** The offset of each scroll view, by tag. @type {Map<number, {x: number, y: number}>} */
const scrollOffsets = new Map();

/**
 * Mounts a new tree.
 * @param {ShadowNode[]} children
 * @returns {{view: View, previousView?: View}[]} Each view, with its counterpart in the previous tree.
 */
export function mountTree(children) {
  const previousViews = views;
  views = new Map();
  const { width, height } = DISPLAY;
  indexView(computeLayout({ tag: ROOT_TAG, type: 'RootView', props: { width, height }, children }));
  for (const tag of scrollOffsets.keys()) if (!views.has(tag)) scrollOffsets.delete(tag);
  return [...views].map(([tag, view]) => ({ view, previousView: previousViews.get(tag) }));
}

/**
 * Indexes view and its descendants, and computes their screen rectangles. A modal is a separate window.
 * @param {View} view
 */
function indexView(view) {
  const { node, frame, parent } = view;
  views.set(node.tag, view);
  if (parent && !isModal(node)) {
    const scroll = getScrollOffset(parent);
    const { x, y } = getTranslation(node.props.transform);
    view.rect = { ...frame, x: parent.rect.x + frame.x + x - scroll.x, y: parent.rect.y + frame.y + y - scroll.y };
  } else view.rect = { ...frame, x: 0, y: 0 };
  view.children.forEach(indexView);
}

/** Returns the scroll offset, clamped to the content size. @param {View} view */
export function getScrollOffset({ node, frame, children: [content] }) {
  const requestedOffset = scrollOffsets.get(node.tag);
  if (!requestedOffset || !content) return { x: 0, y: 0 };
  return {
    x: Math.max(0, Math.min(requestedOffset.x, content.frame.width - frame.width)),
    y: Math.max(0, Math.min(requestedOffset.y, content.frame.height - frame.height)),
  };
}

/**
 * Sets the scroll offset, and reports whether it changed.
 * @type {(view: View, offset: {x: number, y: number}) => boolean}
 */
export function setScroll(view, offset) {
  const previousOffset = getScrollOffset(view);
  scrollOffsets.set(view.node.tag, offset);
  const clampedOffset = getScrollOffset(view);
  scrollOffsets.set(view.node.tag, clampedOffset);
  indexView(view);
  return previousOffset.x !== clampedOffset.x || previousOffset.y !== clampedOffset.y;
}

/**
 * Changes a view's props without a commit. The layout is updated at the next commit.
 * @type {(node: ShadowNode, changes: object) => void}
 */
export function setNativeProps(node, changes) {
  const view = views.get(node.tag);
  if (!view) return;
  view.node.props = { ...view.node.props, ...changes };
  indexView(view);
}

export const getAllViews = () => [...views.values()];

/** Returns the modals in back-to-front order. */
export const getModals = () => getAllViews().filter((view) => isModal(view.node));

/** @param {number} tag */
export function getViewByTag(tag) {
  return views.get(tag);
}

/** @param {string} testID */
export function getViewsByTestID(testID) {
  return getAllViews().filter((view) => view.node.props.testID === testID);
}

/**
 * Returns the topmost view that receives touches at a point.
 * @param {number} x
 * @param {number} y
 * @returns {View | undefined}
 */
export function hitTest(x, y, view = getModals().at(-1) ?? views.get(ROOT_TAG)) {
  if (!view) return undefined;
  const { node } = view;
  const { pointerEvents } = node.props;
  if (!containsPoint(getDrawnRect(view), x, y) || pointerEvents === 'none') return undefined;
  for (const child of pointerEvents === 'box-only' ? [] : getTouchableChildren(view, { x, y }).toReversed()) {
    const hit = hitTest(x, y, child);
    if (hit) return hit;
  }
  return pointerEvents === 'box-none' || !node.handle ? undefined : view;
}

/** @returns {object | null} */
export function dumpTree(view = views.get(ROOT_TAG)) {
  if (!view) return null;
  const { node, rect, children } = view;
  const content = isText(node) ? { text: getText(node) } : { children: children.map((child) => dumpTree(child)) };
  return { type: node.type, testID: node.props.testID, rect, ...content };
}

/**
 * Waits until React stops committing, for at most MAX_STABILITY_POLLS intervals because an app can animate
 * indefinitely.
 */
export async function waitUntilStable() {
  for (let pollCount = 0; pollCount < MAX_STABILITY_POLLS; pollCount++) {
    const previousViews = views;
    const startUtilization = performance.eventLoopUtilization();
    await sleep(STABLE_INTERVAL_MS);
    // A long render can span an interval without a commit.
    if (views === previousViews && performance.eventLoopUtilization(startUtilization).utilization < 0.5) return;
  }
}
