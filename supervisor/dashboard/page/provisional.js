// Updates the timeline rows that a later event can change or replace: a pending request, and the report of a tap whose
// call has not ended.
import { fetchHistory, sleepUntilVisible } from './api.js';
import { updateRow } from './row.js';

/** A row can also change without a new row, as when the app reloads or the filter hides the replacement. */
const POLL_INTERVAL_MS = 1000;

/**
 * Polls the provisional rows of rowList until the signal is aborted. Returns a function that refreshes them at once.
 * @param {HTMLElement} rowList @param {string} project @param {Record<string, string>} filter @param {AbortSignal} signal
 */
export function watchProvisionalRows(rowList, project, filter, signal) {
  let isRefreshing = false;
  let isRefreshRequested = false;

  async function fetchCurrentRows() {
    const elements = /** @type {HTMLElement[]} */ ([...rowList.querySelectorAll('[data-provisional]')]);
    if (elements.length === 0) return;
    const seqs = elements.map((element) => element.dataset.seq).join(' ');
    const rowPage = await fetchHistory(project, { ...filter, seqs });
    if (!rowPage) return;
    const rowsBySeq = new Map(rowPage.rows.map((row) => [String(row.seq), row]));
    for (const element of elements) {
      const row = rowsBySeq.get(element.dataset.seq ?? '');
      if (row) updateRow(element, row, filter.text ?? '');
      else element.remove();
    }
  }

  async function refreshRows() {
    isRefreshRequested = true;
    if (isRefreshing) return;
    isRefreshing = true;
    while (isRefreshRequested && !signal.aborted) {
      isRefreshRequested = false;
      await fetchCurrentRows();
    }
    isRefreshing = false;
  }

  (async () => {
    while (await sleepUntilVisible(POLL_INTERVAL_MS, signal)) await refreshRows();
  })();
  return refreshRows;
}
