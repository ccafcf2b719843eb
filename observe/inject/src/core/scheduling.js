import { globals } from './state.js';

/**
 * Runs `task` after the current task.
 * @type {(task: () => void) => void}
 */
export const scheduleMicrotask = globals.queueMicrotask || globals.setImmediate;

/**
 * setTimeout, captured before the script's task timing and the app's fake timers replace it.
 * @type {(task: () => void, delayMs: number) => unknown}
 */
export const setUntrackedTimeout = globals.setTimeout?.bind(globals);
