// Queries about the screen that do not measure React's views.

import { globals, now, state } from '../core/state.js';
import { getRenderedRoots, walkFibers } from '../react/fibers.js';
import { hasRendered } from '../react/first-render.js';
import { hidesChildren } from '../react/visibility.js';
import { collectViews, describeCaughtError } from './views.js';

/**
 * Returns the error of the first boundary that displays a fallback, and whether fallbacks have replaced the whole
 * screen.
 */
export function getFallbackState() {
  /** @type {Set<Fiber>} */
  const fibersOutsideFallbacks = new Set();
  let failure = '';
  let isRouteReplaced = false;
  walkFibers(getRenderedRoots(), (fiber) => {
    if (hidesChildren(fiber)) return 'skip';
    const caughtError = describeCaughtError(fiber);
    if (!caughtError) {
      fibersOutsideFallbacks.add(fiber);
      return undefined;
    }
    failure = failure || caughtError;
    // Expo Router's boundary takes its fallback in the prop `catch`, and replaces a whole route.
    isRouteReplaced = isRouteReplaced || !!fiber.memoizedProps?.catch;
    return 'skip';
  });
  const hasContentOutside = collectViews().views.some(
    ({ fiber, element }) =>
      fiber && fibersOutsideFallbacks.has(fiber) && element && !element.isLogBox && (element.text || element.isControl),
  );
  return { failure, isScreenReplaced: isRouteReplaced || !hasContentOutside };
}

/**
 * Returns the DOM nodes that a CSS selector matches and that are drawn inside the viewport.
 * @param {string} selector
 */
export function queryCSS(selector) {
  const { document, innerWidth, innerHeight } = globals;
  let nodes;
  try {
    nodes = Array.from(document.querySelectorAll(selector));
  } catch {
    return { isInvalid: true };
  }
  const matches = [];
  for (const node of nodes) {
    const { x, y, width, height, right, bottom } = node.getBoundingClientRect();
    const [left, top] = [Math.max(x, 0), Math.max(y, 0)];
    const visibleRect = {
      x: left,
      y: top,
      width: Math.min(right, innerWidth) - left,
      height: Math.min(bottom, innerHeight) - top,
    };
    if (visibleRect.width <= 0 || visibleRect.height <= 0) continue;
    if (!node.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    const hitNode = document.elementFromPoint(left + visibleRect.width / 2, top + visibleRect.height / 2);
    const isCovered = !node.contains(hitNode) && !hitNode?.contains(node);
    matches.push({ rect: { x, y, width, height }, visibleRect, text: node.textContent || '', isCovered });
  }
  return { matches };
}

/** Returns the app's rendering progress without measuring any view. */
export function getRenderState() {
  const { views, summary } = collectViews();
  const hasComponents = hasRendered();
  return {
    hasViews: hasComponents && views.length > 0,
    hasContent: hasComponents && views.some((view) => view.element && !view.element.isLogBox),
    ageMs: now() - state.installedAt,
    failure: summary.failure || '',
  };
}
