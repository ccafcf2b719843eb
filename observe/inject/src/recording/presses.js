// Records each press with its control and its handler's outcome. The event object is never recorded.

import { recordEntry } from '../core/events.js';
import { intercept } from '../core/intercept.js';
import { setUntrackedTimeout } from '../core/scheduling.js';
import { globals, now, state, toJSON } from '../core/state.js';
import { findModulesByPath } from '../metro/modules.js';
import { getPreciseTime } from '../perf/state.js';
import { getHandlerOrigin, recordCallbackRun } from '../perf/tasks.js';
import { getAppOwner, getFiberName, getSourceFiber } from '../react/components.js';
import { getFiberOnElement } from '../react/fibers.js';
import { getAttributes, getText } from '../react/hosts.js';
import { reportSecureFields } from '../react/secure-fields.js';
import { findEnclosingControl, findPressResponder, getEventTargetFiber } from '../screen/controls.js';
import { filterPressTransition } from '../touch/native.js';
import { filterPageEvent } from '../touch/page.js';
import { describePreconditions } from './lists.js';
import { trackPromise } from './promises.js';

/** @typedef {'press' | 'longPress' | 'type'} Gesture */

/**
 * Describes the control before a handler changes it, and returns the function that records the press.
 * @param {Fiber | null | undefined} target
 * @param {Gesture} gesture
 * @returns {(outcome?: 'returned' | 'threw' | 'async', handler?: unknown, result?: unknown) => void}
 */
export function beginPress(target, gesture) {
  try {
    const control = findEnclosingControl(target);
    if (!control) return () => {};
    reportSecureFields();
    const { testID, role, label } = getAttributes(control);
    const owner = getAppOwner(getSourceFiber(control));
    const text = getText(control) || undefined;
    const data = { gesture, testID, role, label, text, component: owner && getFiberName(owner) };
    Object.assign(data, describePreconditions(control));
    const caption = data.label || text;
    const subject = [data.component, testID && `#${testID}`, caption && toJSON(caption)].filter(Boolean).join(' ');
    const displayName = subject || getFiberName(control);
    const startTime = now();
    const preciseStartTime = getPreciseTime();
    return (outcome, handler, result) => {
      const outcomeSuffix = outcome === 'threw' ? ': its handler threw' : '';
      const milliseconds = outcome && now() - startTime;
      recordEntry([
        startTime,
        outcomeSuffix ? 'warn' : 'info',
        `${gesture} ${displayName}${outcomeSuffix}`,
        'interaction',
        { ...data, outcome, milliseconds },
      ]);
      if (handler) recordCallbackRun(gesture, subject, preciseStartTime, () => getHandlerOrigin(control, handler));
      if (outcome !== 'async') return;
      trackPromise(result, (promiseState) => {
        const elapsedMs = now() - startTime;
        const statusText = promiseState === 'pending' ? 'is still pending after' : `${promiseState} within`;
        const message = `the handler of ${displayName} ${statusText} ${elapsedMs} ms`;
        recordEntry([
          now(),
          promiseState === 'resolved' ? 'info' : 'warn',
          message,
          'outcome',
          { ...data, outcome: promiseState, milliseconds: elapsedMs },
        ]);
      });
    };
  } catch (_error) {
    return () => {};
  }
}

/**
 * React Native and React Native for Web both store a control's handlers in responder._config. This replaces them with
 * recording wrappers, and returns the function that restores them.
 * @param {{_config: any}} responder
 * @param {(gesture: Gesture) => ReturnType<typeof beginPress>} beginGesture
 */
function watchHandlers(responder, beginGesture) {
  const config = responder._config;
  /** @param {Gesture} gesture @param {AnyFunction | undefined} handler */
  const wrapHandler = (gesture, handler) =>
    handler &&
    ((/** @type {unknown[]} */ ...args) => {
      const finishPress = beginGesture(gesture);
      /** @type {Parameters<typeof finishPress>[0]} */
      let outcome = 'threw';
      let result;
      try {
        result = handler(...args);
        outcome = typeof result?.then === 'function' ? 'async' : 'returned';
        return result;
      } finally {
        finishPress(outcome, handler, result);
      }
    });
  const wrappedConfig = {
    ...config,
    onPress: wrapHandler('press', config.onPress),
    onLongPress: wrapHandler('longPress', config.onLongPress),
  };
  responder._config = wrappedConfig;
  return () => {
    if (responder._config === wrappedConfig) responder._config = config;
  };
}

/** Intercepts Pressability, which handles the presses of Pressable, the Touchables, Button, Text and TextInput. */
function watchNativePresses() {
  const moduleId = findModulesByPath('Libraries/Pressability/Pressability')[0]?.[0];
  const prototype = moduleId === undefined ? undefined : globals.__r(moduleId).default?.prototype;
  intercept(prototype, 'Pressability._performTransitionSideEffects', (original, receiver, args) => {
    if (filterPressTransition(String(args[0]), String(args[2]), args[3])) return undefined;
    const target = getEventTargetFiber(args[3]);
    const restoreHandlers = watchHandlers(/** @type {any} */ (receiver), (gesture) => beginPress(target, gesture));
    try {
      return Reflect.apply(original, receiver, args);
    } finally {
      restoreHandlers();
    }
  });
}

/**
 * Records a click in the capture phase, before React receives it.
 * @param {any} event
 */
function watchClick(event) {
  const control = findEnclosingControl(getFiberOnElement(event.target, '__reactFiber$'));
  if (!control || getAttributes(control).disabled) return;
  const responder = findPressResponder(control);
  const wasLongPress = responder?._longPressDispatched;
  const finishPress = beginPress(control, wasLongPress ? 'longPress' : 'press');
  if (wasLongPress || !responder?._config.onPress) return finishPress();
  const restoreHandlers = watchHandlers(responder, () => finishPress);
  setUntrackedTimeout(restoreHandlers, 0);
}

/** Records the presses on the app's controls. */
export function installPressRecording() {
  if (globals.document) {
    globals.removeEventListener?.('click', state.onClick, true);
    state.onClick = (event) => {
      try {
        if (!filterPageEvent(event)) watchClick(event);
      } catch (_error) {
        // An error from this listener would be reported as the app's.
      }
    };
    globals.addEventListener?.('click', state.onClick, true);
  } else {
    watchNativePresses();
  }
}
