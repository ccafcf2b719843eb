// The JS thread's only channel to the native thread. It preserves the order of responses and events.
import { parentPort, workerData } from 'node:worker_threads';

/** @import { FromApp, Launch } from "./messages.js" */

const MAX_BACKLOG = 16 << 20;
const { backlog } = /** @type {Launch} */ (workerData);

/**
 * Blocks while the backlog exceeds MAX_BACKLOG, which bounds memory when the app logs faster than Metro reads.
 * @param {FromApp} message
 */
export function postMessage(message) {
  if ('text' in message) {
    for (let size = Atomics.load(backlog, 0); size > MAX_BACKLOG; size = Atomics.load(backlog, 0)) {
      Atomics.wait(backlog, 0, size);
    }
    Atomics.add(backlog, 0, message.text.length);
  }
  parentPort?.postMessage(message);
}
