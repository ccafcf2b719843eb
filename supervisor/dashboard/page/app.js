import { buildUrl, server, subscribe } from './api.js';
import { renderIfChanged, renderNotice, setChildren } from './dom.js';
import { parseLocation } from './location.js';
import { createOverviewView } from './overview.js';
import { createProjectView } from './project.js';
import { renderProjectNavigation } from './projectnav.js';
import { restoreToken, saveToken } from './token.js';

const getElement = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {Overview | undefined} */
let overview;
/** @type {{project: string, view: View<Overview>, controller: AbortController} | undefined} */
let activeView;
let isTokenExpired = false;

function render() {
  if (!overview) return;
  saveToken(); // a history entry from before a restart has an expired token
  const { project } = parseLocation();
  if (activeView?.project !== project) {
    activeView?.controller.abort();
    const controller = new AbortController();
    activeView = {
      project,
      controller,
      view: project ? createProjectView(project, controller.signal) : createOverviewView(controller.signal),
    };
    setChildren(getElement('main'), activeView.view.element);
  }
  activeView.view.update(overview);

  renderProjectNavigation(getElement('#projects'), overview.cards, project);
  const title = project ? overview.cards.find((card) => card.id === project)?.fullName : 'Overview';
  document.title = `${title ?? 'Unknown project'} · rnws`;
}

/** @param {string} text @param {string} tone */
function showConnection(text, tone) {
  const connection = getElement('#connection');
  connection.className = `pill ${tone}`;
  renderIfChanged(connection, text, () => text);
}

async function handleDisconnect() {
  if (!isTokenExpired) showConnection('reconnecting: any rnws command starts the supervisor', 'bad');
  isTokenExpired = !(await restoreToken());
  if (!isTokenExpired) return;
  showConnection('address expired: run rnws open', 'bad');
  if (activeView) return;
  const explanation = 'Its token is missing or belongs to an earlier run of the dashboard. To get a new address, run:';
  renderIfChanged(getElement('main'), null, () => renderNotice('This address has expired', explanation, 'rnws open'));
}

addEventListener('hashchange', render);
subscribe(
  () => buildUrl('overview'),
  new AbortController().signal,
  (/** @type {Overview} */ message) => {
    overview = message;
    isTokenExpired = false;
    server.csrf = message.csrf;
    server.key = message.key;
    showConnection('events live', 'good');
    render();
  },
  handleDisconnect,
);
