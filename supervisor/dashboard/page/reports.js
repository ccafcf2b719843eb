// Lists the reports of `rnws diff`.
import { buildUrl, fetchJson, subscribe } from './api.js';
import { formatCount, h, renderIfChanged, renderNotice, renderPill } from './dom.js';

/** @typedef {{name: string, time: string, base: {commit: string, description: string}, device: string, flows: string[], changes: number}} DiffReport */

/** @param {TabContext} context */
export function createDiffsTab({ project, signal }) {
  const element = h('div', 'stack');

  /** @param {DiffReport} report */
  function renderReport({ name, time, base, device, flows, changes }) {
    const href = buildUrl(`${project}/report`, { name });
    return h(
      'div',
      'item stack',
      h(
        'div',
        'line',
        changes ? renderPill(formatCount(changes, 'change'), 'warn') : renderPill('no change', 'good'),
        h('a', { className: 'grow clip', href, target: '_blank', rel: 'noopener noreferrer' }, flows.join(', ')),
      ),
      h(
        'p',
        'muted',
        `${new Date(time).toLocaleString()} · ${base.commit.slice(0, 8)} (${base.description}) · ${device}`,
      ),
    );
  }

  async function showReports() {
    /** @type {DiffReport[] | undefined} */
    const reports = await fetchJson(`${project}/reports`);
    if (!reports) return;
    // The links contain the token, which changes when the dashboard restarts.
    renderIfChanged(element, [reports, buildUrl('')], () =>
      reports.length
        ? reports.map(renderReport)
        : renderNotice('No reports yet', 'Compare a flow with the base commit.', 'rnws diff FLOW'),
    );
  }
  subscribe(() => buildUrl(`${project}/live`, { operation: 'diff' }), signal, showReports);
  return element;
}
