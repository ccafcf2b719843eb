import { buildUrl, subscribe } from './api.js';
import { createCardView } from './card.js';
import { h, renderIfChanged, renderNotice, renderPill } from './dom.js';
import { isRunning, renderBindingChecks } from './status.js';

/** @param {AbortSignal} signal @returns {View<Overview>} */
export function createOverviewView(signal) {
  const emptyState = h('div');
  const totals = h('span', 'muted grow');
  const filter = h('input', { type: 'search', placeholder: 'Filter by name or branch', ariaLabel: 'Filter projects' });
  const runningGrid = h('div', 'cards');
  const idleList = h('div', 'panel idle');
  const devices = h('div', 'panel devices');
  /** @type {Map<string, ReturnType<typeof createCardView>>} */
  const views = new Map();
  /** @type {Record<string, Frame>} */
  const doctorResults = {};
  /** @type {Card[]} */
  let cards = [];

  /** @param {HTMLElement} container @param {Card[]} containedCards */
  function renderGroup(container, containedCards) {
    const elements = containedCards.map((card) => {
      const view = views.get(card.id) ?? createCardView(card.id, signal);
      views.set(card.id, view);
      view.update({ card, doctorResult: doctorResults[card.id] });
      return view.element;
    });
    container.hidden = elements.length === 0;
    renderIfChanged(
      container,
      containedCards.map((card) => card.id),
      () => elements,
    );
  }

  function renderCards() {
    const filterText = filter.value.trim().toLowerCase();
    const matches = cards.filter((card) => `${card.fullName} ${card.branch}`.toLowerCase().includes(filterText));
    totals.textContent = formatTotals(cards) + (filterText && ` · ${matches.length} shown`);
    renderGroup(runningGrid, matches.filter(isRunning));
    renderGroup(
      idleList,
      matches.filter((card) => !isRunning(card)),
    );
  }

  filter.oninput = renderCards;
  subscribe(
    () => buildUrl('doctor'),
    signal,
    (/** @type {Record<string, Frame>} */ results) => {
      Object.assign(doctorResults, results);
      renderCards();
    },
  );

  return {
    element: h(
      'div',
      'overview stack',
      emptyState,
      h('div', 'line', h('h1', {}, 'Projects'), totals, filter),
      runningGrid,
      idleList,
      h('h1', {}, 'Devices'),
      devices,
    ),
    update(overview) {
      cards = overview.cards.toSorted(
        (a, b) => getSortRank(a) - getSortRank(b) || a.fullName.localeCompare(b.fullName, 'en', { numeric: true }),
      );
      const isIdle = cards.every((card) => card.state === 'stopped');
      const help = "In an app's directory, start its Metro. Add --web, or --device NAME, to run the app too.";
      emptyState.hidden = !isIdle;
      renderIfChanged(emptyState, null, () => h('div', 'panel', renderNotice('Nothing is up', help, 'rnws up')));
      renderCards();
      const bindings = cards.flatMap((card) => card.bindings ?? []);
      renderIfChanged(devices, [overview.devices, bindings], () => renderDeviceTable(overview.devices, bindings));
    },
  };
}

/** Running projects come first, then suspended ones, then stopped ones. @param {Card} card */
const getSortRank = (card) => ['suspended', 'stopped'].indexOf(card.state);

/** Returns the number of projects in each state, and their memory. @param {Card[]} cards */
function formatTotals(cards) {
  const counts = [...new Set(cards.map((card) => card.state))].map(
    (state) => `${cards.filter((card) => card.state === state).length} ${state}`,
  );
  const megabytes = cards.reduce((sum, card) => sum + (card.memory?.totalMb ?? 0), 0);
  return counts.join(', ') + (megabytes > 0 ? ` · ${megabytes} MB` : '');
}

/** @param {Device[]} devices @param {Binding[]} bindings */
function renderDeviceTable(devices, bindings) {
  if (devices.length === 0) return renderNotice('No devices', 'Connect a phone or start an emulator.', 'rnws devices');
  const headings = ['Device', 'State', 'Holder', 'Waiting', 'Proof'].map((heading) => h('th', {}, heading));
  const rows = devices.map((device) => {
    const binding = bindings.find((candidate) => candidate.device === device.id);
    const cells = [
      [h('b', {}, device.name), h('div', 'muted', `${device.platform} · ${device.id}`)],
      renderPill(device.state, device.state === 'ready' ? 'good' : '', device.remedy),
      [
        device.holder || h('span', 'muted', 'free'),
        device.project && device.project !== device.holder && h('div', 'muted', `for ${device.project}`),
      ],
      device.waiters.join(', '),
      binding && h('div', 'line', renderBindingChecks(binding)),
    ];
    return h(
      'tr',
      {},
      cells.map((cell) => h('td', {}, cell)),
    );
  });
  return h('table', {}, h('thead', {}, h('tr', {}, headings)), h('tbody', {}, rows));
}
