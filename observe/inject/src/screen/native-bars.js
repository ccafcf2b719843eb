// react-native-screens draws tab bars and headers natively. Their items exist in React only as props, without
// rectangles. This module reports the items, and package screen locates them.

import { findModulesByPath } from '../metro/modules.js';
import { getAppOwner, getFiberName } from '../react/components.js';
import { getCurrentFiber } from '../react/fibers.js';
import { formatAttribute, getHosts, getParentHost } from '../react/hosts.js';
import { EMPTY_RECT, measureHostSync } from '../react/measure.js';
import { isTabScreen, isTabSelected } from '../react/visibility.js';
import { getHostId } from './host-ids.js';

/** @param {Fiber} host */
function getChildHosts(host) {
  /** @type {Fiber[]} */
  const hosts = [];
  for (let child = host.child; child; child = child.sibling) hosts.push(...getHosts(child));
  return hosts;
}

/**
 * Returns whether `host` is RNSBottomTabs, RNSTabsHost or one of their per-platform successors.
 * @param {Fiber} host
 */
function isTabHost(host) {
  return host.type === 'RNSBottomTabs' || host.type.startsWith('RNSTabsHost');
}

/**
 * If `view` is a tab host, reserves its last z index for the tab bar: above the screens and below any later view.
 * @param {ViewNode} view
 */
export function reserveTabBarLayer(view) {
  if (view.fiber && isTabHost(view.fiber))
    view.children.push({ children: [], zIndex: Number.MAX_SAFE_INTEGER, window: view.window });
}

/** @param {Fiber} tabHost @returns {NativeBar | undefined} */
function describeTabBar(tabHost) {
  if (tabHost.memoizedProps.tabBarHidden) return undefined;
  const items = getChildHosts(tabHost)
    .filter(isTabScreen)
    .map((screen) => {
      const props = screen.memoizedProps;
      return /** @type {BarItem} */ ({
        kind: 'tab',
        hostID: getHostId(screen),
        text: formatAttribute(props.title),
        label: formatAttribute(props.tabBarItemAccessibilityLabel),
        testID: formatAttribute(props.tabBarItemTestID),
        isSelected: isTabSelected(screen),
        isDisabled: !!props.preventNativeSelection,
      });
    });
  return items.length ? { kind: 'tabs', items } : undefined;
}

/**
 * On Android, the first screen of a stack also has a back button if that stack is directly in a screen that has one.
 * @param {Fiber | undefined} screen An RNSScreen.
 * @returns {boolean}
 */
function hasPreviousScreen(screen) {
  const parent = screen && getParentHost(screen);
  const stack = parent?.type === 'RNSScreenStack' && getCurrentFiber(parent);
  if (!screen || !stack) return false;
  const firstScreen = getChildHosts(stack)[0];
  if (firstScreen !== screen && firstScreen !== screen.alternate) return true;
  let outerScreen = getParentHost(stack);
  while (outerScreen && outerScreen.type !== 'RNSScreen' && !isTabScreen(outerScreen))
    outerScreen = getParentHost(outerScreen);
  return isAndroidRuntime() && hasPreviousScreen(outerScreen);
}

/** @type {boolean | undefined} */
let hasAndroidPlatformModule;

function isAndroidRuntime() {
  if (hasAndroidPlatformModule === undefined)
    hasAndroidPlatformModule = findModulesByPath('Libraries/Utilities/Platform.android.js').length > 0;
  return hasAndroidPlatformModule;
}

/**
 * @param {Fiber} header
 * @param {'left' | 'right'} side
 * @param {any[] | undefined} barButtonItems UIBarButtonItems, which only iOS has.
 * @returns {BarItem[]}
 */
function describeHeaderButtons(header, side, barButtonItems) {
  return (barButtonItems || [])
    .filter((item) => item && item.type !== 'spacing')
    .map((item) => ({
      kind: side,
      hostID: getHostId(header),
      text: formatAttribute(item.title),
      label: formatAttribute(item.accessibilityLabel || (!item.title && (item.sfSymbolName || item.xcassetName))),
      testID: formatAttribute(item.testID),
      isSelected: !!item.selected,
      isDisabled: !!item.disabled,
    }));
}

/**
 * Returns the header's native items. Buttons that React renders in the header are ordinary elements.
 * @param {Fiber} header
 * @returns {NativeBar | undefined}
 */
function describeHeader(header) {
  const props = header.memoizedProps;
  if (props.hidden) return undefined;
  const leftItems = describeHeaderButtons(header, 'left', props.headerLeftBarButtonItems);
  const items = leftItems.concat(describeHeaderButtons(header, 'right', props.headerRightBarButtonItems));
  const hasLeftView = leftItems.length > 0 || getChildHosts(header).some((view) => view.memoizedProps.type === 'left');
  const isBackHidden = props.hideBackButton || (hasLeftView && !props.backButtonInCustomView);
  if (!isBackHidden && hasPreviousScreen(getParentHost(header)))
    items.unshift({ kind: 'back', hostID: getHostId(header), text: 'Back' });
  return { kind: 'header', items, isTranslucent: !!props.translucent };
}

/** @param {ViewNode[]} views Numbered in paint order. */
export function describeNativeBars(views) {
  /** @type {object[]} */
  const bars = [];
  views.forEach((view) => {
    const host = /** @type {Fiber} */ (view.fiber);
    const isHeader = host.type === 'RNSScreenStackHeaderConfig';
    const bar = isHeader ? describeHeader(host) : isTabHost(host) && describeTabBar(host);
    if (!bar) return;
    // The old architecture measures asynchronously, which leaves the rectangle empty.
    const rect = measureHostSync(host) || EMPTY_RECT;
    const owner = getAppOwner(host);
    bars.push({
      ...bar,
      rect,
      window: view.window,
      z: isHeader ? view.z : view.lastZ,
      component: owner && getFiberName(owner),
    });
  });
  return bars;
}
