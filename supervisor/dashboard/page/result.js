// A tab that shows the last recorded result of an operation, and can call it again.
import { buildUrl, callOperation, fetchHistory, subscribe } from './api.js';
import { formatTime, h, renderError, renderNotice, setChildren } from './dom.js';
import { syncInputWithLocation } from './location.js';

/**
 * @param {TabContext} context @param {string} operation
 * @param {{name: string, placeholder: string}} [argument] An optional argument that filters the result.
 */
export function createResultTab(context, operation, argument) {
  const { project, device, signal } = context;
  const sourceLabel = h('span', argument ? 'muted' : 'muted grow');
  const body = h(
    'div',
    {},
    renderNotice('Not read yet', 'Results that an agent reads appear here.', `rnws ${operation}`),
  );
  const refreshButton = h('button', {}, 'Refresh');
  const field = argument && h('input', { ...argument, className: 'grow', ariaLabel: argument.placeholder });
  if (field) syncInputWithLocation(field, signal);

  /** @param {Event} event */
  async function refreshResult(event) {
    event.preventDefault();
    const args = field?.value ? { [field.name]: field.value } : {};
    refreshButton.disabled = true;
    const { text, error } = await callOperation(context, operation, { args });
    refreshButton.disabled = false;
    setChildren(sourceLabel, `Read by this page at ${formatTime(new Date().toISOString())}`);
    setChildren(body, error ? renderError(error) : h('pre', {}, formatResult(text)));
  }

  let afterSeq = 0;
  const getUrl = () => buildUrl(`${project}/live`, { operation, device, after: afterSeq });
  subscribe(getUrl, signal, async (/** @type {RowPage} */ page) => {
    afterSeq = page.next;
    const lastSuccess = page.rows.findLast((row) => !row.data?.error);
    const completeRow =
      lastSuccess && (await fetchHistory(project, { before: lastSuccess.seq + 1, whole: true }))?.rows[0];
    if (!completeRow?.data?.result) return;
    const argumentValue = argument && completeRow.data.args?.[argument.name];
    setChildren(
      sourceLabel,
      `As session ${completeRow.data.session} read ${argumentValue || 'it'} at ${formatTime(completeRow.time)}`,
    );
    setChildren(body, h('pre', {}, formatResult(completeRow.data.result)));
  });

  return [
    h('form', { className: 'line', autocomplete: 'off', onsubmit: refreshResult }, field ?? sourceLabel, refreshButton),
    field && sourceLabel,
    body,
  ];
}

/** Indents the text if it is JSON. */
function formatResult(text = '') {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}
