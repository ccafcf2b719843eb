import { FIBER_TAGS, getCurrentFiber, isHost } from './fibers.js';
import { getParentHost, getStyleValue, isNonRenderedElement } from './hosts.js';

/**
 * Whether the nearest navigator last committed this screen as its focused one. navigation.isFocused() reads the
 * navigation store, which is ahead of the screen while a transition is pending or suspended.
 * @param {Fiber} provider
 * @param {object} navigation The provider's value.
 */
function isFocusedInCommit(provider, navigation) {
  let navigator = provider.return;
  while (navigator && !(navigator.memoizedProps?.descriptors && navigator.memoizedProps.state?.routes))
    navigator = navigator.return;
  if (!navigator) return false;
  const { descriptors, state: navigationState } = (getCurrentFiber(navigator) || navigator).memoizedProps;
  return descriptors[navigationState.routes[navigationState.index]?.key]?.navigation === navigation;
}

/**
 * Returns whether the fiber's children are mounted but not displayed: an unfocused screen, an unselected tab, suspended
 * or frozen content, display: none, or an element such as <style>.
 * @param {Fiber} fiber
 */
export function hidesChildren(fiber) {
  if (fiber.tag === FIBER_TAGS.offscreen) return fiber.memoizedState !== null;
  try {
    const props = fiber.memoizedProps;
    if (isHost(fiber)) {
      if (isNonRenderedElement(fiber) || (isTabScreen(fiber) && !isTabSelected(fiber))) return true;
      return props.activityState === 0 || getStyleValue(props.style, 'display') === 'none';
    }
    const value = fiber.tag === FIBER_TAGS.provider && props.value;
    const isUnfocused = !!value && typeof value.navigate === 'function' && value.isFocused?.() === false;
    return isUnfocused && !wrapsTabButton(fiber) && !isFocusedInCommit(fiber, value);
  } catch (_error) {
    return false;
  }
}

/**
 * A tab bar renders each button inside the navigation context of that button's screen, which may not be focused.
 * @param {Fiber} provider
 */
function wrapsTabButton(provider) {
  for (let fiber = provider.child; fiber && !isHost(fiber); fiber = fiber.child) {
    const props = fiber.memoizedProps;
    if (props?.screen) return false;
    if (props?.route && props.focused === false && typeof props.onPress === 'function') return true;
  }
  return false;
}

/**
 * Returns whether `host` is RNSBottomTabsScreen, RNSTabsScreen or one of their per-platform successors.
 * @param {Fiber} host
 */
export function isTabScreen(host) {
  return host.type.startsWith('RNS') && host.type.includes('TabsScreen');
}

/**
 * Older versions of react-native-screens mark the selected screen; newer ones pass its key to the tab host.
 * @param {Fiber} tabScreen
 */
export function isTabSelected(tabScreen) {
  const { isFocused, screenKey } = tabScreen.memoizedProps;
  if (typeof isFocused === 'boolean') return isFocused;
  const tabHost = getParentHost(tabScreen);
  const hostProps = tabHost && getCurrentFiber(tabHost)?.memoizedProps;
  const selectedKey = (hostProps?.navStateRequest || hostProps?.navState)?.selectedScreenKey;
  return selectedKey === undefined || selectedKey === screenKey;
}
