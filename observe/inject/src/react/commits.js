import { intercept, isIntercepted } from '../core/intercept.js';
import { globals } from '../core/state.js';

/** @type {((rootFiber: Fiber) => void)[]} */
const commitListeners = [];

/**
 * Calls `listener` with the root fiber after each commit. It delays the app's render, so it must be fast.
 * @param {(rootFiber: Fiber) => void} listener
 */
export function addCommitListener(listener) {
  commitListeners.push(listener);
}

/** Calls the commit listeners from React's DevTools hook. */
export function installCommitHook() {
  intercept(globals.__REACT_DEVTOOLS_GLOBAL_HOOK__, 'DevToolsHook.onCommitFiberRoot', (original, receiver, args) => {
    const result = Reflect.apply(original, receiver, args);
    for (const listener of commitListeners) {
      try {
        listener(/** @type {any} */ (args[1]).current);
      } catch (_error) {
        // React would report an error from a listener as the app's.
      }
    }
    return result;
  });
}

export function canObserveCommits() {
  return isIntercepted('DevToolsHook.onCommitFiberRoot');
}
