// The native side of refs: measuring and walking the mounted views.
import { getText } from './text.js';
import { getScrollOffset, getViewByTag, ROOT_TAG } from './tree.js';

/** @import { Value } from "../messages.js" */
/** @import { Rect, ShadowNode } from "./layout.js" */

/** @typedef {ShadowNode | number} Reference A node, or the root's tag. */
/** @typedef {(...toArray: number[]) => void} Callback */

const EMPTY_RECT = { x: 0, y: 0, width: 0, height: 0 };

/** @type {Value} */
let rootHandle;

/** @param {Reference} reference */
const getView = (reference) => getViewByTag(typeof reference === 'number' ? reference : reference.tag);

/** @param {Reference} reference */
const getRect = (reference) => getView(reference)?.rect ?? EMPTY_RECT;

/** @param {Rect} rect */
const toArray = ({ x, y, width, height }) => [x, y, width, height];

/** Depending on its version, React Native calls these on Fabric or on the DOM module. */
export const measurements = {
  /** @type {(node: Reference, callback: Callback) => void} */
  measure(node, callback) {
    const view = getView(node);
    const { x, y } = getRect(node);
    callback(...toArray(view?.frame ?? EMPTY_RECT), x, y);
  },
  /** @type {(node: Reference, callback: Callback) => void} */
  measureInWindow: (node, callback) => callback(...toArray(getRect(node))),
  /** @type {(node: Reference, ancestor: Reference, onFailure: Callback, onSuccess: Callback) => void} */
  measureLayout(node, ancestor, onFailure, onSuccess) {
    if (!getView(node) || !getView(ancestor)) return onFailure();
    // measureLayout ignores scroll offsets.
    let [x, y] = [0, 0];
    for (let view = getView(node); view && view !== getView(ancestor); view = view.parent) {
      [x, y] = [x + view.frame.x, y + view.frame.y];
    }
    onSuccess(x, y, getRect(node).width, getRect(node).height);
  },
  /** @param {Reference} node */
  getBoundingClientRect: (node) => toArray(getRect(node)),
};

export const dom = {
  ...measurements,
  /** @type {(tag: number, handle: Value) => {tag: number}} */
  linkRootNode(tag, handle) {
    rootHandle = handle;
    return { tag };
  },
  /** @param {Reference} node */
  isConnected: (node) => getView(node) !== undefined,
  /** @param {Reference} node */
  getTagName: (node) => `RN:${getView(node)?.node.type.replace(/^RCT/, '') ?? ''}`,
  /** @param {Reference} node */
  getParentNode(node) {
    const parent = getView(node)?.parent?.node;
    return parent?.tag === ROOT_TAG ? rootHandle : parent?.handle;
  },
  /** @param {Reference} node */
  getChildNodes: (node) => getView(node)?.node.children.map((child) => child.handle) ?? [],
  /** @param {Reference} node */
  getScrollPosition(node) {
    const view = getView(node);
    return view ? [getScrollOffset(view).x, getScrollOffset(view).y] : [0, 0];
  },
  /** @param {Reference} node */
  getScrollSize(node) {
    const frames = getView(node)?.children.map((child) => child.frame) ?? [];
    const { width, height } = getRect(node);
    return [
      Math.max(width, ...frames.map((frame) => frame.x + frame.width)),
      Math.max(height, ...frames.map((frame) => frame.y + frame.height)),
    ];
  },
  /** @param {Reference} node */
  getInnerSize: (node) => [getRect(node).width, getRect(node).height],
  /** @param {Reference} node */
  getTextContent(node) {
    const view = getView(node);
    return view ? getText(view.node) : '';
  },
};
