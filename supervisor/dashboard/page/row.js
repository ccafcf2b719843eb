// Renders one timeline event, collapsed and expanded.
import { buildUrl, fetchHistory } from './api.js';
import { formatDuration, formatTime, h, renderIfChanged, setChildren } from './dom.js';

/** @type {Record<string, string>} */
const TONES = { debug: 'muted', warn: 'warn' };

/** @param {string} project @param {Row} row @param {string} filterText The text to highlight. */
export function renderRow(project, row, filterText) {
  const element = h('details', 'row', h('summary', { tabIndex: -1 }));
  Object.assign(element.dataset, { seq: row.seq, family: row.family });
  updateRow(element, row, filterText);
  const detail = h('div', 'detail stack', h('p', 'muted', 'Loading…'));
  let isLoaded = false;
  element.addEventListener('toggle', async () => {
    if (!element.open || isLoaded) return;
    element.append(detail);
    const page = await fetchHistory(project, { before: row.seq + 1, whole: true });
    const expandedRow = page?.rows[0];
    isLoaded = Boolean(page);
    const reason = page ? 'This event is no longer stored.' : 'The supervisor did not answer. Open the row again.';
    setChildren(detail, expandedRow ? renderDetail(project, expandedRow) : h('p', 'warn', reason));
    const scrollToRow = () => element.open && element.scrollIntoView({ block: 'nearest' });
    for (const image of element.querySelectorAll('img')) image.onload = scrollToRow;
    scrollToRow();
  });
  return element;
}

/** Renders the current state of row into its element. @param {HTMLElement} element @param {Row} row @param {string} filterText */
export function updateRow(element, row, filterText) {
  element.toggleAttribute('data-provisional', Boolean(row.provisional));
  const highlightText = (/** @type {string} */ text) => highlightMatch(text, filterText);
  const tone = row.failed ? 'bad' : row.title ? 'muted' : (TONES[row.level] ?? '');
  renderIfChanged(/** @type {HTMLElement} */ (element.firstElementChild), row.message, () => [
    h('span', 'muted', formatTime(row.time)),
    h('span', 'family', highlightText(row.family)),
    row.title && h('b', row.failed ? 'bad' : '', highlightText(row.title)),
    row.badge && h('span', `pill ${row.failed ? 'bad' : 'warn'}`, highlightText(row.badge)),
    h('span', `message grow clip ${tone}`, highlightText(row.message)),
    row.session &&
      h('span', { className: 'muted session clip', title: row.session }, h('bdi', {}, highlightText(row.session))),
    row.title && h('span', {}, formatDuration(row.data.milliseconds)),
  ]);
}

/** Marks the first case-insensitive match of filterText. @param {string} text @param {string} filterText */
function highlightMatch(text, filterText) {
  const match = filterText && new RegExp(filterText.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i').exec(text);
  if (!match) return text;
  return [text.slice(0, match.index), h('mark', {}, match[0]), text.slice(match.index + match[0].length)];
}

/** Returns the titles and values of an expanded row. @param {Row} row @returns {[string, unknown][]} */
function getDetailParts({ title, text, message, data, errorSource }) {
  if (title) {
    return [
      ['Arguments', data.args],
      [data.error ?? 'Result', data.result],
    ];
  }
  if (errorSource) {
    return [
      ['', message],
      [errorSource.location ?? 'Stack', errorSource.trace],
    ];
  }
  return [
    ['', text],
    ['Data', data],
  ];
}

/** @param {string} project @param {Row} row */
function renderDetail(project, row) {
  const { seq, time, source, level, device, data } = row;
  const isCall = Boolean(row.title);
  const metadata = [`#${seq}`, new Date(time).toLocaleString(), source, level, device];
  if (isCall) metadata.push(`session ${data.session}`, `through ${data.front}`);
  /** @type {string[]} */
  const artifacts = (isCall && data.artifacts) || [];
  return [
    h('p', 'muted', metadata.filter(Boolean).join(' · ')),
    getDetailParts(row).map(
      ([title, value]) =>
        Boolean(value) && [title && h('h3', {}, title), h('pre', {}, highlightDiffs(formatValue(value)))],
    ),
    h('div', 'line', artifacts.map(createArtifactRenderer(project))),
  ];
}

/** @param {unknown} value */
const formatValue = (value) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

/** Colors the removed and added lines of a unified diff in the text. @param {string} text */
function highlightDiffs(text) {
  let isInHunk = false;
  return text.split(/^/m).map((line) => {
    isInHunk = line.startsWith('@@ -') || (isInHunk && /^[-+ ]/.test(line));
    const tone = isInHunk && { '-': 'bad', '+': 'good' }[line.charAt(0)];
    return tone ? h('span', tone, line) : line;
  });
}

/** @param {string} project */
const createArtifactRenderer = (project) => (/** @type {string} */ name) =>
  /\.(png|jpg)$/.test(name)
    ? h('img', { src: buildUrl(`${project}/artifact`, { name }), alt: name, title: name })
    : h('code', {}, name);
