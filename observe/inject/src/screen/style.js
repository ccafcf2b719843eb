import { globals } from '../core/state.js';
import { getStyleValue, isPageElement } from '../react/hosts.js';
import { getNativeOpacity, getPageOpacity } from './opacity.js';

/** @param {Fiber} host @returns {HostStyle} */
export function getHostStyle(host) {
  if (isPageElement(host)) {
    const css = globals.getComputedStyle(host.stateNode);
    const { overflowX, overflowY, position } = css;
    const isPage = host.type === 'body' || host.type === 'html';
    return {
      zIndex: Number(css.zIndex) || 0,
      clipsChildren: !isPage && (overflowX !== 'visible' || overflowY !== 'visible'),
      scrollAxis: /auto|scroll/.test(overflowY) ? 'y' : /auto|scroll/.test(overflowX) ? 'x' : undefined,
      isSolid: position === 'absolute' || position === 'fixed' || css.backgroundColor !== 'rgba(0, 0, 0, 0)',
      // Each element has its own computed pointer-events, whereas inert applies to the whole subtree.
      pointerEvents: host.stateNode.inert ? 'none' : css.pointerEvents === 'none' ? 'box-none' : undefined,
      // A closed select may render its options into a detached fragment.
      isHidden: host.stateNode.isConnected === false || css.display === 'none' || css.visibility === 'hidden',
      opacity: getPageOpacity(host, css),
      isInline: css.display === 'inline',
    };
  }
  const props = host.memoizedProps;
  const isScroller = host.type.endsWith('ScrollView');
  const color = getStyleValue(props.style, 'backgroundColor');
  const zIndex = Number(getStyleValue(props.style, 'zIndex')) || 0;
  return {
    zIndex,
    clipsChildren: isScroller || getStyleValue(props.style, 'overflow') === 'hidden',
    scrollAxis: isScroller ? (props.horizontal ? 'x' : 'y') : undefined,
    // React Native creates no native view for a layout-only host. An animated one can be less transparent than its
    // style.
    isSolid:
      (!!color && color !== 'transparent' && getStyleValue(props.style, 'opacity') !== 0) ||
      (!!(props.onStartShouldSetResponder || props.testID || zIndex) &&
        getStyleValue(props.style, 'position') === 'absolute'),
    pointerEvents: props.pointerEvents || getStyleValue(props.style, 'pointerEvents'),
    opacity: getNativeOpacity(host),
  };
}
