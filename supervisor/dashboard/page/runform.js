// The form that starts a flow or the suite. The supervisor owns the run; the form only shows its state.
import { postRequest } from './api.js';
import { formatTime, h, renderError, renderIfChanged, renderPill, setChildren } from './dom.js';

/** @typedef {{flow: string, startTime: string, milestones: string[] | null, progress: string, stopped: boolean, result: Frame | null}} RunStatus */
/** @typedef {{parameters: string[], optional: string[]}} FlowParameters */

/** @param {TabContext} context @param {string} flow Empty for the suite. @param {string} startLabel */
export function createRunForm({ project, device }, flow, startLabel) {
  /** @type {Map<string, HTMLInputElement>} The inputs keep their values when the flow's parameters change. */
  const inputs = new Map();
  const heading = h('div', 'grow');
  const fields = h('div', 'fields');
  const startButton = h('button', 'primary', startLabel);
  const stopButton = h('button', { type: 'button', hidden: true, onclick: stopRun }, 'Stop');
  const problem = h('div', { role: 'alert' });
  const output = h('div', { className: 'stack', role: 'status' });

  /** @param {Event} event */
  async function startRun(event) {
    event.preventDefault();
    const currentInputs = [...fields.querySelectorAll('input')];
    const emptyInputs = currentInputs.filter((input) => input.required && !input.value);
    if (emptyInputs.length > 0) {
      setChildren(problem, h('p', 'bad', `Enter a value for ${emptyInputs.map((input) => input.name).join(', ')}.`));
      emptyInputs[0]?.focus();
      return;
    }
    const env = currentInputs.filter((input) => input.value).map((input) => `${input.name}=${input.value}`);
    setChildren(problem);
    showProblem(await postRequest(`${project}/runs/start`, { flow, device, env }));
  }

  async function stopRun() {
    showProblem(await postRequest(`${project}/runs/stop`, { flow }));
  }

  /** @param {ApiError | undefined} error */
  function showProblem(error) {
    setChildren(problem, error && renderError(error));
  }

  /** @param {string} name @param {boolean} isRequired */
  function renderField(name, isRequired) {
    const type = /pass|secret|token|key|pin/i.test(name) ? 'password' : 'text';
    const input = inputs.get(name) ?? h('input', { name, type });
    inputs.set(name, Object.assign(input, { required: isRequired, placeholder: isRequired ? 'required' : 'optional' }));
    return h('label', {}, h('span', 'muted', name), input);
  }

  return {
    element: h(
      'form',
      {
        className: 'item stack',
        ariaLabel: flow || 'Suite',
        autocomplete: 'off',
        noValidate: true,
        onsubmit: startRun,
      },
      h('div', 'line', heading, startButton, stopButton),
      fields,
      problem,
      output,
    ),
    heading,

    /** Shows one field for each parameter name of flows, the required ones first. @param {FlowParameters[]} flows */
    showParameters(flows) {
      const requiredNames = flows.flatMap(({ parameters }) => parameters);
      const names = [...new Set([...requiredNames, ...flows.flatMap(({ optional }) => optional)])];
      renderIfChanged(fields, [requiredNames, names], () =>
        names.map((name) => renderField(name, requiredNames.includes(name))),
      );
    },

    /** @param {RunStatus[]} runs @param {boolean} isRunningAnywhere Also true for a run that no page has started. */
    showRun(runs, isRunningAnywhere = false) {
      const run = runs.find((candidate) => candidate.flow === flow);
      const isRunning = run !== undefined && !run.result;
      const isExternal = isRunningAnywhere && !isRunning;
      startButton.disabled = isRunning || isExternal;
      stopButton.hidden = !isRunning;
      renderIfChanged(output, [run, isExternal], () =>
        isExternal
          ? h('p', {}, renderPill('running', 'warn'), ' started by an agent or on the command line')
          : run && renderRun(run),
      );
    },
  };
}

/** @param {RunStatus} run */
function renderRun(run) {
  const { startTime, milestones, progress, stopped, result } = run;
  const lines = result ? [result.text, ...(result.warnings ?? [])] : [...(milestones ?? []), progress || 'starting'];
  const text = lines.filter(Boolean).join('\n');
  return [
    h('p', {}, renderRunState(run), h('span', 'muted', ` started at ${formatTime(startTime)}`)),
    result?.error && !stopped && renderError(result.error),
    text && h('pre', {}, text),
  ];
}

/** @param {RunStatus} run */
function renderRunState({ stopped, result }) {
  if (!result) return renderPill(stopped ? 'stopping' : 'running', 'warn');
  if (!result.error && !result.foundFault) return renderPill('passed', 'good');
  if (stopped) return renderPill('stopped');
  return renderPill(result.error ? 'could not run' : 'failed', 'bad');
}
