import { setUntrackedTimeout } from '../core/scheduling.js';
import { globals } from '../core/state.js';
import { getHosts } from './hosts.js';

/**
 * Calls onRect with a host's rectangle: synchronously in a page and on Fabric, asynchronously on Paper, and never with
 * other renderers.
 * @param {Fiber} host
 * @param {(rect: Rect) => void} onRect
 * @returns {boolean} Whether the result is still pending.
 */
function measureHost(host, onRect) {
  /** @type {(x: number, y: number, width: number, height: number) => void} */
  const onMeasure = (x, y, width, height) =>
    onRect({
      x: Math.round(x || 0),
      y: Math.round(y || 0),
      width: Math.round(width || 0),
      height: Math.round(height || 0),
    });
  const instance = host.stateNode;
  if (instance?.node && instance.canonical) {
    globals.nativeFabricUIManager.measureInWindow(instance.node, onMeasure);
  } else if (instance?._nativeTag && instance.measureInWindow) {
    instance.measureInWindow(onMeasure);
    return true;
  } else if (instance?.getBoundingClientRect) {
    const box = instance.getBoundingClientRect();
    onMeasure(box.x, box.y, box.width, box.height);
  }
  return false;
}

/**
 * @param {Rect | undefined} a
 * @param {Rect} b
 */
export function unionRects(a, b) {
  if (!a || a.width * a.height === 0) return b;
  if (b.width * b.height === 0) return a;
  const x = Math.min(a.x, b.x);
  const y = Math.min(a.y, b.y);
  return {
    x,
    y,
    width: Math.max(a.x + a.width, b.x + b.width) - x,
    height: Math.max(a.y + a.height, b.y + b.height) - y,
  };
}

/**
 * Calls `callback` with the bounding rectangle of each fiber's hosts, and returns its result: as a promise on Paper.
 * @template T
 * @param {Fiber[]} fibers
 * @param {(rects: (Rect | undefined)[]) => T} callback
 * @returns {T | Promise<T>}
 */
export function measureFibers(fibers, callback) {
  /** @type {(Rect | undefined)[]} */
  const rects = fibers.map(() => undefined);
  let pendingCount = 0;
  /** @type {((value?: unknown) => void) | undefined} */
  let onComplete;
  fibers.forEach((fiber, index) => {
    getHosts(fiber).forEach((host) => {
      const isPending = measureHost(host, (rect) => {
        rects[index] = unionRects(rects[index], rect);
        if (!onComplete) return;
        pendingCount--;
        if (pendingCount === 0) onComplete();
      });
      if (isPending) pendingCount++;
    });
  });
  if (pendingCount === 0) return callback(rects);
  return new Promise((resolve) => {
    onComplete = resolve;
    setUntrackedTimeout(() => resolve(undefined), 1000); // an unmounted view never calls back
  }).then(() => callback(rects));
}

/** @param {Rect} a @param {Rect | undefined} b @returns {Rect} */
export function intersectRects(a, b) {
  if (!b) return a;
  const x = Math.max(a.x, b.x);
  const y = Math.max(a.y, b.y);
  const width = Math.max(0, Math.min(a.x + a.width, b.x + b.width) - x);
  return { x, y, width, height: Math.max(0, Math.min(a.y + a.height, b.y + b.height) - y) };
}

/** @type {Rect} */
export const EMPTY_RECT = { x: 0, y: 0, width: 0, height: 0 };

/** @param {Fiber} host */
export function measureHostSync(host) {
  /** @type {Rect | undefined} */
  let result;
  measureHost(host, (rect) => {
    result = rect;
  });
  return result;
}
