import { state } from '../core/state.js';
import { findFiber, getRenderedRoots, isHost } from '../react/fibers.js';

export const hostIds = initializeHostIds();

function initializeHostIds() {
  state.hostIds ??= new WeakMap();
  return state.hostIds;
}

/**
 * Returns an ID that is stable for the lifetime of the host's view.
 * @param {Fiber} host
 */
export function getHostId(host) {
  const instance = host.stateNode.canonical || host.stateNode;
  if (!hostIds.has(instance)) {
    state.lastHostId = (state.lastHostId || 0) + 1;
    hostIds.set(instance, state.lastHostId);
  }
  return hostIds.get(instance);
}

/** @param {number} id */
export function findHostById(id) {
  const hasId = (/** @type {Fiber} */ fiber) =>
    isHost(fiber) && hostIds.get(fiber.stateNode.canonical || fiber.stateNode) === id;
  return findFiber(hasId, getRenderedRoots());
}
