import { RawJSON } from '../core/results.js';
import { now, state, toJSON } from '../core/state.js';
import { getBundledModules } from '../metro/registry.js';
import { describeRoute, findNavigator, isNavigatorActive } from '../navigation/routes.js';
import { trackedNavigator } from '../navigation/tracking.js';
import { getRootFibers, hasPendingRender } from '../react/fibers.js';
import { EMPTY_RECT, intersectRects, measureFibers, unionRects } from '../react/measure.js';
import { getItemPath } from './list-items.js';
import { describeNativeBars } from './native-bars.js';
import { getLineRects } from './text-lines.js';
import { getCurrentViews } from './views.js';

/** @type {MetroModule | null | undefined} */
let appStateModule;

/** Returns AppState.currentState. On iOS, "inactive" is the only indication of a system dialog. */
function getNativeAppState() {
  if (appStateModule === undefined) {
    const isAppStateModule = (/** @type {MetroModule} */ module) =>
      /AppState[\\/]AppState\.js$/.test(module.verboseName || '');
    appStateModule = Array.from(getBundledModules().values()).find(isAppStateModule) || null;
  }
  const moduleExports = appStateModule?.isInitialized && appStateModule.publicModule.exports;
  return (moduleExports?.default || moduleExports)?.currentState || undefined;
}

function getFocusedRoute() {
  try {
    const navigator = isNavigatorActive(trackedNavigator) ? trackedNavigator : findNavigator(getRootFibers(), 1000);
    const route = navigator && describeRoute(navigator);
    return route?.path || route?.name;
  } catch (_error) {
    return undefined;
  }
}

const MAX_SCREEN_LENGTH = 8000000;

/** The part of MAX_SCREEN_LENGTH that fully clipped views cannot use. */
const VISIBLE_RESERVE_LENGTH = 1300000;

const OCCLUDER_LENGTH = 100;

/**
 * Returns the visible areas in which `view` blocks touches.
 * @param {ViewNode} view
 * @param {Rect[]} areas
 */
function describeOccluders(view, areas) {
  return areas.map((area) => ({
    rect: intersectRects(area, view.visibleRect),
    window: view.window,
    z: view.z,
    elementId: view.owner?.element?.id,
    isTransparent: view.opacityGroup?.opacity === 'zero' || undefined,
  }));
}

/**
 * Returns the JSON of the view's element.
 * @param {ViewNode} view
 * @param {Record<string, unknown>} element
 * @param {Rect[] | undefined} lines
 */
function encodeElement(view, element, lines) {
  const { rect, visibleRect } = view;
  const isClipped =
    visibleRect?.x !== rect?.x ||
    visibleRect?.y !== rect?.y ||
    visibleRect?.width !== rect?.width ||
    visibleRect?.height !== rect?.height;
  return toJSON(
    Object.assign(element, {
      rect,
      clippedRect: isClipped ? visibleRect : undefined,
      window: view.window,
      z: view.z,
      lastZ: view.lastZ,
      itemPath: getItemPath(view.item),
      lines,
      isEstimated: !!view.paragraph || undefined,
      opacity: view.opacityGroup?.opacity,
      isAloneInGroup: view.opacityGroup?.elementCount === 1 || undefined,
    }),
  );
}

/**
 * Stores `rects` in `views`, and returns their elements and occluders within MAX_SCREEN_LENGTH.
 * @param {ViewNode[]} views
 * @param {(Rect | undefined)[]} rects
 */
function describeViews(views, rects) {
  /** @type {string[]} */
  const elements = [];
  /** @type {object[]} */
  const occluders = [];
  let remainingLength = MAX_SCREEN_LENGTH;
  let isTruncated = false;
  views.forEach((view, index) => {
    const lines = getLineRects(view);
    const rect = view.paragraph && lines?.length ? lines.reduce(unionRects) : rects[index];
    view.rect = rect || EMPTY_RECT;
    view.visibleRect = intersectRects(view.rect, view.clippingAncestor?.visibleRect);
    const isVisible = view.visibleRect.width * view.visibleRect.height > 0;
    if (remainingLength < (isVisible ? 0 : VISIBLE_RESERVE_LENGTH)) {
      isTruncated = true;
      return;
    }
    if (view.occludes && isVisible) {
      const areas = lines || [view.rect];
      occluders.push(...describeOccluders(view, areas));
      remainingLength -= areas.length * OCCLUDER_LENGTH;
    }
    if (!view.element) return;
    const json = encodeElement(view, view.element, lines);
    remainingLength -= json.length;
    elements.push(json);
  });
  return { elements, occluders, isTruncated };
}

export function readScreen() {
  const { views, layers, summary } = getCurrentViews();
  const windowRoots = layers
    .map((layer) => layer.children[0])
    .map((view) => (view?.element?.isModal ? view.children[0] : view));
  const relevantViews = views.filter(
    (view) => view.element || view.occludes || view.clipsChildren || windowRoots.includes(view),
  );
  const fibers = relevantViews.map((view) => /** @type {Fiber} */ (view.fiber));
  return measureFibers(fibers, (rects) => {
    const { elements, occluders, isTruncated } = describeViews(relevantViews, rects);
    const otherFields = toJSON({
      ...summary,
      isPartial: summary.isPartial || isTruncated,
      runId: state.id,
      ageMs: now() - (state.bundleSeenAt || 0),
      hasUncaughtError: state.hasUncaughtError,
      isRendering: hasPendingRender(),
      route: getFocusedRoute(),
      appState: getNativeAppState(),
      bars: describeNativeBars(views),
      windows: windowRoots.map((view) => view?.rect || EMPTY_RECT),
      occluders,
    });
    return new RawJSON(`{"elements":[${elements.join(',')}],${otherFields.slice(1)}`);
  });
}
