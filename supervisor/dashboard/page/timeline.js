// A scrolling list of a project's events. It follows new events while scrolled to the end, and otherwise pages from
// the store.
import { buildUrl, fetchHistory, subscribe } from './api.js';
import { h, renderNotice, setChildren } from './dom.js';
import { buildLink, parseLocation, syncInputWithLocation } from './location.js';
import { watchProvisionalRows } from './provisional.js';
import { renderRow } from './row.js';

const FAMILIES = 'interaction introspection navigation lifecycle testing network console metro native service'.split(
  ' ',
);
/** The kinds of events that can replace a provisional row. */
const REPLACING_KINDS = ['request', 'action', 'call'];
const MAX_ROWS_WHILE_FOLLOWING = 300;
const MAX_ROWS = 1200;
/** Less than the height of a row, so that a new row cannot be hidden while the list counts as scrolled to the end. */
const END_TOLERANCE_PX = 8;

/** @param {string} project @param {AbortSignal} signal @returns {Pane} */
export function createTimelinePane(project, signal) {
  const familySelect = h(
    'select',
    { ariaLabel: 'Family' },
    h('option', { value: '' }, 'all families'),
    FAMILIES.map((name) => h('option', {}, name)),
  );
  const textInput = h('input', {
    className: 'grow',
    type: 'search',
    name: 'text',
    placeholder: 'Filter',
    autocomplete: 'off',
    ariaLabel: 'Filter by text',
  });
  syncInputWithLocation(textInput, signal);
  const errorsCheckbox = h('input', { type: 'checkbox' });
  const toolbar = h(
    'div',
    'bar line',
    h('h2', {}, 'Timeline'),
    textInput,
    familySelect,
    h('label', 'line', errorsCheckbox, 'Errors'),
  );
  toolbar.oninput = () =>
    location.replace(buildLink({ family: familySelect.value, errors: errorsCheckbox.checked ? '1' : '' }));

  const element = h('section', { className: 'pane panel timeline', ariaLabel: 'Timeline' }, toolbar);
  /** @type {{key: string, controller: AbortController} | undefined} */
  let activeFilter;

  return {
    element,
    update() {
      const { query } = parseLocation();
      const filter = Object.fromEntries(['family', 'text', 'errors'].map((name) => [name, query.get(name) ?? '']));
      if (activeFilter?.key === JSON.stringify(filter)) return;
      activeFilter?.controller.abort();
      activeFilter = { key: JSON.stringify(filter), controller: new AbortController() };
      familySelect.value = filter.family ?? '';
      errorsCheckbox.checked = Boolean(filter.errors);
      while (toolbar.nextSibling) toolbar.nextSibling.remove();
      element.append(...createEventList(project, filter, AbortSignal.any([signal, activeFilter.controller.signal])));
    },
  };
}

/** @param {string} project @param {Record<string, string>} filter @param {AbortSignal} signal */
function createEventList(project, filter, signal) {
  const rowList = h('div', filter.text ? 'filtered' : '');
  const refreshProvisionalRows = watchProvisionalRows(rowList, project, filter, signal);
  const emptyNotice = h(
    'div',
    { hidden: true },
    renderNotice('No events', 'Matching events appear here as they happen.'),
  );
  const tabStopProperties = { tabIndex: 0, role: 'group', ariaLabel: 'Events: the arrow keys go from one to the next' };
  const scroller = h(
    'div',
    { ...tabStopProperties, className: 'rows', onscroll: handleScroll, onkeydown: handleKeyDown },
    rowList,
    emptyNotice,
  );
  const jumpButton = h(
    'button',
    { className: 'latest primary', hidden: true, onclick: () => startFollowing(0) },
    'Jump to latest',
  );
  let followController = new AbortController();
  let hasOlder = false;
  let isPaging = false;
  let wasAtEnd = true;
  new ResizeObserver(() => {
    if (wasAtEnd) scroller.scrollTo(0, scroller.scrollHeight);
  }).observe(scroller);
  new ResizeObserver(updateJumpButton).observe(rowList);

  const getSeq = (/** @type {Element | null} */ row) => Number(/** @type {HTMLElement} */ (row)?.dataset.seq ?? 0);
  const renderRows = (/** @type {RowPage} */ rowPage) =>
    rowPage.rows.map((row) => renderRow(project, row, filter.text ?? ''));
  const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < END_TOLERANCE_PX;

  function updateJumpButton() {
    jumpButton.hidden = !followController.signal.aborted && isAtEnd();
  }

  /** Returns whether scrolling would move a row that the user has opened or focused, and can see. */
  function hasVisibleActiveRow() {
    const top = scroller.getBoundingClientRect().top;
    return [...rowList.querySelectorAll('[open], :focus-visible')].some(
      (element) => element.getBoundingClientRect().bottom > top,
    );
  }

  /** Removes the oldest rows, and preserves the scroll position of the others. @param {number} maxCount */
  function removeOldestRows(maxCount) {
    const distanceFromEnd = scroller.scrollHeight - scroller.scrollTop;
    for (let rowCount = rowList.childElementCount; rowCount > maxCount; rowCount--) {
      rowList.firstElementChild?.remove();
      hasOlder = true;
    }
    scroller.scrollTop = scroller.scrollHeight - distanceFromEnd;
  }

  /**
   * Moves the focus with the arrow keys. The list is a single tab stop, because it is unbounded.
   * @param {KeyboardEvent} event
   */
  function handleKeyDown(event) {
    if (event.key !== 'ArrowUp' && event.key !== 'ArrowDown') return;
    const row = /** @type {Element} */ (event.target).closest('.row');
    const adjacentRow = event.key === 'ArrowUp' ? row?.previousElementSibling : row?.nextElementSibling;
    const bottom = scroller.getBoundingClientRect().bottom;
    const targetRow = row
      ? adjacentRow
      : [...rowList.children].findLast((child) => child.getBoundingClientRect().top < bottom);
    if (!targetRow) return;
    event.preventDefault();
    targetRow.querySelector('summary')?.focus();
  }

  function stopFollowing() {
    followController.abort();
    jumpButton.hidden = false;
  }

  /** @param {number} afterSeq The last displayed seq; 0 clears the list. */
  function startFollowing(afterSeq) {
    followController.abort();
    followController = new AbortController();
    jumpButton.hidden = true;
    const streamSignal = AbortSignal.any([signal, followController.signal]);
    const getUrl = () => buildUrl(`${project}/live`, { ...filter, after: afterSeq });
    subscribe(getUrl, streamSignal, (/** @type {RowPage} */ rowPage) => {
      const isReading = afterSeq > 0 && (!isAtEnd() || hasVisibleActiveRow());
      if (streamSignal.aborted) return;
      if (isReading && (rowPage.more || rowList.childElementCount > MAX_ROWS)) return stopFollowing();
      if (rowPage.more || afterSeq === 0) {
        setChildren(rowList);
        hasOlder = rowPage.more;
      }
      afterSeq = rowPage.next;
      rowList.append(...renderRows(rowPage));
      emptyNotice.hidden = rowList.childElementCount > 0;
      if (rowPage.rows.some((row) => REPLACING_KINDS.includes(row.kind))) refreshProvisionalRows();
      if (isReading) return;
      removeOldestRows(MAX_ROWS_WHILE_FOLLOWING);
      scroller.scrollTop = scroller.scrollHeight;
    });
  }

  async function handleScroll() {
    wasAtEnd = isAtEnd();
    updateJumpButton();
    if (isPaging) return;
    isPaging = true;
    if (hasOlder && scroller.scrollTop < 200) await loadOlderRows();
    else if (followController.signal.aborted && isAtEnd()) await loadNewerRows();
    isPaging = false;
  }

  async function loadOlderRows() {
    const beforeSeq = getSeq(rowList.firstElementChild);
    const rowPage = await fetchHistory(project, { ...filter, before: beforeSeq });
    if (!rowPage || beforeSeq !== getSeq(rowList.firstElementChild)) return;
    const distanceFromEnd = scroller.scrollHeight - scroller.scrollTop;
    rowList.prepend(...renderRows(rowPage));
    scroller.scrollTop = scroller.scrollHeight - distanceFromEnd;
    hasOlder = rowPage.more;
    for (let rowCount = rowList.childElementCount; rowCount > MAX_ROWS; rowCount--) {
      rowList.lastElementChild?.remove();
      stopFollowing();
    }
  }

  async function loadNewerRows() {
    const rowPage = await fetchHistory(project, { ...filter, after: getSeq(rowList.lastElementChild), forward: true });
    if (!rowPage || !followController.signal.aborted) return;
    rowList.append(...renderRows(rowPage));
    removeOldestRows(MAX_ROWS);
    if (!rowPage.more) startFollowing(rowPage.next);
  }

  startFollowing(0);
  return [scroller, jumpButton];
}
