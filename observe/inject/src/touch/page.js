// The touch watch in a browser. Events that would go to another element are stopped before the app's listeners run.

import { addListener } from '../core/listeners.js';
import { globals } from '../core/state.js';
import { truncateText } from '../core/values.js';
import { getFiberOnElement } from '../react/fibers.js';
import { isPageElement } from '../react/hosts.js';
import { findEnclosingControl, findPressResponder, isControl } from '../screen/controls.js';
import {
  acceptsReceiver,
  containsHost,
  countTouchStart,
  getActiveTouchWatch,
  isPressGesture,
  recordStrayTouch,
} from './watch.js';

/**
 * Returns the host of `element`, or of its nearest ancestor that React rendered.
 * @param {any} element
 */
function getHostOfElement(element) {
  for (let node = element; node; node = node.parentElement || node.getRootNode?.().host) {
    const host = getFiberOnElement(node, '__reactFiber$');
    if (host) return host;
  }
  return undefined;
}

/** @param {any} element */
function formatElementTag(element) {
  return `<${element.localName}${element.id ? ` id="${truncateText(String(element.id))}"` : ''}>`;
}

/** @param {TouchWatch} watch @returns {{isWatched: boolean, obstacle?: string}} */
export function preparePageWatch(watch) {
  const element = watch.host.stateNode;
  const frontElement = element.getRootNode().elementFromPoint?.(watch.request.x, watch.request.y);
  if (!frontElement) return { isWatched: false };
  // Text and SVG shapes do not fill their rectangle.
  if (frontElement !== element && frontElement.contains(element) && !isControl(watch.host)) watch.isPassThrough = true;
  if (!acceptsReceiver(watch, getHostOfElement(frontElement)))
    return { isWatched: false, obstacle: formatElementTag(frontElement) };
  const responder = watch.control && findPressResponder(watch.control);
  if (responder && !responder._config.onPress) watch.expectsPress = false;
  return { isWatched: !/^(iframe|embed|object)$/.test(frontElement.localName) }; // their events go to another document
}

/**
 * Whether the control handles raw touch events and, without having moved, is no longer the element at the touch's
 * point. A menu's trigger does this: it opens the menu when the touch starts, and the menu blocks the page.
 * @param {TouchWatch} watch
 */
function isBlockedByOwnHandler(watch) {
  if (!watch.control) return false;
  const props = watch.control.memoizedProps;
  if (!(props.onPointerDown || props.onPointerUp || props.onTouchStart || props.onTouchEnd || props.onMouseDown))
    return false;
  const element = watch.control.stateNode;
  const { x, y } = watch.request;
  const rect = element.getBoundingClientRect();
  const containsPoint = rect.left <= x && x <= rect.right && rect.top <= y && y <= rect.bottom;
  return containsPoint && !element.contains(element.getRootNode().elementFromPoint(x, y));
}

/**
 * Returns whether the app handled the touch in a way that prevents the browser's click event.
 * @param {TouchWatch} watch
 */
export function isClickSuppressed(watch) {
  if (!isPageElement(watch.host)) return false;
  if (!watch.host.stateNode.isConnected || watch.touchEvents.some((event) => event.defaultPrevented)) return true;
  return isBlockedByOwnHandler(watch);
}

/**
 * Updates the watch from a mouse event, for which the browser has hit-tested again. Returns whether the event is stray.
 * @param {TouchWatch} watch
 * @param {any} event
 */
function checkMouseEvent(watch, event) {
  const element = event.composedPath()[0];
  const receiver = getHostOfElement(element);
  if (acceptsReceiver(watch, receiver)) {
    if (event.type === 'click') watch.status = 'pressed';
    return false;
  }
  if (watch.expectsPress && !isClickSuppressed(watch)) {
    recordStrayTouch(watch, receiver, formatElementTag(element));
    watch.isIntercepted = true;
    watch.hasStartedOnTarget = true;
    return true;
  }
  const control = findEnclosingControl(receiver);
  return !!control && !containsHost(control, watch.host);
}

/**
 * Updates the watch from an input event, and stops the event if it is stray.
 * @param {any} event
 * @returns {boolean} Whether the event was stopped.
 */
export function filterPageEvent(event) {
  if (!event.isTrusted) return false;
  const startedWatch = event.type === 'pointerdown' && countTouchStart();
  if (startedWatch) {
    const element = event.composedPath()[0];
    const receiver = getHostOfElement(element);
    startedWatch.status = 'touched';
    if (!acceptsReceiver(startedWatch, receiver)) {
      recordStrayTouch(startedWatch, receiver, formatElementTag(element));
      startedWatch.isIntercepted = isPressGesture(startedWatch.request);
    }
  }
  const watch = getActiveTouchWatch();
  if (!watch || watch.status === 'waiting' || watch.status === 'pressed' || !isPressGesture(watch.request))
    return false;
  const isTouchEvent = event.type.startsWith('touch');
  const isMouseEvent = /^(mouse|click)/.test(event.type);
  if (isTouchEvent) watch.touchEvents.push(event);
  const isStray = watch.status === 'stray' ? watch.isIntercepted : isMouseEvent && checkMouseEvent(watch, event);
  if (!isStray) return false;
  event.stopImmediatePropagation();
  if (isMouseEvent || event.type === 'contextmenu') event.preventDefault();
  return true;
}

/** Updates the touch watch from a page's input events. */
export function installPageTouchListeners() {
  // Click events are filtered by the listener that records presses.
  if (globals.document)
    for (const type of 'pointerdown pointerup touchstart touchmove touchend mousedown mouseup contextmenu'.split(' '))
      addListener(globals, type, filterPageEvent);
}
