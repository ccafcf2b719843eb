// The header's links to the overview and to the running projects.
import { h, renderIfChanged } from './dom.js';
import { isRunning } from './status.js';

// Beyond this total length of the names, the links would not fit in the header of a laptop's window.
const MAX_LINK_CHARACTERS = 80;

/** @param {HTMLElement} element @param {Card[]} cards @param {string} currentProject */
export function renderProjectNavigation(element, cards, currentProject) {
  const projects = cards
    .filter((card) => isRunning(card) || card.id === currentProject)
    .map(({ id, fullName }) => ({ id, fullName }));
  /** @param {{id: string, fullName: string}} project */
  const renderLink = ({ id, fullName }) =>
    h('a', { href: `#/${id}`, ariaCurrent: id === currentProject ? 'page' : null }, fullName);
  const areLinksTooLong = projects.map(({ fullName }) => fullName).join('  ').length > MAX_LINK_CHARACTERS;
  renderIfChanged(element, [projects, currentProject], () => [
    renderLink({ id: '', fullName: 'Overview' }),
    areLinksTooLong ? renderProjectMenu(projects, currentProject) : projects.map(renderLink),
  ]);
}

/** @param {{id: string, fullName: string}[]} projects @param {string} currentProject */
function renderProjectMenu(projects, currentProject) {
  const menu = h(
    'select',
    { ariaLabel: 'Project', oninput: () => location.assign(`#/${menu.value}`) },
    h('option', { value: '', disabled: true }, 'Go to a running project'),
    projects.map(({ id, fullName }) => h('option', { value: id }, fullName)),
  );
  menu.value = currentProject;
  return menu;
}
