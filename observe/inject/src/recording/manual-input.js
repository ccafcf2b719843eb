// Records the manual input other than presses that a flow needs: typing and keys.

import { recordEntry } from '../core/events.js';
import { addListener } from '../core/listeners.js';
import { globals, now, state } from '../core/state.js';
import { getDefaultExport } from '../metro/modules.js';
import { filterFibers, getFiberOnElement, isHost } from '../react/fibers.js';
import { isTextField } from '../react/hosts.js';
import { isSecureField, reportSecureText } from '../react/secure-fields.js';
import { isSwitch } from '../screen/controls.js';
import { getHostId } from '../screen/host-ids.js';
import { findKeyboardModule } from './lists.js';
import { beginPress } from './presses.js';

/** @param {'enter' | 'back'} key */
function recordKey(key) {
  state.lastControlId = undefined;
  recordEntry([now(), 'info', `key ${key}`, 'interaction', { gesture: 'key', key }]);
}

/**
 * Records typing once per field, rather than once per key.
 * @param {Fiber | undefined} host The host whose value has changed.
 * @param {unknown} text The new value.
 */
function recordTyping(host, text) {
  if (host && isTextField(host) && getHostId(host) !== state.lastControlId) beginPress(host, 'type')();
  if (host && isSecureField(host) && typeof text === 'string') reportSecureText(text);
}

/**
 * Cached, so that a keystroke does not traverse the tree.
 * @type {Fiber | undefined}
 */
let lastChangedHost;

/** @param {number} tag */
function findChangedHost(tag) {
  const hasTag = (/** @type {Fiber} */ fiber) => isHost(fiber) && fiber.stateNode?.canonical?.nativeTag === tag;
  if (!lastChangedHost || !hasTag(lastChangedHost)) lastChangedHost = filterFibers(hasTag)[0];
  return lastChangedHost;
}

/** Listens for typing, the enter key and back navigation. */
export function installManualInputRecording() {
  if (globals.document) {
    addListener(globals, 'input', (event) =>
      recordTyping(getFiberOnElement(event.target, '__reactFiber$'), event.target.value),
    );
    addListener(globals, 'keydown', (event) => {
      if (event.key === 'Enter' && !event.isComposing && event.target.localName === 'input') recordKey('enter');
    });
    // Some apps store their own navigator in globalThis.navigation.
    const history =
      globals.Navigation && globals.navigation instanceof globals.Navigation ? globals.navigation : undefined;
    addListener(history, 'navigate', ({ navigationType, userInitiated, destination }) => {
      const isBack = navigationType === 'traverse' && destination.index < history.currentEntry.index;
      if (isBack && userInitiated) recordKey('back');
    });
  } else {
    const viewEvents = getDefaultExport('Libraries/Core/RawEventEmitter'); // only Fabric emits events through it
    addListener(viewEvents, 'topChange', (event) => {
      const host = findChangedHost(event.nativeEvent.target);
      if (host && isSwitch(host)) beginPress(host, 'press')();
      else recordTyping(host, event.nativeEvent.text);
    });
    addListener(viewEvents, 'topSubmitEditing', () => recordKey('enter'));
    addListener(viewEvents, 'topRequestClose', () => recordKey('back'));
    addListener(getDefaultExport('Libraries/EventEmitter/RCTDeviceEventEmitter'), 'hardwareBackPress', () =>
      recordKey('back'),
    );
    findKeyboardModule();
  }
}
