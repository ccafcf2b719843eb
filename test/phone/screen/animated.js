// NativeAnimatedModule. As on a device, it changes what is drawn and touched, while the shadow tree keeps React's values.
import { runTask } from '../native/tasks.js';

/** @import { Value } from "../messages.js" */
/** @import { View } from "./layout.js" */

const FRAME_MS = 1000 / 60;
/** Springs and decays are simulated as linear animations with these frames. */
const PHYSICS_FRAMES = Array.from({ length: 31 }, (_, index) => index / 30);

/** Each node's configuration, with its first parent and its running animation. @type {Map<number, Value>} */
const nodes = new Map();
/** The props node of each view, by the view's tag. @type {Map<number, number>} */
const propsNodeTags = new Map();
/** The function that ends each running animation, by its id. @type {Map<number, (isFinished: boolean) => void>} */
const animations = new Map();

/** @type {(x: number, config: Value) => number} */
function interpolate(x, { inputRange, outputRange, extrapolateLeft, extrapolateRight }) {
  let index = 0;
  while (index < inputRange.length - 2 && x > inputRange[index + 1]) index++;
  let progress = (x - inputRange[index]) / (inputRange[index + 1] - inputRange[index] || 1);
  if (extrapolateLeft === 'clamp') progress = Math.max(0, progress);
  if (extrapolateRight === 'clamp') progress = Math.min(1, progress);
  return outputRange[index] + progress * (outputRange[index + 1] - outputRange[index]);
}

/** @param {number} tag @returns {Value} Undefined for a type of node that is not simulated. */
function evaluateNode(tag) {
  const node = nodes.get(tag);
  const evaluateEntries = (/** @type {object} */ tags) =>
    Object.fromEntries(Object.entries(tags).map(([name, child]) => [name, evaluateNode(child)]));
  switch (node?.type) {
    case 'value':
      return (node.getAnimatedValue?.() ?? node.value) + (node.offset ?? 0);
    case 'interpolation':
      return interpolate(evaluateNode(node.parentTag), node);
    case 'addition':
      return evaluateNode(node.input[0]) + evaluateNode(node.input[1]);
    case 'multiplication':
      return evaluateNode(node.input[0]) * evaluateNode(node.input[1]);
    case 'transform':
      return node.transforms.map((/** @type {Value} */ step) => ({
        [step.property]: step.type === 'animated' ? evaluateNode(step.nodeTag) : step.value,
      }));
    case 'style':
      return evaluateEntries(node.style);
    case 'props':
      return evaluateEntries(node.props);
  }
}

/** @type {(id: number, tag: number, config: Value, onEnd: (result: object) => void) => void} */
function startAnimatingNode(id, tag, config, onEnd) {
  const node = nodes.get(tag);
  if (!node) return;
  node.endAnimation?.(false);
  const frames = config.frames ?? PHYSICS_FRAMES;
  const startValue = node.value;
  const endValue = config.toValue ?? node.value;
  const startTime = performance.now();
  const durationMs = (config.iterations < 0 ? Infinity : (config.iterations ?? 1)) * frames.length * FRAME_MS;
  node.getAnimatedValue = () => {
    const elapsed = performance.now() - startTime;
    const progress = elapsed >= durationMs ? 1 : frames[Math.floor(elapsed / FRAME_MS) % frames.length];
    return startValue + progress * (endValue - startValue);
  };
  const timer = durationMs < Infinity ? setTimeout(() => node.endAnimation(true), durationMs) : undefined;
  node.endAnimation = (/** @type {boolean} */ finished) => {
    clearTimeout(timer);
    animations.delete(id);
    const value = finished ? endValue : node.getAnimatedValue();
    Object.assign(node, { value, getAnimatedValue: undefined, endAnimation: undefined });
    setImmediate(runTask, () => onEnd({ finished, value, offset: node.offset ?? 0 }));
  };
  animations.set(id, node.endAnimation);
}

export const NativeAnimatedModule = {
  /** @type {(tag: number, config: Value) => void} */
  createAnimatedNode: (tag, config) => void nodes.set(tag, { ...config }),
  /** @param {number} tag */
  dropAnimatedNode: (tag) => void nodes.delete(tag),
  /** @type {(parentTag: number, tag: number) => void} */
  connectAnimatedNodes: (parentTag, tag) => void Object.assign(nodes.get(tag) ?? {}, { parentTag }),
  /** @type {(tag: number, viewTag: number) => void} */
  connectAnimatedNodeToView: (tag, viewTag) => void propsNodeTags.set(viewTag, tag),
  /** @type {(tag: number, viewTag: number) => void} */
  disconnectAnimatedNodeFromView(tag, viewTag) {
    if (propsNodeTags.get(viewTag) === tag) propsNodeTags.delete(viewTag);
  },
  startAnimatingNode,
  /** @param {number} id */
  stopAnimation: (id) => animations.get(id)?.(false),
  /** @type {(tag: number, value: number) => void} */
  setAnimatedNodeValue(tag, value) {
    nodes.get(tag)?.endAnimation?.(false);
    Object.assign(nodes.get(tag) ?? {}, { value });
  },
  /** @type {(tag: number, callback: (value: number) => void) => void} */
  getValue: (tag, callback) => void setImmediate(runTask, () => callback(evaluateNode(tag))),
};

/**
 * Returns the current style that the native driver applies to view.
 * @param {View} view @returns {Record<string, Value>}
 */
export function getAnimatedStyle(view) {
  return evaluateNode(propsNodeTags.get(view.node.tag) ?? 0)?.style ?? {};
}

/** The sum of a transform's translations. Scales and rotations are not simulated. @param {Value} transform */
export function getTranslation(transform) {
  const steps = Array.isArray(transform) ? transform : [];
  const sumSteps = (/** @type {string} */ name) => steps.reduce((total, step) => total + (Number(step[name]) || 0), 0);
  return { x: sumSteps('translateX'), y: sumSteps('translateY') };
}

/** Returns the drawn rectangle, which differs from view.rect during a native animation. @param {View} view */
export function getDrawnRect(view) {
  const rect = { ...view.rect };
  for (let ancestor = /** @type {View | undefined} */ (view); ancestor; ancestor = ancestor.parent) {
    const { transform } = getAnimatedStyle(ancestor);
    if (!transform) continue;
    const [drawnOffset, committedOffset] = [getTranslation(transform), getTranslation(ancestor.node.props.transform)];
    rect.x += drawnOffset.x - committedOffset.x;
    rect.y += drawnOffset.y - committedOffset.y;
  }
  return rect;
}
