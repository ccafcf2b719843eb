// Determines whether a host is stationary: from its rectangle over time, and from the animations that its rectangle
// does not reflect.

import { addListener } from '../core/listeners.js';
import { setUntrackedTimeout } from '../core/scheduling.js';
import { globals, now } from '../core/state.js';
import { getDefaultExport } from '../metro/modules.js';
import { getCurrentFiber } from '../react/fibers.js';
import { getHostPath, isPageElement } from '../react/hosts.js';
import { measureFibers } from '../react/measure.js';
import { getSourceValues, getWrapperStyles, isAnimating } from '../screen/animated.js';

const GEOMETRY_PROPERTY =
  /^(transform|translate[XY]?|matrix|scale[XY]?|rotate[XYZ]?|top|left|right|bottom|start|end|inset.*|(margin|padding|flex).*|(m(in|ax))?(width|height))$/i;
const CENTERED_TRANSFORM = /^(scale|rotate)/;

/**
 * By native tag: the time at which the view's transition or scrolling ends.
 * @type {Map<number, number>}
 */
const nativeMotionDeadlines = new Map();

/** @param {number} tag @param {number} durationMs */
function recordNativeMotion(tag, durationMs) {
  nativeMotionDeadlines.forEach((deadline, key) => {
    if (deadline <= now()) nativeMotionDeadlines.delete(key);
  });
  nativeMotionDeadlines.set(tag, now() + durationMs);
}

export const nativeViewEvents = globals.document ? undefined : getDefaultExport('Libraries/Core/RawEventEmitter');

/**
 * Returns whether a finite CSS animation or transition that is past its delay changes the geometry of `element`.
 * @param {any} element
 */
function hasCssMotion(element) {
  return !!element
    .getRootNode()
    .getAnimations?.()
    .some((/** @type {any} */ animation) => {
      const effect = animation.effect;
      if (animation.playState !== 'running' || effect?.pseudoElement || !effect?.target?.contains(element))
        return false;
      const timing = effect.getComputedTiming();
      if (!Number.isFinite(timing.endTime) || timing.localTime < timing.delay) return false;
      const properties = Object.keys(Object.assign({}, ...effect.getKeyframes()));
      return properties.some((property) => GEOMETRY_PROPERTY.test(property));
    });
}

/**
 * Returns whether Animated is moving a host. Looping animations are ignored.
 * @param {Fiber} host
 * @param {boolean} isConcentric Whether the host shares the target's center, which a scale or a rotation does not move.
 * @param {boolean} isNativeOnly Whether to consider only the native driver's animations.
 */
function hasAnimatedMotion(host, isConcentric, isNativeOnly) {
  const isMoving = (/** @type {any} */ value) =>
    isAnimating(value) &&
    (value.__isNative || !isNativeOnly) &&
    !value._animation.__isLooping &&
    value._animation.__iterations !== -1;
  return getWrapperStyles(host).some((style) => {
    const declarations = [style].concat(Array.isArray(style.transform) ? style.transform : []);
    return declarations.some((declaration) =>
      Object.keys(declaration || {}).some(
        (property) =>
          GEOMETRY_PROPERTY.test(property) &&
          !(isConcentric && CENTERED_TRANSFORM.test(property)) &&
          getSourceValues(declaration[property]).some(isMoving),
      ),
    );
  });
}

/**
 * Returns whether an animation, a transition or scrolling is moving `host` or an ancestor.
 * @param {Fiber} host
 * @param {boolean} isNativeOnly Whether to ignore the motion that measurements reflect.
 */
function hasRunningMotion(host, isNativeOnly) {
  if (!isNativeOnly && isPageElement(host) && hasCssMotion(host.stateNode)) return true;
  return getHostPath(host).some(
    (view, depth) =>
      (nativeMotionDeadlines.get(view.stateNode.canonical?.nativeTag) || 0) > now() ||
      hasAnimatedMotion(view, depth === 0 || (depth === 1 && !view.child?.sibling), isNativeOnly),
  );
}

const requestFrame = globals.document && globals.requestAnimationFrame?.bind(globals);

/**
 * Resolves after durationMs. A page must also have rendered two frames, since a busy one may render none in that time.
 * @param {number} durationMs
 */
function waitForFrames(durationMs) {
  const frameTimeoutMs = 500; // a hidden page renders no frames
  const delayPromise = new Promise((resolve) => setUntrackedTimeout(() => resolve(undefined), durationMs));
  if (!requestFrame) return delayPromise;
  const framesPromise = new Promise((resolve) => {
    requestFrame(() => requestFrame(resolve));
    setUntrackedTimeout(() => resolve(undefined), frameTimeoutMs);
  });
  return Promise.all([delayPromise, framesPromise]);
}

/**
 * Returns whether `anchor` is at request.anchorRect, with no animation running.
 * @param {Fiber | undefined} anchor
 * @param {TouchRequest} request
 * @returns {boolean | Promise<boolean>}
 */
function isAtExpectedPosition(anchor, request) {
  if (!anchor || hasRunningMotion(anchor, request.tolerance > 0)) return false;
  const expectedRect = request.anchorRect;
  const tolerance = Math.max(request.tolerance, 0.5); // rectangles are rounded
  return measureFibers([anchor], (rects) => {
    const rect = rects[0];
    return (
      !!rect &&
      Math.abs(rect.x + rect.width / 2 - expectedRect.x - expectedRect.width / 2) <= tolerance &&
      Math.abs(rect.y + rect.height / 2 - expectedRect.y - expectedRect.height / 2) <= tolerance
    );
  });
}

/**
 * @param {Fiber} anchor
 * @param {TouchRequest} request
 * @returns {Promise<boolean>} Whether `anchor` stayed stationary for request.restMs.
 */
export function checkStationary(anchor, request) {
  const checkPosition = () => isAtExpectedPosition(getCurrentFiber(anchor), request);
  return Promise.resolve(checkPosition()).then(
    (isStationary) => isStationary && waitForFrames(request.restMs).then(checkPosition),
  );
}

/** Listens for the native transitions and scrolls that move views. */
export function installMotionTracking() {
  // Native stacks and scroll views move their content outside React's layout. An end event can be lost, so each has a timeout.
  Object.entries({ topWillAppear: 1000, topAppear: 0, topScroll: 100 }).forEach((entry) => {
    addListener(nativeViewEvents, entry[0], (event) => recordNativeMotion(event.nativeEvent.target, entry[1]));
  });
}
