import { globals } from '../core/state.js';

/**
 * React reports each renderer's roots to a global hook. On a device, React DevTools supplies a hook that lists them.
 * In a page without the extension, Fast Refresh would create one that does not, so this one is installed first.
 */
export function installDevToolsHook() {
  if (!globals.document || globals.__REACT_DEVTOOLS_GLOBAL_HOOK__) return;
  /** @type {Map<number, unknown>} */
  const renderers = new Map();
  /** @type {Set<unknown>[]} */
  const rootsByRendererId = [];
  globals.__REACT_DEVTOOLS_GLOBAL_HOOK__ = {
    renderers,
    supportsFiber: true,
    /** @param {unknown} renderer */
    inject(renderer) {
      const rendererId = renderers.size + 1;
      renderers.set(rendererId, renderer);
      rootsByRendererId[rendererId] = new Set();
      return rendererId;
    },
    getFiberRoots: (/** @type {number} */ rendererId) => rootsByRendererId[rendererId] || new Set(),
    /** @param {number} rendererId @param {{current: Fiber}} fiberRoot */
    onCommitFiberRoot(rendererId, fiberRoot) {
      if (fiberRoot.current.child) rootsByRendererId[rendererId]?.add(fiberRoot);
      else rootsByRendererId[rendererId]?.delete(fiberRoot);
    },
    onCommitFiberUnmount() {},
  };
}
