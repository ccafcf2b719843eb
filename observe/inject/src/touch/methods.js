import { now, state } from '../core/state.js';
import { getCurrentFiber } from '../react/fibers.js';
import { getAttributes, isPageElement, isPressable } from '../react/hosts.js';
import { findEnclosingControl } from '../screen/controls.js';
import { findHostById } from '../screen/host-ids.js';
import { checkStationary } from './motion.js';
import { prepareNativeWatch } from './native.js';
import { isClickSuppressed, preparePageWatch } from './page.js';
import { CLICK_GRACE_PERIOD_MS, passesTouchesThrough, TOUCH_WATCH_TTL_MS } from './watch.js';

/** @param {Fiber} host @param {TouchRequest} request */
function startTouchWatch(host, request) {
  const control = findEnclosingControl(host);
  const isPassThrough = passesTouchesThrough(host);
  /** @type {TouchWatch} */
  const watch = {
    request,
    host,
    control,
    isPassThrough,
    expectsPress:
      !!control &&
      /tap$/.test(request.gesture) &&
      !request.acceptsAnyReceiver &&
      !isPassThrough &&
      isPressable(control) &&
      !getAttributes(control).disabled,
    expiresAt: now() + TOUCH_WATCH_TTL_MS,
    touchCount: 0,
    status: 'waiting',
    touchEvents: [],
  };
  const readiness = isPageElement(host) ? preparePageWatch(watch) : prepareNativeWatch(watch);
  state.touchWatch = readiness.isWatched ? watch : undefined;
  return readiness;
}

/**
 * Starts a watch if the host is stationary and the point hits it.
 * @param {TouchRequest} request
 */
export function prepareTouch(request) {
  const anchor = findHostById(request.anchorId);
  if (!anchor) return { isMoving: true };
  return checkStationary(anchor, request).then((isStationary) => {
    const host = request.hostId === request.anchorId ? getCurrentFiber(anchor) : findHostById(request.hostId);
    return isStationary && host ? startTouchWatch(host, request) : { isMoving: true };
  });
}

/** Returns the state of the last watched touch. A repeated call returns it again. */
export function getTouchReceipt() {
  const watch = state.touchWatch;
  if (!watch) return { status: 'unwatched' };
  const isComplete =
    watch.status === 'pressed' ||
    (watch.status !== 'waiting' && watch.status !== 'stray' && (!watch.expectsPress || isClickSuppressed(watch)));
  if (isComplete || watch.status === 'stray')
    watch.expiresAt = Math.min(watch.expiresAt, now() + CLICK_GRACE_PERIOD_MS);
  return {
    status: isComplete ? 'received' : watch.status,
    isIntercepted: !!watch.isIntercepted,
    hasStartedOnTarget: !!watch.hasStartedOnTarget,
    receiverIds: watch.receiverIds || [],
    receiverType: watch.receiverType || '',
  };
}

export function cancelTouchWatch() {
  state.touchWatch = undefined;
}
