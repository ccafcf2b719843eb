// Collects the screen's views in one traversal: its elements, and the views that can occlude them.

import { setUntrackedTimeout } from '../core/scheduling.js';
import { isError } from '../core/serialize.js';
import { globals, now } from '../core/state.js';
import { truncateText } from '../core/values.js';
import { addCommitListener, canObserveCommits } from '../react/commits.js';
import { getFiberName } from '../react/components.js';
import { FIBER_TAGS, getFiberOnElement, getRenderedRoots, isComponent, isHost, walkFibers } from '../react/fibers.js';
import { isModalHost, isPageElement, isText, isTextField } from '../react/hosts.js';
import { isLogBox, isLogBoxInspector } from '../react/logbox.js';
import { hidesChildren } from '../react/visibility.js';
import { findEnclosingControl } from './controls.js';
import { describeField, describeHost } from './elements.js';
import { addItemText, enterItem, nameItems } from './list-items.js';
import { reserveTabBarLayer } from './native-bars.js';
import { inheritOpacity } from './opacity.js';
import { getHostStyle } from './style.js';
import { isNativeSpan } from './text-lines.js';

/**
 * If `fiber` is an error boundary that displays its fallback, returns a description of the error.
 * @param {Fiber} fiber
 */
export function describeCaughtError(fiber) {
  const boundaryState = fiber.memoizedState;
  if (fiber.tag !== FIBER_TAGS.class || !fiber.type.getDerivedStateFromError || !boundaryState) return undefined;
  const error = Object.values(boundaryState).find(isError);
  return error || boundaryState.hasError === true
    ? `${getFiberName(fiber)} caught ${truncateText(error?.message || 'an error', 200)}`
    : undefined;
}

/**
 * Returns whether the portal's content is displayed inside a control, and so is not part of its React parent.
 * @param {Fiber} portal
 */
function isPortalIntoControl(portal) {
  return (
    !!globals.document && !!findEnclosingControl(getFiberOnElement(portal.stateNode.containerInfo, '__reactFiber$'))
  );
}

export function collectViews() {
  /**
   * In preorder.
   * @type {ViewNode[]}
   */
  const views = [];
  /** @type {ViewNode[]} Back to front. */
  const layers = [];
  /** @type {{title?: string, failure?: string, isPartial?: boolean, sheetWindows: number[]}} */
  const summary = { sheetWindows: [] };
  /** @param {ViewNode} [owner] */
  function addLayer(owner) {
    layers.push({ children: [], zIndex: 0, window: layers.length, owner });
    return /** @type {ViewNode} */ (layers[layers.length - 1]);
  }

  /** @param {Fiber} host @param {InheritedContext} context @returns {InheritedContext | undefined} */
  function enterHost(host, context) {
    const hostStyle = getHostStyle(host);
    if (hostStyle.isHidden) return undefined;
    const props = host.memoizedProps;
    if (host.type === 'RNSScreenStackHeaderConfig' && !props.hidden && props.title)
      summary.title = truncateText(String(props.title));
    const element = describeHost(host, hostStyle, context);
    const isModal = isModalHost(host) || (!!props['aria-modal'] && isPageElement(host));
    // On iOS, the content of a navigator's modal screen is measured relative to that screen.
    const isModalScreen = host.type === 'RNSModalScreen';
    const parent = isModal || isModalScreen ? addLayer(context.view.owner) : context.view;
    if (isModal || isModalScreen) summary.sheetWindows.push(parent.window);
    const receivesTouches = !context.isInert && !/none$/.test(hostStyle.pointerEvents || '');
    const isNativeWindow = (isModal || isModalScreen) && !isPageElement(host);
    const opacityGroup = inheritOpacity(hostStyle.opacity, isNativeWindow ? undefined : context.opacityGroup);
    /** @type {ViewNode} */
    const view = {
      fiber: host,
      children: [],
      zIndex: hostStyle.zIndex,
      window: parent.window,
      clippingAncestor: parent.clipsChildren ? parent : parent.clippingAncestor,
      owner: parent.owner,
      clipsChildren: hostStyle.clipsChildren && !isModal,
      occludes: receivesTouches && !isModal && (hostStyle.isSolid || !!element?.isControl || !!hostStyle.scrollAxis),
      item: context.item,
      opacityGroup,
      isInline: hostStyle.isInline,
      paragraph: isNativeSpan(host) ? context.paragraph : undefined,
    };
    parent.children.push(view);
    views.push(view);
    reserveTabBarLayer(view);
    if (element) {
      view.element = Object.assign(element, { parentId: parent.owner?.element?.id, isModal: isModal || undefined });
      view.owner = view;
      if (opacityGroup) opacityGroup.elementCount++;
      if (context.item && element.text) addItemText(context.item, element.text);
    }
    const isInText = context.isInText || isText(host);
    if (isTextField(host)) return undefined;
    return {
      view,
      isInText,
      opacityGroup,
      paragraph: isText(host) && !isPageElement(host) ? view : view.paragraph,
      item: context.item,
      isInLogBox: context.isInLogBox,
      isInScroller: context.isInScroller || !!hostStyle.scrollAxis,
      isEmptyList: context.isEmptyList && !hostStyle.scrollAxis,
      isInert:
        !isModal && (context.isInert || hostStyle.pointerEvents === 'none' || hostStyle.pointerEvents === 'box-only'),
    };
  }

  /** @param {Fiber} fiber @param {InheritedContext} context @returns {InheritedContext} */
  function enterNonHost(fiber, context) {
    if (fiber.tag === FIBER_TAGS.portal)
      return { view: addLayer(isPortalIntoControl(fiber) ? undefined : context.view.owner) };
    if (!isComponent(fiber)) return context;
    summary.failure = summary.failure || describeCaughtError(fiber);
    if (context.isInLogBox && isLogBoxInspector(fiber)) summary.failure = 'LogBox fills the screen';
    if (isLogBox(fiber)) return { ...context, isInLogBox: true };
    const props = fiber.memoizedProps;
    return props?.renderItem && Array.isArray(props.data) ? { ...context, isEmptyList: !props.data.length } : context;
  }

  /** @type {(InheritedContext | undefined)[]} */
  const contextsByDepth = [];
  summary.isPartial = !walkFibers(getRenderedRoots(), (fiber, depth) => {
    if (hidesChildren(fiber)) return 'skip';
    const parentContext = depth === 0 ? { view: addLayer() } : /** @type {InheritedContext} */ (contextsByDepth[depth]);
    const context = fiber.key === null ? parentContext : enterItem(fiber, parentContext);
    contextsByDepth[depth + 1] = isHost(fiber) ? enterHost(fiber, context) : enterNonHost(fiber, context);
    return contextsByDepth[depth + 1] ? undefined : 'skip';
  });
  nameItems(views);
  return { views, layers, summary };
}

/**
 * Assigns paint-order indexes, starting at `z`, to `view` and its descendants. Returns the last index.
 * @param {ViewNode} view
 * @param {number} z
 * @returns {number}
 */
function assignPaintOrder(view, z) {
  view.z = z;
  let lastZ = z;
  const isReordered = view.children.some((child) => child.zIndex);
  const children = isReordered
    ? view.children
        .map((child, index) => ({ child, index }))
        .sort((a, b) => a.child.zIndex - b.child.zIndex || a.index - b.index)
        .map((entry) => entry.child)
    : view.children;
  for (const child of children) lastZ = assignPaintOrder(child, lastZ + 1);
  view.lastZ = lastZ;
  return lastZ;
}

/** @type {{result: ReturnType<typeof collectViews>, expiresAt: number} | undefined} */
let viewCache;

/**
 * Returns the views with their paint order. The traversal dominates the cost of a read, and waits repeat reads. In a
 * native app only rectangles and focus change without a commit, so a large result is cached briefly.
 */
export function getCurrentViews() {
  const cacheTtlMs = 2000;
  if (viewCache && now() < viewCache.expiresAt) {
    for (const { element, fiber } of viewCache.result.views)
      if (element?.role === 'textbox' && fiber && isTextField(fiber)) Object.assign(element, describeField(fiber));
    return viewCache.result;
  }
  const result = collectViews();
  result.layers.reduce((z, layer) => assignPaintOrder(layer, z + 1), 0);
  if (result.views.length > 500 && canObserveCommits() && !globals.getComputedStyle) {
    viewCache = { result, expiresAt: now() + cacheTtlMs };
    setUntrackedTimeout(() => {
      if (viewCache && now() >= viewCache.expiresAt) viewCache = undefined;
    }, cacheTtlMs + 100);
  }
  return result;
}

/** Invalidates the cached views on each commit. */
export function installViewCache() {
  addCommitListener(() => {
    viewCache = undefined;
  });
}
