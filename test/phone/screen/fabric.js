// `nativeFabricUIManager`: the renderer that React commits to, and that sends it events.
import { isDeepStrictEqual } from 'node:util';
import { runTask } from '../native/tasks.js';
import { drawFrame } from '../vitals.js';
import { dispatchCommand } from './commands.js';
import { getSafeArea } from './display.js';
import { measurements } from './dom.js';
import { dropUnmountedFields, focus, setText } from './fields.js';
import { isField, isModal } from './layout.js';
import { getViewByTag, hitTest, mountTree, ROOT_TAG, setNativeProps } from './tree.js';

/** @import { Value } from "../messages.js" */
/** @import { ShadowNode } from "./layout.js" */

/** @typedef {Record<string, Value>} Props */
/** @typedef {(handle: Value, name: string, event: object) => void} EventHandler */

const DEFAULT_PRIORITY = 0;
export const DISCRETE_PRIORITY = 1;

/** @type {EventHandler | undefined} */
let reactEventHandler;
let currentPriority = DEFAULT_PRIORITY;
let isNativeResponderBlocked = false;

/**
 * @param {ShadowNode} node
 * @param {string} name
 * @param {object} event
 */
export function dispatchEvent(node, name, event, priority = DEFAULT_PRIORITY) {
  currentPriority = priority;
  runTask(() => reactEventHandler?.(node.handle, name, { ...event, target: node.tag }));
  currentPriority = DEFAULT_PRIORITY;
}

/**
 * @param {number} rootTag
 * @param {ShadowNode[]} children
 */
function completeRoot(rootTag, children) {
  if (rootTag !== ROOT_TAG) return;
  for (const { view, previousView } of drawFrame(() => mountTree(children))) {
    const { node } = view;
    if (node.props.onLayout && !(previousView && isDeepStrictEqual(previousView.frame, view.frame))) {
      setImmediate(dispatchEvent, node, 'topLayout', { layout: view.frame });
    }
    // RNCSafeAreaProvider renders no children until it receives the insets.
    if (node.type === 'RNCSafeAreaProvider' && !previousView)
      setImmediate(dispatchEvent, node, 'topInsetsChange', getSafeArea());
    if (isModal(node) && !previousView) setImmediate(dispatchEvent, node, 'topShow', {});
    if (isField(node) && node !== previousView?.node)
      setText(node, node.props.mostRecentEventCount ?? 0, node.props.text);
    if (isField(node) && node.props.autoFocus && !previousView) setImmediate(focus, view);
  }
  dropUnmountedFields();
}

/** Recomputes the layout after the screen size has changed. */
export const recomputeLayout = () => completeRoot(ROOT_TAG, getViewByTag(ROOT_TAG)?.node.children ?? []);

/** Reports whether the JS responder blocks native scroll views from taking the touch. */
export const isNativeScrollBlocked = () => isNativeResponderBlocked;

/** @type {(node: ShadowNode, children: ShadowNode[], changes?: Props) => ShadowNode} */
const cloneNode = (node, children, changes) => ({
  ...node,
  children,
  props: changes ? { ...node.props, ...changes } : node.props,
});

const noop = () => {};

export const fabric = {
  /** @type {(tag: number, type: string, rootTag: number, props: Props | null, handle: Value) => ShadowNode} */
  createNode: (tag, type, _rootTag, props, handle) => ({ tag, type, props: props ?? {}, children: [], handle }),
  /** @type {(node: ShadowNode, changes: Props) => ShadowNode} */
  cloneNodeWithNewProps: (node, changes) => cloneNode(node, [...node.children], changes),
  /** @type {(node: ShadowNode, children?: ShadowNode[]) => ShadowNode} */
  cloneNodeWithNewChildren: (node, children = []) => cloneNode(node, children),
  /** React passes the children or appends them afterwards. @type {(node: ShadowNode, ...args: Value[]) => ShadowNode} */
  cloneNodeWithNewChildrenAndProps: (node, ...args) => cloneNode(node, args.length > 1 ? args[0] : [], args.at(-1)),
  /** @type {(parent: ShadowNode, child: ShadowNode) => void} */
  appendChild: (parent, child) => void parent.children.push(child),
  createChildSet: () => [],
  /** @type {(set: ShadowNode[], child: ShadowNode) => void} */
  appendChildToSet: (set, child) => void set.push(child),
  completeRoot,

  ...measurements,
  /** @param {number} tag */
  findShadowNodeByTag_DEPRECATED: (tag) => getViewByTag(tag)?.node,
  /** @type {(node: ShadowNode, x: number, y: number, callback: (handle: Value) => void) => void} */
  findNodeAtPoint: (node, x, y, callback) => callback(hitTest(x, y, getViewByTag(node.tag))?.node.handle ?? null),

  /** @param {EventHandler} handler */
  registerEventHandler(handler) {
    reactEventHandler = handler;
  },
  unstable_getCurrentEventPriority: () => currentPriority,
  unstable_DefaultEventPriority: DEFAULT_PRIORITY,
  unstable_DiscreteEventPriority: DISCRETE_PRIORITY,
  unstable_ContinuousEventPriority: 2,
  unstable_IdleEventPriority: 3,

  configureNextLayoutAnimation: noop,
  dispatchCommand,
  sendAccessibilityEvent: noop,
  /** @type {(node: ShadowNode, isResponder: boolean, blockNativeResponder: boolean) => void} */
  setIsJSResponder(_node, isResponder, blockNativeResponder) {
    isNativeResponderBlocked = isResponder && blockNativeResponder;
  },
  setNativeProps,
};
