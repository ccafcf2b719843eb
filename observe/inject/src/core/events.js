// Entries are numbered and sent in batches. A batch stays in the backlog until the supervisor acknowledges it, so a
// batch that was not received can be fetched later.

import { accountForCompilation } from './hermes.js';
import { scheduleMicrotask } from './scheduling.js';
import { globals, state, toJSON } from './state.js';

const MAX_BATCH_LENGTH = 65536;
const MAX_BACKLOG_LENGTH = 2 * 1024 * 1024;

let pendingLength = 0;
let isFlushScheduled = false;

/** @param {string} payload */
export function sendMessage(payload) {
  try {
    globals[options.binding](payload);
  } catch (_noBinding) {
    // The supervisor detects the missing batch at its next heartbeat, and fetches the backlog.
  }
}

function dropOldestBatch() {
  state.backlogLength -= state.backlog.shift()?.json.length || 0;
}

export function flushEntries() {
  if (state.pendingEntries.length === 0) return;
  const json = `{"load":${toJSON(state.id)},"first":${state.sentCount + 1},"entries":[${state.pendingEntries.join(',')}]}`;
  state.sentCount += state.pendingEntries.length;
  state.pendingEntries = [];
  pendingLength = 0;

  state.backlog.push({ lastEntry: state.sentCount, json });
  state.backlogLength += json.length;
  while (state.backlogLength > MAX_BACKLOG_LENGTH && state.backlog.length > 1) dropOldestBatch();
  sendMessage(json);
}

/**
 * Queues an entry. Errors are sent immediately, because the app may be about to crash. Other entries are sent at the
 * end of the current task, which precedes any reload that the task requested.
 * @param {Entry} entry
 */
export function recordEntry(entry) {
  const json = toJSON(entry);
  state.pendingEntries.push(json);
  pendingLength += json.length;
  if (entry[1] === 'error' || pendingLength > MAX_BATCH_LENGTH) {
    flushEntries();
  } else if (!isFlushScheduled) {
    isFlushScheduled = true;
    scheduleMicrotask(() => {
      isFlushScheduled = false;
      flushEntries();
    });
  }
}

/** @type {NonNullable<State['heartbeat']>} */
export function handleHeartbeat(runId, lastStored) {
  flushEntries();
  accountForCompilation();
  while (runId === state.id && state.backlog[0] && state.backlog[0].lastEntry <= lastStored) dropOldestBatch();
  const isDebuggerAttached = globals.DebuggerInternal?.isDebuggerAttached === true;
  return `{"load":${toJSON(state.id)},"sent":${state.sentCount},"isDebuggerAttached":${isDebuggerAttached}}`;
}
