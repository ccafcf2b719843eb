import { sendMessage } from './events.js';
import { globals, now, state } from './state.js';

/**
 * Blocks the JavaScript thread while the supervisor sends requests that interrupt it, so that no interrupt occurs in
 * the app's code. Returns at state.guardDeadline, which releaseThread moves.
 * @type {NonNullable<State['guardThread']>}
 */
export function guardThread(timeoutMs) {
  // The engine's step state points into this function's bytecode, which must outlive a newer script's installation.
  state.retainedGuards = (state.retainedGuards || []).concat(guardThread);
  if (typeof globals[options.binding] !== 'function') return 'null';
  const startTime = now();
  state.guardDeadline = startTime + timeoutMs;
  sendMessage('guarding');
  // The iteration limit ends the loop if a fake clock is frozen.
  for (let iteration = 0; now() < state.guardDeadline; iteration++) {
    if (iteration > 1e6 && now() === startTime) break;
  }
  return 'null';
}

/** @type {NonNullable<State['releaseThread']>} */
export function releaseThread(delayMs) {
  state.guardDeadline = now() + delayMs;
}
