// Tracks one touch that rnws sends: which view receives it, and whether it becomes a press. Other input is never
// intercepted, because a watch covers only the next touch and then expires.

import { now, state } from '../core/state.js';
import { getAttributes, getHostPath, isPageElement } from '../react/hosts.js';
import { findEnclosingControl, isControl } from '../screen/controls.js';
import { getHostId } from '../screen/host-ids.js';
import { getHostStyle } from '../screen/style.js';

export const TOUCH_WATCH_TTL_MS = 10000;
/** A browser sends its click after the touch has ended, and possibly after the result was fetched. */
export const CLICK_GRACE_PERIOD_MS = 500;

/** @param {Fiber | undefined} a @param {Fiber | undefined} b */
function isSameHost(a, b) {
  return !!a && !!b && getHostId(a) === getHostId(b);
}

/** @param {Fiber} ancestor @param {Fiber | undefined} host */
export function containsHost(ancestor, host) {
  if (host && isPageElement(ancestor)) return ancestor.stateNode.contains(host.stateNode); // which excludes portals
  return getHostPath(host).some((candidate) => isSameHost(candidate, ancestor));
}

/** @param {Fiber} host */
export function passesTouchesThrough(host) {
  const path = isPageElement(host) ? [host] : getHostPath(host);
  return path.some((view, index) =>
    (index ? /^(none|box-only)$/ : /none$/).test(getHostStyle(view).pointerEvents || ''),
  );
}

/** @param {TouchRequest} request */
export function isPressGesture(request) {
  return request.gesture !== 'swipe' && request.gesture !== 'pinch';
}

/**
 * Whether a touch on `receiver` counts as a touch on the watched host.
 * @param {TouchWatch} watch
 * @param {Fiber | undefined} receiver
 */
export function acceptsReceiver(watch, receiver) {
  if (watch.request.acceptsAnyReceiver) return true;
  const control = findEnclosingControl(receiver);
  if (watch.isPassThrough) return !control || !isControl(watch.host) || containsHost(control, watch.host);
  if (!containsHost(watch.host, receiver)) return !isControl(watch.host) && isSameHost(control, watch.control);
  if (!isControl(watch.host) || !isPressGesture(watch.request)) return true;
  return !control || isSameHost(control, watch.host) || !!getAttributes(control).disabled;
}

/** @param {TouchWatch} watch @param {Fiber | undefined} receiver @param {string} receiverType */
export function recordStrayTouch(watch, receiver, receiverType) {
  watch.status = 'stray';
  watch.receiverIds = getHostPath(receiver).map((host) => getHostId(host) || 0);
  watch.receiverType = receiverType;
}

export function getActiveTouchWatch() {
  if (state.touchWatch && state.touchWatch.expiresAt < now()) state.touchWatch = undefined;
  return state.touchWatch;
}

/**
 * Counts a new touch. Returns the watch if this is its first touch, and ends the watch after the gesture's last.
 * @returns {TouchWatch | undefined}
 */
export function countTouchStart() {
  const watch = getActiveTouchWatch();
  if (!watch) return undefined;
  watch.touchCount++;
  const maxTouchCount = watch.request.gesture === 'double-tap' || watch.request.gesture === 'pinch' ? 2 : 1;
  if (watch.touchCount > maxTouchCount) watch.expiresAt = 0;
  return watch.touchCount === 1 ? watch : undefined;
}
