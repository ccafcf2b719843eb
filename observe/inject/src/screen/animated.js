// Reads the styles that Animated and Reanimated resolve before they reach a host.

import { isComponent, isHost } from '../react/fibers.js';

/** @param {any} style @returns {Record<string, any>[]} */
function flattenStyles(style) {
  if (Array.isArray(style)) return style.reduce((styles, item) => styles.concat(flattenStyles(item)), []);
  return style && typeof style === 'object' ? [style] : [];
}

/**
 * The style objects of the components between a host and its parent host, innermost component first.
 * @param {Fiber} host
 */
export function getWrapperStyles(host) {
  const styles = [];
  for (let fiber = host.return; fiber && !isHost(fiber); fiber = fiber.return)
    if (isComponent(fiber)) styles.push(fiber.memoizedProps?.style);
  return flattenStyles(styles);
}

/** @param {any} node */
export function isAnimatedNode(node) {
  return typeof node?.__getValue === 'function';
}

/**
 * The Animated.Values from which a node is computed. Empty for anything that is not an Animated node.
 * @param {any} node
 * @returns {any[]}
 */
export function getSourceValues(node) {
  if (!isAnimatedNode(node)) return [];
  if (typeof node.stopAnimation === 'function') return [node];
  return getSourceValues(node._parent).concat(getSourceValues(node._a), getSourceValues(node._b));
}

/**
 * Returns whether an animation of the Animated.Value `value` is past its delay, with either driver.
 * @param {any} value
 */
export function isAnimating(value) {
  return !!value._animation && !!(value._animation._nativeID || value._animation._animationFrame);
}
