import { h, renderIfChanged, renderNotice, setChildren } from './dom.js';
import { buildLink, parseLocation } from './location.js';
import { createMirrorPane } from './mirror.js';
import { createStatePane } from './state.js';
import {
  renderBranch,
  renderBuildStatus,
  renderErrorCount,
  renderFreshness,
  renderMemory,
  renderMetroStatus,
  renderName,
  renderServices,
  renderState,
  renderSuiteStatus,
} from './status.js';
import { createTimelinePane } from './timeline.js';

/** @param {string} project @param {AbortSignal} signal @returns {View<Overview>} */
export function createProjectView(project, signal) {
  const summary = h('div', 'summary line');
  const panes = [createTimelinePane, createMirrorPane, createStatePane].map((pane) => pane(project, signal));
  const grid = h(
    'div',
    'project',
    summary,
    panes.map((pane) => pane.element),
  );
  const notFoundNotice = renderNotice('Unknown project', 'The supervisor has no project with this ID.', 'rnws status');
  const element = h('div', 'whole');
  setChildren(element, grid, notFoundNotice);

  return {
    element,
    update({ cards }) {
      const card = cards.find((candidate) => candidate.id === project);
      grid.hidden = !card;
      notFoundNotice.hidden = Boolean(card);
      if (!card) return;
      const bindings = card.bindings ?? [];
      const chosenDevice = parseLocation().query.get('device'); // it may have been released since
      const device = (bindings.find((binding) => binding.device === chosenDevice) ?? bindings[0])?.device ?? '';
      renderIfChanged(summary, [{ ...card, routes: null }, device, location.hash], () => [
        h('h1', { title: card.root }, renderName(card)),
        renderState(card),
        renderBranch(card),
        h('span', 'muted', renderMetroStatus(card)),
        h('span', 'muted', renderMemory(card)),
        renderServices(card),
        renderFreshness(card),
        renderErrorCount(card),
        renderSuiteStatus(card),
        h('div', 'build muted grow clip', renderBuildStatus(card)),
        bindings.length > 1 && h('nav', { ariaLabel: 'Devices' }, bindings.map(createDeviceLinkRenderer(device))),
      ]);
      for (const pane of panes) pane.update({ card, device });
    },
  };
}

/** @param {string} selectedDevice */
const createDeviceLinkRenderer = (selectedDevice) => (/** @type {Binding} */ binding) =>
  h(
    'a',
    { href: buildLink({ device: binding.device }), ariaCurrent: binding.device === selectedDevice ? 'true' : null },
    binding.name,
  );
