// The input events of an app's window: touches, keys and rotation.
import { setImmediate as nextTask, setTimeout as sleep } from 'node:timers/promises';
import { emitDeviceEvent } from '../native/tasks.js';
import { getDimensions, getSafeArea, setOrientation } from './display.js';
import { DISCRETE_PRIORITY, dispatchEvent, recomputeLayout } from './fabric.js';
import { deleteCharacter, pressEnter, setKeyboardShown, typeCharacter } from './fields.js';
import { handleTouchDown, handleTouchMove, handleTouchUp } from './pointer.js';
import { getAllViews, getModals } from './tree.js';

/** @import { Input } from "../messages.js" */

function pressBack() {
  if (setKeyboardShown(false)) return;
  const modal = getModals().at(-1);
  if (modal) dispatchEvent(modal.node, 'topRequestClose', {}, DISCRETE_PRIORITY);
  else emitDeviceEvent('hardwareBackPress', null);
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = { BACK: pressBack, ENTER: pressEnter, DEL: deleteCharacter };

/** @param {boolean} isLandscape */
function rotate(isLandscape) {
  setOrientation(isLandscape);
  recomputeLayout();
  emitDeviceEvent('didUpdateDimensions', getDimensions());
  for (const { node } of getAllViews()) {
    if (node.type === 'RNCSafeAreaProvider') dispatchEvent(node, 'topInsetsChange', getSafeArea());
  }
}

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** Queues events behind earlier input, as Android's dispatcher does. @param {Input[]} events */
export function enqueueInput(events) {
  const completion = queue.then(() => dispatchInput(events));
  queue = completion.catch(() => {});
  return completion;
}

/** Each event is a separate task, so React commits between events. @param {Input[]} events */
async function dispatchInput(events) {
  for (const event of events) {
    if ('touch' in event) ({ down: handleTouchDown, move: handleTouchMove, up: handleTouchUp })[event.touch](event);
    else if ('key' in event) KEYS[event.key]?.();
    else if ('character' in event) typeCharacter(event.character);
    else if ('landscape' in event) rotate(event.landscape);
    else if ('url' in event) emitDeviceEvent('url', { url: event.url });
    await ('waitMs' in event ? sleep(event.waitMs) : nextTask());
  }
}
