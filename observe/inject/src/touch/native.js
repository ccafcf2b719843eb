// The touch watch in a native app. Fabric reports each touch before React dispatches it.

import { isIntercepted } from '../core/intercept.js';
import { addListener } from '../core/listeners.js';
import { findFiber, getRootFibers, isHost } from '../react/fibers.js';
import { isPressable } from '../react/hosts.js';
import { findEnclosingControl, getEventTargetFiber } from '../screen/controls.js';
import { nativeViewEvents } from './motion.js';
import { acceptsReceiver, countTouchStart, getActiveTouchWatch, isPressGesture, recordStrayTouch } from './watch.js';

/** @param {TouchWatch} watch @returns {{isWatched: boolean}} */
export function prepareNativeWatch(watch) {
  const usesPressability = !!watch.control?.memoizedProps.onResponderGrant;
  if (!usesPressability || !isIntercepted('Pressability._performTransitionSideEffects')) watch.expectsPress = false;
  return { isWatched: !!nativeViewEvents && !!watch.host.stateNode.canonical }; // Paper reports no touches
}

/** @param {number} tag @param {Fiber[]} startFibers */
function findHostByTag(tag, startFibers) {
  return findFiber((fiber) => isHost(fiber) && fiber.stateNode.canonical?.nativeTag === tag, startFibers);
}

/**
 * Updates the watch from a transition of Pressability's state machine.
 * @param {string} previousState
 * @param {string} signal
 * @param {any} event
 * @returns {boolean} Whether the touch is stray, so that the control's handlers must not run.
 */
export function filterPressTransition(previousState, signal, event) {
  const watch = getActiveTouchWatch();
  if (!watch?.nativeTag || watch.nativeTag !== event?.nativeEvent?.target) return false;
  if (watch.status !== 'stray') {
    if (signal === 'RESPONDER_RELEASE' && previousState.endsWith('PRESS_IN')) watch.status = 'pressed';
    return false;
  }
  const control = findEnclosingControl(getEventTargetFiber(event));
  // A text field and a switch react natively, regardless of their handlers.
  if (control && isPressable(control) && isPressGesture(watch.request)) watch.isIntercepted = true;
  return !!watch.isIntercepted;
}

/** Updates the touch watch from Fabric's raw touch events. */
export function installNativeTouchListeners() {
  addListener(nativeViewEvents, 'topTouchStart', (event) => {
    const watch = countTouchStart();
    if (!watch) return;
    const tag = event.nativeEvent.target;
    const receiver = findHostByTag(tag, [watch.host]) || findHostByTag(tag, getRootFibers());
    watch.nativeTag = tag;
    watch.status = 'touched';
    if (!acceptsReceiver(watch, receiver)) recordStrayTouch(watch, receiver, receiver?.type || 'native view');
  });

  Object.entries({ topTouchEnd: 'released', topTouchCancel: 'cancelled' }).forEach((entry) => {
    addListener(nativeViewEvents, entry[0], () => {
      const watch = getActiveTouchWatch();
      if (watch?.status === 'touched') watch.status = /** @type {TouchWatch['status']} */ (entry[1]);
    });
  });
}
