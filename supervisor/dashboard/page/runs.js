// The Flows and Suite tabs, from which a user runs a flow or the suite.
import { buildUrl, subscribe } from './api.js';
import { formatCount, formatDuration, h, renderError, renderIfChanged, renderNotice, renderPill } from './dom.js';
import { createRunForm } from './runform.js';

/** @typedef {{runs: import('./runform.js').RunStatus[], suiteRunning: boolean}} RunsMessage */
/** @typedef {import('./runform.js').FlowParameters & {id: string, problem?: string}} LockedFlow */
/** @typedef {LockedFlow & {intent: string, status: string, changesState: boolean}} Flow */
/** @typedef {{time: string, passed: boolean, milliseconds: number, flows: Record<string, any>[]}} SuiteRun */

/** @param {TabContext} context @param {(message: RunsMessage) => void} onMessage */
const subscribeToRuns = ({ project, signal }, onMessage) =>
  subscribe(() => buildUrl(`${project}/runs`), signal, onMessage);

/** @param {TabContext} context */
export function createFlowsTab(context) {
  const element = h('div', 'stack');
  /** @type {Map<string, ReturnType<typeof createRunForm>>} */
  const forms = new Map();
  /** @type {RunsMessage['runs']} */
  let runs = [];

  /** @param {Flow} flow */
  function updateForm(flow) {
    const form = forms.get(flow.id) ?? createRunForm(context, flow.id, 'Run');
    forms.set(flow.id, form);
    renderIfChanged(form.heading, flow, () => renderFlowHeading(flow));
    form.showParameters([flow]);
    form.showRun(runs);
    return form.element;
  }

  /** @param {Frame} frame The result of `flow list`. */
  function showFlows({ json, error }) {
    /** @type {Flow[]} */
    const flows = json?.flows ?? [];
    const elements = flows.map(updateForm);
    renderIfChanged(element, [error, flows.map((flow) => flow.id)], () => {
      if (error) return renderError(error);
      return elements.length > 0
        ? elements
        : renderNotice('No flows', 'Use the app, then save it.', 'rnws flow save NAME');
    });
  }

  subscribe(() => buildUrl(`${context.project}/flows`), context.signal, showFlows);
  subscribeToRuns(context, (message) => {
    runs = message.runs;
    for (const form of forms.values()) form.showRun(runs);
  });
  return element;
}

/** @param {Flow} flow */
const renderFlowHeading = ({ id, intent, status, changesState, problem }) => [
  h(
    'div',
    'line',
    h('b', {}, id),
    renderPill(status, status === 'active' ? 'good' : ''),
    changesState && renderPill('changes state', 'warn'),
  ),
  h('p', problem ? 'bad' : 'muted', problem ?? intent),
];

/** @param {TabContext} context */
export function createSuiteTab(context) {
  const form = createRunForm(context, '', 'Run the suite');
  const notice = h('div');
  const historyList = h('div', 'stack');
  form.element.hidden = true;

  /** @param {{flows: LockedFlow[] | null, history: {runs: SuiteRun[]} | null, error?: ApiError}} message */
  function showSuite({ flows, history, error }) {
    const lockedFlows = flows ?? [];
    const runs = history?.runs ?? [];
    const isEmpty = lockedFlows.length === 0;
    form.element.hidden = isEmpty;
    notice.hidden = !isEmpty && !error;
    renderIfChanged(notice, error ?? null, () =>
      error
        ? renderError(error)
        : renderNotice('No locked flows', 'The suite runs the locked flows.', 'rnws flow lock FLOW'),
    );
    renderIfChanged(form.heading, lockedFlows, () => renderSuiteHeading(lockedFlows));
    form.showParameters(lockedFlows);
    renderIfChanged(historyList, runs, () =>
      runs.length > 0 ? runs.map(renderSuiteRun) : h('p', 'muted', 'No runs yet.'),
    );
  }

  subscribe(() => buildUrl(`${context.project}/flows`, { suite: true }), context.signal, showSuite);
  subscribeToRuns(context, ({ runs, suiteRunning }) => form.showRun(runs, suiteRunning));
  return [notice, form.element, h('h3', {}, 'History'), historyList];
}

/** @param {LockedFlow[]} flows */
const renderSuiteHeading = (flows) => [
  h('b', {}, formatCount(flows.length, 'locked flow')),
  h('p', 'muted', flows.map((flow) => flow.id).join(', ')),
  flows.map(({ id, problem }) => problem && h('p', 'bad', `${id} will fail: ${problem}`)),
];

/** @param {SuiteRun} run */
function renderSuiteRun({ time, passed, milliseconds, flows }) {
  const summary = ` ${new Date(time).toLocaleString()} · ${formatCount(flows.length, 'flow')} · ${formatDuration(milliseconds)}`;
  return h(
    'details',
    'item',
    h('summary', {}, passed ? renderPill('passed', 'good') : renderPill('failed', 'bad'), summary),
    flows.map((flow) => [
      h(
        'div',
        'line outcome',
        renderPill(flow.outcome, flow.outcome === 'passed' ? 'good' : 'bad'),
        h('span', 'grow', flow.id),
        h('span', 'muted', formatDuration(flow.milliseconds)),
      ),
      flow.failure && h('pre', {}, flow.failure),
    ]),
  );
}
