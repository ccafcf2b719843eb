// Converts views to shapes for drawing and for accessibility services.

import { getAnimatedStyle, getDrawnRect } from './animated.js';
import { getContent, getFocusedField } from './fields.js';
import { isField, isModal, isText } from './layout.js';
import { drawWithBar, getAttachedChildren } from './native-bars.js';
import { canScroll, getScrollAxis } from './scroll.js';
import { DEFAULT_FONT_SIZE, getText, getTextMetrics, layOutSpans } from './text.js';
import { getModals, getViewByTag, ROOT_TAG } from './tree.js';

/** @import { Shape } from "../messages.js" */
/** @import { View } from "./layout.js" */

const [BLACK, GREY, WHITE, TEAL] = [0xff000000, 0xff8a8a8a, 0xffffffff, 0xff009688];

/** Android class names, by a view's type or role. @type {Record<string, string | undefined>} */
const CLASSES = {
  RCTText: 'widget.TextView',
  RCTSelectableText: 'widget.TextView',
  RCTImageView: 'widget.ImageView',
  ViewManagerAdapter_ExpoImage: 'widget.ImageView',
  RCTScrollView: 'widget.ScrollView',
  AndroidHorizontalScrollView: 'widget.HorizontalScrollView',
  AndroidTextInput: 'widget.EditText',
  AndroidSwitch: 'widget.Switch',
  AndroidProgressBar: 'widget.ProgressBar',
  button: 'widget.Button',
  checkbox: 'widget.CheckBox',
};

/** The app's windows, back to front. @returns {Shape[]} */
export function createScene() {
  const root = getViewByTag(ROOT_TAG);
  return root ? [root, ...getModals()].map(createShape) : [];
}

/** @param {View} view @returns {Shape} */
function createShape(view) {
  const { node } = view;
  const rect = getDrawnRect(view);
  const { props, type } = node;
  const isControl = isField(node) || type === 'AndroidSwitch';
  const visibleChildren = getAttachedChildren(view).filter(
    (child) => !isModal(child.node) && child.node.props.display !== 'none',
  );
  const radius = typeof props.borderRadius === 'number' ? props.borderRadius : 0;
  return {
    rect,
    fill: props.backgroundColor,
    radius,
    border: props.borderWidth ? { width: props.borderWidth, color: props.borderColor ?? BLACK } : undefined,
    opacity: getAnimatedStyle(view).opacity ?? props.opacity,
    clips: getScrollAxis(view) !== undefined || props.overflow === 'hidden' || isField(node),
    text: isText(node) || isField(node) ? createTextShape(view) : undefined,
    access: {
      class: `android.${CLASSES[props.accessibilityRole ?? props.role] ?? CLASSES[type] ?? 'view.ViewGroup'}`,
      'resource-id': props.testID,
      'content-desc': props.accessibilityLabel,
      hint: props.placeholder,
      clickable: isControl || props.focusable === true,
      enabled: !props.accessibilityState?.disabled && props.editable !== false && props.enabled !== false,
      checked: props.on === true || props.accessibilityState?.checked === true,
      selected: props.accessibilityState?.selected === true,
      focused: getFocusedField() === view,
      scrollable: canScroll(view),
      password: props.secureTextEntry === true,
    },
    // A stack shows only its last screen.
    children: [
      ...drawWithBar(view, type === 'RNSScreenStack' ? visibleChildren.slice(-1) : visibleChildren, createShape),
      ...createControlShapes({ ...view, rect }),
    ],
  };
}

/** @param {View} view @returns {Shape['text']} */
function createTextShape({ node }) {
  const { props } = node;
  const size = props.fontSize ?? DEFAULT_FONT_SIZE;
  const isBold = props.fontWeight === 'bold' || Number(props.fontWeight) >= 600;
  const style = { size, isBold, ...getTextMetrics(node), color: props.color ?? BLACK };
  const alignment = { align: props.textAlign, padding: props.paddingHorizontal ?? props.padding };
  if (!isField(node)) return { ...style, ...alignment, value: getText(node) };
  const { text } = getContent(node);
  const value = props.secureTextEntry ? '•'.repeat([...text].length) : text;
  return {
    ...style,
    ...alignment,
    isOneLine: true,
    ...(value ? { value } : { value: props.placeholder ?? '', color: GREY }),
  };
}

/**
 * Android's virtual views for the links in a paragraph. A wrapped link has only its first line, up to the paragraph's edge.
 * @param {View['node']} paragraph
 * @param {View['rect']} rect
 * @returns {Shape[]}
 */
function createLinkShapes(paragraph, rect) {
  return layOutSpans(paragraph, rect)
    .filter(({ node, rects }) => (node.props.role ?? node.props.accessibilityRole) === 'link' && rects.length > 0)
    .map(({ node, rects: [first, second] }) => ({
      rect: second ? { ...first, width: rect.x + rect.width - first.x } : first,
      access: { class: 'android.widget.Button', 'content-desc': getText(node), clickable: true },
    }));
}

/** Returns the shapes that a native control draws itself. @param {View} view @returns {Shape[]} */
function createControlShapes({ node, rect }) {
  const { type, props } = node;
  if (isText(node)) return createLinkShapes(node, rect);
  if (CLASSES[type] === 'widget.ImageView') return [{ rect, fill: GREY }];
  if (type === 'AndroidProgressBar')
    return [{ rect, radius: rect.width, border: { width: 3, color: props.color ?? TEAL } }];
  if (type !== 'AndroidSwitch') return [];
  const size = rect.height - 6;
  const thumb = { x: rect.x + (props.on ? rect.width - size - 3 : 3), y: rect.y + 3, width: size, height: size };
  return [
    { rect, radius: size, fill: props.on ? TEAL : GREY },
    { rect: thumb, radius: size, fill: WHITE },
  ];
}
