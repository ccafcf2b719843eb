import { state } from './state.js';

/**
 * Adds a listener that ignores its own errors, and that removePreviousListeners removes at the next installation.
 * @param {any} source An event emitter or an EventTarget.
 * @param {string} eventName
 * @param {(event: any) => unknown} listener
 */
export function addListener(source, eventName, listener) {
  const safeListener = (/** @type {unknown} */ event) => {
    try {
      listener(event);
    } catch (_error) {
      // An error from the listener would be reported as the app's.
    }
  };
  if (source?.addEventListener) {
    source.addEventListener(eventName, safeListener, true);
    state.subscriptions?.push({ remove: () => source.removeEventListener(eventName, safeListener, true) });
  } else if (source) state.subscriptions?.push(source.addListener(eventName, safeListener));
}

/** Removes the listeners of a previous installation. It must precede the first addListener call. */
export function removePreviousListeners() {
  for (const subscription of state.subscriptions || []) subscription.remove();
  state.subscriptions = [];
}
