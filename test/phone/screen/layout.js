// Computes the layout of a shadow tree with Yoga.
import Yoga, { Align, Display, Edge, FlexDirection, Gutter, Justify, Overflow, PositionType, Wrap } from 'yoga-layout';
import { DISPLAY } from './display.js';
import { layOutBars } from './native-bars.js';
import { breakLines, getText, getTextMetrics } from './text.js';

/** @import { Node } from "yoga-layout" */
/** @import { Value } from "../messages.js" */

/**
 * @typedef {object} ShadowNode One immutable revision of a native view.
 * @property {number} tag
 * @property {string} type
 * @property {Record<string, Value>} props Styles are flattened into these.
 * @property {ShadowNode[]} children
 * @property {Value} [handle] React's fiber.
 *
 * @typedef {{x: number, y: number, width: number, height: number}} Rect
 *
 * @typedef {object} View A shadow node with its position on the screen.
 * @property {ShadowNode} node
 * @property {Rect} frame Within its parent, before scrolling.
 * @property {Rect} rect On the screen.
 * @property {View} [parent]
 * @property {View[]} children
 */

/** @typedef {(node: Node, value: Value) => void} StyleSetter */

/** The intrinsic sizes of native controls. @type {Record<string, {width: number, height: number} | undefined>} */
const CONTROL_SIZES = {
  AndroidTextInput: { width: 120, height: 40 },
  AndroidSwitch: { width: 48, height: 28 },
  AndroidProgressBar: { width: 48, height: 48 },
};

/** @param {string} name */
const toPascalCase = (name) => name.replace(/(?:^|-)(\w)/g, (_, letter) => letter.toUpperCase());

/** Yoga's setter for each style. @type {Map<string, StyleSetter>} */
const STYLES = new Map();

const SIZES = ['width', 'height', 'minWidth', 'minHeight', 'maxWidth', 'maxHeight', 'aspectRatio'];
for (const style of [...SIZES, 'flex', 'flexGrow', 'flexShrink', 'flexBasis']) {
  STYLES.set(style, (node, value) => Reflect.get(node, `set${toPascalCase(style)}`).call(node, value));
}

/** @type {[style: string, setter: string, keywords: object][]} */
const KEYWORD_STYLES = [
  ['flexDirection', 'setFlexDirection', FlexDirection],
  ['flexWrap', 'setFlexWrap', { ...Wrap, Nowrap: Wrap.NoWrap }],
  ['justifyContent', 'setJustifyContent', Justify],
  ['alignItems', 'setAlignItems', Align],
  ['alignSelf', 'setAlignSelf', Align],
  ['alignContent', 'setAlignContent', Align],
  ['display', 'setDisplay', Display],
  ['overflow', 'setOverflow', Overflow],
  ['position', 'setPositionType', PositionType],
];
for (const [style, setter, keywords] of KEYWORD_STYLES) {
  STYLES.set(style, (node, value) => Reflect.get(node, setter).call(node, Reflect.get(keywords, toPascalCase(value))));
}

for (const side of ['', 'Top', 'Right', 'Bottom', 'Left', 'Start', 'End', 'Horizontal', 'Vertical']) {
  const edge = Reflect.get(Edge, side || 'All');
  STYLES.set(`margin${side}`, (node, value) => node.setMargin(edge, value));
  STYLES.set(`padding${side}`, (node, value) => node.setPadding(edge, value));
  STYLES.set(`border${side}Width`, (node, value) => node.setBorder(edge, value));
}
for (const side of ['top', 'right', 'bottom', 'left', 'start', 'end']) {
  STYLES.set(side, (node, value) => node.setPosition(Reflect.get(Edge, toPascalCase(side)), value));
}
for (const [style, gutter] of Object.entries({ gap: Gutter.All, rowGap: Gutter.Row, columnGap: Gutter.Column })) {
  STYLES.set(style, (node, value) => node.setGap(gutter, value));
}

/** @param {ShadowNode} node */
export function isText(node) {
  return node.type === 'RCTText' || node.type === 'RCTSelectableText';
}

/** @param {ShadowNode} node */
export const isField = (node) => node.type === 'AndroidTextInput';

/** @param {ShadowNode} node */
export const isModal = (node) => /^(RCT)?ModalHostView$/.test(node.type);

/**
 * @param {ShadowNode} root
 * @returns {View}
 */
export function computeLayout(root) {
  const yogaRoot = toYoga(root);
  yogaRoot.calculateLayout(undefined, undefined);
  const view = toView(root, yogaRoot, undefined);
  yogaRoot.freeRecursive();
  return view;
}

/**
 * @param {ShadowNode} shadowNode
 * @returns {Node}
 */
function toYoga(shadowNode) {
  const node = Yoga.Node.create();
  for (const [name, value] of Object.entries(shadowNode.props)) {
    if (value !== null && value !== undefined) STYLES.get(name)?.(node, value);
  }
  if (isModal(shadowNode)) {
    node.setWidth(DISPLAY.width);
    node.setHeight(DISPLAY.height);
  }
  const size = CONTROL_SIZES[shadowNode.type];
  if (isText(shadowNode)) node.setMeasureFunc((availableWidth) => measureText(shadowNode, availableWidth));
  else if (size) node.setMeasureFunc(() => size);
  else for (const [index, child] of shadowNode.children.entries()) node.insertChild(toYoga(child), index);
  layOutBars(shadowNode, node);
  return node;
}

/**
 * @param {ShadowNode} node
 * @param {number} availableWidth The available width, or NaN when there is no limit.
 */
function measureText(node, availableWidth) {
  const text = getText(node);
  const { advance, lineHeight } = getTextMetrics(node);
  const lines = breakLines(text, availableWidth, advance);
  const unwrappedWidth = Math.max(...text.split('\n').map((line) => line.length)) * advance;
  const width = availableWidth > 0 ? Math.min(unwrappedWidth, availableWidth) : unwrappedWidth;
  return { width, height: Math.max(1, lines.length) * lineHeight };
}

/**
 * @param {ShadowNode} node
 * @param {Node} yoga
 * @param {View | undefined} parent
 */
function toView(node, yoga, parent) {
  const { left, top, width, height } = yoga.getComputedLayout();
  const frame = { x: left, y: top, width, height };
  /** @type {View} */
  const view = { node, frame, rect: frame, parent, children: [] };
  if (yoga.getChildCount() > 0)
    view.children = node.children.map((child, index) => toView(child, yoga.getChild(index), view));
  return view;
}
