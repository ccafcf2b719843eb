// LogBox has different component names in React Native and in each Expo SDK, and on SDK 54's web it wraps the app.
// What they share is a class that subscribes to the log store and renders the notifications or the inspector.

import { FIBER_TAGS, isComponent } from './fibers.js';

/** @param {Fiber | null | undefined} fiber */
function isLogBoxSubscription(fiber) {
  const logState = fiber?.tag === FIBER_TAGS.class && fiber.memoizedState;
  return !!logState && typeof logState.selectedLogIndex === 'number' && logState.logs instanceof Set;
}

/**
 * Whether the fiber is the root of LogBox's own UI. Children that the subscription only passes through have another
 * owner.
 * @param {Fiber} fiber
 */
export function isLogBox(fiber) {
  return isLogBoxSubscription(fiber._debugOwner) && isComponent(fiber);
}

/**
 * Returns whether `fiber`, a component inside LogBox, displays one log over the whole screen.
 * @param {Fiber} fiber
 */
export function isLogBoxInspector(fiber) {
  const props = fiber.memoizedProps;
  if (!Array.isArray(props?.logs)) return false;
  // The notification container also receives selectedLogIndex, but never the log.
  return !!props.logs[props.log ? props.selectedLogIndex : props.selectedIndex];
}
