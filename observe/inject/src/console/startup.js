import { recordEntry, sendMessage } from '../core/events.js';
import { formatMessage } from '../core/format.js';
import { globals, state } from '../core/state.js';

/** Records the console messages that src/startup-log.js has buffered, if the bundle has the prelude. */
export function recordStartupLog() {
  /** @type {Entry[] | undefined} */
  const entries = globals.__rnwsTakeStartupLog?.();
  if (!entries) return;
  state.hasStartupLog = true;
  sendMessage('started');
  entries.forEach(([time, level, text]) => {
    recordEntry([time, level, formatMessage([text])]);
  });
}
