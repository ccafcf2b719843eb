import { callOperation, sleepUntilVisible } from './api.js';
import { h, renderError, renderNotice, renderPill, setChildren } from './dom.js';

const MAX_SAMPLES = 40;

/** @typedef {{name: string, value: number, unit: string, source: string, available: boolean, reason?: string}} Metric */

/** @param {TabContext} context */
export function createPerformanceTab(context) {
  const charts = h('div', 'stack');
  const findings = h('div', 'stack');
  const diagnoseButton = h('button', { onclick: runDiagnosis }, 'Diagnose');
  /** @type {Map<string, number[]>} */
  const series = new Map();

  /** @param {Metric} metric */
  function renderChart({ name, value, unit, source }) {
    const values = [...(series.get(name) ?? []), value].slice(-MAX_SAMPLES);
    series.set(name, values);
    const maxValue = Math.max(...values) || 1;
    const bars = values.map((sample) => {
      const bar = h('span');
      bar.style.height = `${(100 * sample) / maxValue}%`;
      return bar;
    });
    const valueElement = h('span', 'figure', value.toLocaleString(undefined, { maximumFractionDigits: 1 }));
    return h(
      'div',
      { className: 'item', title: source },
      h('div', 'muted clip', name.replaceAll('_', ' ')),
      h('div', {}, valueElement, ' ', h('span', 'muted', unit)),
      h('div', 'spark', bars),
    );
  }

  /** @param {Metric[]} metrics */
  function renderCharts(metrics) {
    const unavailableMetrics = metrics.filter((metric) => !metric.available);
    const title = unavailableMetrics.map(({ name, reason }) => `${name}: ${reason}`).join('\n');
    return [
      h('div', 'charts', metrics.filter((metric) => metric.available).map(renderChart)),
      unavailableMetrics.length > 0 &&
        h(
          'p',
          { className: 'muted', title },
          `Not available: ${unavailableMetrics.map(({ name }) => name).join(', ')}`,
        ),
    ];
  }

  async function runDiagnosis() {
    diagnoseButton.disabled = true;
    const { json, error } = await callOperation(context, 'diagnose', { json: true });
    diagnoseButton.disabled = false;
    setChildren(findings, error ? renderError(error) : renderDiagnosis(json));
  }

  (async () => {
    do {
      const { json, error } = await callOperation(context, 'perf', { json: true });
      setChildren(charts, error ? renderError(error) : renderCharts(json.metrics));
    } while (await sleepUntilVisible(1000, context.signal));
  })();
  runDiagnosis();
  return [h('div', 'line', h('h3', 'grow', 'Findings'), diagnoseButton), findings, h('h3', {}, 'Metrics'), charts];
}

/** @param {{findings: Record<string, string>[], unchecked: {rule: string, reason: string}[], caution?: string}} result */
function renderDiagnosis({ findings, unchecked, caution }) {
  const title = unchecked.map(({ rule, reason }) => `${rule}: ${reason}`).join('\n');
  return [
    caution && h('p', 'warn', caution),
    findings.length === 0 && renderNotice('No findings'),
    findings.map(({ severity = '', title: headline, evidence, source, suggestion }) =>
      h(
        'div',
        'item stack',
        h(
          'div',
          'line',
          renderPill(severity, /critical|high/.test(severity) ? 'bad' : 'warn'),
          h('b', 'grow', headline),
        ),
        h('p', {}, evidence),
        source && h('p', {}, h('code', {}, source)),
        h('p', 'muted', suggestion),
      ),
    ),
    unchecked.length > 0 &&
      h('p', { className: 'muted', title }, `Not checked: ${unchecked.map(({ rule }) => rule).join(', ')}`),
  ];
}
