// The control channel's tap. It hits the topmost view, so an occluded button is not pressed.
import { setTimeout as sleep } from 'node:timers/promises';
import { handleTouchDown, handleTouchUp } from './pointer.js';
import { getViewsByTestID, hitTest, waitUntilStable } from './tree.js';

const PRESS_MS = 10;

/**
 * Taps a point, or the center of the view with a testID, and waits until the screen is stable.
 * @param {{testID?: string, x?: number, y?: number}} target
 */
export async function tap(target) {
  const { x, y } = target.testID === undefined ? target : findTappablePoint(target.testID);
  if (typeof x !== 'number' || typeof y !== 'number')
    throw new Error('the tap command requires "testID", or "x" and "y"');
  const view = handleTouchDown({ x, y });
  if (!view) throw new Error(`no view receives touches at ${x},${y}`);

  await sleep(PRESS_MS);
  handleTouchUp({ x, y });
  await waitUntilStable();
  return { x, y, type: view.node.type };
}

/** @param {string} testID */
function findTappablePoint(testID) {
  const views = getViewsByTestID(testID);
  if (views.length === 0) throw new Error(`no view has the testID "${testID}"`);
  for (const view of views) {
    const { x, y, width, height } = view.rect;
    const center = { x: x + width / 2, y: y + height / 2 };
    for (let hit = hitTest(center.x, center.y); hit; hit = hit.parent) if (hit === view) return center;
  }
  throw new Error(`the view with the testID "${testID}" is occluded or off the screen`);
}
