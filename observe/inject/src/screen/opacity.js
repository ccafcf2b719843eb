// Classifies a host's opacity as 'zero', 'unknown' (JavaScript cannot read it), or undefined (visible).

import { getStyleValue, isTextField } from '../react/hosts.js';
import { getSourceValues, getWrapperStyles, isAnimatedNode, isAnimating } from './animated.js';

/** @param {unknown} value @returns {Opacity} */
function classifyOpacity(value) {
  return typeof value === 'number' && value <= 0 ? 'zero' : undefined;
}

/** @param {Fiber} host @param {Record<string, any>} css @returns {Opacity} */
export function getPageOpacity(host, css) {
  if (css.opacity !== '0') return undefined;
  // A styled checkbox, picker or file input, and React Native for Web's Image, keep a transparent element over what is drawn.
  const isFormControl = (host.type === 'input' && !isTextField(host)) || host.type === 'select';
  const isImageProxy = host.type === 'img' && !!host.stateNode.previousElementSibling?.style?.backgroundImage;
  return isFormControl || isImageProxy ? undefined : 'zero';
}

/**
 * Returns whether Reanimated sets the opacity of `style` on the UI thread.
 * @param {Record<string, any>} style
 */
function hasReanimatedOpacity(style) {
  if (style.viewDescriptors) return !style.initial?.value || 'opacity' in style.initial.value;
  return !!style.opacity?._isReanimatedSharedValue || !!style.animationName;
}

/**
 * The native driver reports a value to JavaScript when an animation ends, but not while it runs, nor when a scroll or
 * gesture event drives it. An interpolated value that is still at its start may be of that kind.
 * @param {any} node An Animated node.
 */
function isValueCurrent(node) {
  return (
    !node.__isNative ||
    getSourceValues(node).every(
      (value) =>
        !isAnimating(value) &&
        !!value.__onAnimatedValueUpdateReceived &&
        (value === node || value._value !== value._startingValue),
    )
  );
}

/** @param {Fiber} host @returns {Opacity} */
export function getNativeOpacity(host) {
  const props = host.memoizedProps;
  const value = getStyleValue(props.style, 'opacity');
  // Both animation libraries set collapsable to false, so other views need no search.
  if (value === undefined && props.collapsable !== false) return undefined;
  const styles = getWrapperStyles(host);
  if (styles.some(hasReanimatedOpacity)) return 'unknown';
  const node = styles.filter((style) => isAnimatedNode(style.opacity)).pop()?.opacity;
  if (!node) return classifyOpacity(value);
  return isValueCurrent(node) ? classifyOpacity(node.__getValue()) : 'unknown';
}

/**
 * Combines a host's own opacity with the inherited one.
 * @param {Opacity} ownOpacity
 * @param {OpacityGroup | undefined} inheritedGroup
 * @returns {OpacityGroup | undefined}
 */
export function inheritOpacity(ownOpacity, inheritedGroup) {
  return !ownOpacity || inheritedGroup?.opacity === 'zero' ? inheritedGroup : { opacity: ownOpacity, elementCount: 0 };
}
