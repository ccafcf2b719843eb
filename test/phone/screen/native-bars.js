// The native views that react-native-screens adds on Android: a tab host's bottom bar and a stack screen's toolbar.
import { Align, Edge, Justify } from 'yoga-layout';
import { STATUS_BAR_HEIGHT } from './display.js';

/** @import { Node } from "yoga-layout" */
/** @import { Shape } from "../messages.js" */
/** @import { Rect, ShadowNode, View } from "./layout.js" */

/**
 * @typedef {{node: ShadowNode, name: string, payload: object}} BarEvent
 * @typedef {{shape: Shape, event?: BarEvent}} BarItem
 * @typedef {{rect: Rect, fill: number, items: BarItem[]}} Bar
 */

// The bar dimensions of Material Design.
const TAB_BAR_HEIGHT = 80;
const MAX_TAB_WIDTH = 168;
const TOOLBAR_HEIGHT = 56;
const HEADER_HEIGHT = STATUS_BAR_HEIGHT + TOOLBAR_HEIGHT;

const [BLACK, WHITE, SURFACE, INDICATOR] = [0xff000000, 0xffffffff, 0xfff3edf7, 0xffd0c4e8];

/** @param {ShadowNode} node */
const isTabHost = (node) => /^RNS(BottomTabs|TabsHost(Android)?)$/.test(node.type);

/** @param {ShadowNode} node */
const isHeaderConfig = (node) => node.type === 'RNSScreenStackHeaderConfig';

/** @param {ShadowNode} screen */
const findVisibleHeader = (screen) => screen.children.find((child) => isHeaderConfig(child) && !child.props.hidden);

/** @type {(host: ShadowNode, screen: ShadowNode) => boolean} */
const isSelected = (host, { props }) =>
  props.isFocused ?? host.props.navStateRequest?.selectedScreenKey === props.screenKey;

/** @type {(rect: Rect, point: {x: number, y: number}) => boolean} */
const contains = (rect, { x, y }) => x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;

/**
 * Reserves space for the bars. Call it after the Yoga node's children are inserted.
 * @param {ShadowNode} shadowNode
 * @param {Node} yoga
 */
export function layOutBars(shadowNode, yoga) {
  if (isTabHost(shadowNode) && !shadowNode.props.tabBarHidden) {
    for (const [index, { children }] of shadowNode.children.entries()) {
      if (children[0]?.type === 'RNSSafeAreaView' && children[0].props.edges?.bottom)
        yoga.getChild(index).getChild(0).setMargin(Edge.Bottom, TAB_BAR_HEIGHT);
    }
  }
  const header = shadowNode.type === 'RNSScreen' && findVisibleHeader(shadowNode);
  if (!header) return;
  const contentOffset = header.props.translucent ? 0 : HEADER_HEIGHT;
  const headerYoga = yoga.getChild(shadowNode.children.indexOf(header));
  yoga.setBorder(Edge.Top, contentOffset);
  headerYoga.setPosition(Edge.Top, -contentOffset);
  if (header.children.length === 0) return; // as on Android, the height is that of the subviews
  headerYoga.setHeight(HEADER_HEIGHT);
  headerYoga.setPadding(Edge.Top, STATUS_BAR_HEIGHT);
  headerYoga.setPadding(Edge.Horizontal, 16);
  headerYoga.setAlignItems(Align.Center);
  if (header.children.every((subview) => subview.props.type === 'right')) headerYoga.setJustifyContent(Justify.FlexEnd);
}

/** @type {(value: string, size: number, align?: string) => Shape['text']} */
const createLabel = (value, size, align) => ({ value, size, lineHeight: 24, color: BLACK, align, isOneLine: true });

/** @type {(host: ShadowNode, screen: ShadowNode) => BarEvent} */
function createTabEvent(host, screen) {
  const { tabKey, screenKey, preventNativeSelection } = screen.props;
  if (tabKey !== undefined) return { node: host, name: 'topNativeFocusChange', payload: { tabKey } };
  const { selectedScreenKey, baseProvenance: provenance } = host.props.navStateRequest;
  if (preventNativeSelection) {
    const payload = { selectedScreenKey, provenance, preventedScreenKey: screenKey };
    return { node: host, name: 'topTabSelectionPrevented', payload };
  }
  const selection = { selectedScreenKey: screenKey, provenance: provenance + 1, isRepeated: isSelected(host, screen) };
  const payload = { ...selection, hasTriggeredSpecialEffect: false, actionOrigin: 'user' };
  return { node: host, name: 'topTabSelected', payload };
}

/** @param {View} host @returns {Bar} */
function createTabBar({ node, rect: hostRect }) {
  const rect = { ...hostRect, y: hostRect.y + hostRect.height - TAB_BAR_HEIGHT, height: TAB_BAR_HEIGHT };
  const width = Math.min(MAX_TAB_WIDTH, rect.width / node.children.length);
  const left = rect.x + (rect.width - width * node.children.length) / 2;
  const items = node.children.map((screen, index) => {
    const { title = '', tabBarItemAccessibilityLabel } = screen.props;
    const x = left + index * width;
    const selected = isSelected(node, screen);
    const indicator = { x: x + width / 2 - 32, y: rect.y + 12, width: 64, height: 32 };
    const label = { rect: { x, y: rect.y + 48, width, height: 24 }, text: createLabel(title, 12, 'center') };
    const shape = {
      rect: { ...rect, x, width },
      // Material makes the selected item not clickable for accessibility services.
      access: {
        class: 'android.widget.FrameLayout',
        'content-desc': tabBarItemAccessibilityLabel ?? title,
        clickable: !selected,
        selected,
      },
      children: [
        { rect: indicator, radius: 16, fill: selected ? INDICATOR : undefined },
        { ...label, access: { class: 'android.widget.TextView', selected } },
      ],
    };
    return { shape, event: createTabEvent(node, screen) };
  });
  return { rect, fill: SURFACE, items };
}

/**
 * Returns the screen that the back button dismisses: screen itself or, for the first screen of a stack, the screen
 * that contains the stack.
 * @param {View | undefined} screen @returns {ShadowNode | undefined}
 */
function findScreenToDismiss(screen) {
  const stack = screen?.parent;
  if (!screen || stack?.node.type !== 'RNSScreenStack') return undefined;
  if (stack.children[0] !== screen) return screen.node;
  let ancestor = stack.parent;
  while (ancestor && ancestor.node.type !== 'RNSScreen' && !isTabHost(ancestor.node)) ancestor = ancestor.parent;
  return findScreenToDismiss(ancestor);
}

/** @param {View} screen @param {ShadowNode} header @returns {Bar} */
function createToolbar(screen, { props, children }) {
  const rect = { ...screen.rect, height: HEADER_HEIGHT };
  const hasLeftView = children.some((subview) => subview.props.type === 'left');
  const isBackHidden = props.hideBackButton || (hasLeftView && !props.backButtonInCustomView);
  const screenToDismiss = isBackHidden ? undefined : findScreenToDismiss(screen);
  const row = { x: rect.x, y: rect.y + STATUS_BAR_HEIGHT, width: TOOLBAR_HEIGHT, height: TOOLBAR_HEIGHT };
  const titleRect = { x: rect.x + (screenToDismiss ? 72 : 16), y: row.y + 16, width: rect.width / 2, height: 24 };
  /** @type {BarItem[]} */
  const items = [];
  if (screenToDismiss) {
    const access = { class: 'android.widget.ImageButton', 'content-desc': 'Navigate up', clickable: true };
    const arrow = { rect: { ...row, y: titleRect.y, height: 24 }, text: createLabel('<', 20, 'center') };
    const name = screenToDismiss.props.nativeBackButtonDismissalEnabled ? 'topDismissed' : 'topHeaderBackButtonClicked';
    const event = { node: screenToDismiss, name, payload: { dismissCount: 1 } };
    items.push({ shape: { rect: row, access, children: [arrow] }, event });
  }
  if (props.title && !hasLeftView) {
    const access = { class: 'android.widget.TextView' };
    items.push({ shape: { rect: titleRect, text: createLabel(props.title, 20), access } });
  }
  return { rect, fill: props.backgroundColor ?? WHITE, items };
}

/** @param {View} view @returns {Bar | undefined} */
function getBar(view) {
  if (isTabHost(view.node)) return view.node.props.tabBarHidden ? undefined : createTabBar(view);
  const header = view.node.type === 'RNSScreen' && findVisibleHeader(view.node);
  return header ? createToolbar(view, header) : undefined;
}

/** @param {View} view Its children, without the tabs that are not selected and the subviews of a hidden header. */
export function getAttachedChildren({ node, children }) {
  if (isTabHost(node)) return children.filter((screen) => isSelected(node, screen.node));
  return isHeaderConfig(node) && node.props.hidden ? [] : children;
}

/**
 * Returns the children that can receive a touch at point. On a bar, those are only the header's subviews.
 * @param {View} view
 * @param {{x: number, y: number}} point
 */
export function getTouchableChildren(view, point) {
  const bar = getBar(view);
  if (bar && contains(bar.rect, point)) return view.children.filter((child) => isHeaderConfig(child.node));
  return getAttachedChildren(view);
}

/** @type {(view: View, point: {x: number, y: number}) => BarEvent | undefined} */
export const findBarEvent = (view, point) =>
  getBar(view)?.items.find((item) => contains(item.shape.rect, point))?.event;

/**
 * Draws the children with the view's bar, which is above all of them except a header's subviews.
 * @param {View} view
 * @param {View[]} children
 * @param {(child: View) => Shape} drawChild
 * @returns {Shape[]}
 */
export function drawWithBar(view, children, drawChild) {
  const bar = getBar(view);
  if (!bar) return children.map(drawChild);
  const access = { class: 'android.view.ViewGroup' };
  return [
    ...children.filter((child) => !isHeaderConfig(child.node)).map(drawChild),
    { rect: bar.rect, fill: bar.fill, access, children: bar.items.map((item) => item.shape) },
    ...children.filter((child) => isHeaderConfig(child.node)).map(drawChild),
  ];
}
