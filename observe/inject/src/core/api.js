import { pollReply } from './calls.js';
import { flushEntries } from './events.js';
import { formatReplay } from './format.js';
import { guardThread, releaseThread } from './guard.js';
import { accountForCompilation, describeEngine } from './hermes.js';
import { now, state, toJSON } from './state.js';

/**
 * Returns the installation report, with the batches after entry number lastReceived. The supervisor also calls it to
 * fetch batches that it has missed.
 * @type {NonNullable<State['describeInstallation']>}
 */
function describeInstallation(lastReceived) {
  flushEntries();
  accountForCompilation();
  const missedBatches = state.backlog.filter((batch) => batch.lastEntry > lastReceived).map((batch) => batch.json);
  const report = {
    load: state.id,
    installedAt: state.installedAt,
    now: now(),
    sent: state.sentCount,
    hasStartupLog: state.hasStartupLog,
    engine: describeEngine(),
  };
  return `${toJSON(report).slice(0, -1)},"backlog":[${missedBatches.join(',')}],"replaced":${state.replacedBacklog || 'null'}}`;
}

/**
 * Defines the functions of __rnws that the Go side's expressions call. Each bundle supplies those that differ.
 * @param {Required<Pick<State, 'call' | 'heartbeat' | 'serializeValues'>>} bundleFunctions
 */
export function exposeAPI(bundleFunctions) {
  const commonFunctions = { poll: pollReply, formatReplay, guardThread, releaseThread, describeInstallation };
  Object.assign(state, commonFunctions, bundleFunctions);
}
