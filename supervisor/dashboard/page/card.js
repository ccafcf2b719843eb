// One project of the overview: a card while it runs, and otherwise a single row.
import { buildUrl, sleepUntilVisible } from './api.js';
import { formatCount, h, renderIfChanged, renderPill } from './dom.js';
import {
  isRunning,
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

/** @param {string} project @param {AbortSignal} signal @returns {View<{card: Card, doctorResult?: Frame}>} */
export function createCardView(project, signal) {
  const details = h('div', 'details grow');
  const thumbnail = h('img', { alt: "The device's screen", hidden: true });
  const element = h('a', { href: `#/${project}` }, details, thumbnail);
  let device = '';

  async function pollThumbnail() {
    while (await sleepUntilVisible(thumbnail.hidden ? 300 : 3000, signal)) {
      if (!device || !element.isConnected) continue;
      const requestedDevice = device;
      const response = await fetch(buildUrl(`${project}/still`, { device })).catch(() => undefined);
      const image = response?.ok ? await response.blob().catch(() => undefined) : undefined;
      URL.revokeObjectURL(thumbnail.src);
      thumbnail.hidden = !image || requestedDevice !== device;
      if (image) thumbnail.src = URL.createObjectURL(image);
      else await sleepUntilVisible(3000, signal);
    }
  }
  pollThumbnail();

  return {
    element,
    update({ card, doctorResult }) {
      const verifiedDevice = card.bindings?.find((binding) => binding.proved)?.device ?? '';
      thumbnail.hidden ||= verifiedDevice !== device;
      device = verifiedDevice;
      element.className = isRunning(card) ? 'card panel' : 'card compact';
      renderIfChanged(details, [card, doctorResult], () =>
        isRunning(card) ? renderRunningCard(card, doctorResult) : renderIdleRow(card),
      );
    },
  };
}

/** @param {Card} card @param {Frame} [doctorResult] */
function renderRunningCard(card, doctorResult) {
  /** @type {[string, Child][]} */
  const details = [
    ['Branch', card.branch],
    ['Metro', renderMetroStatus(card) || h('span', { title: card.reason }, card.reason ?? card.state)],
    ['Services', renderServices(card)],
    ['Memory', renderMemory(card)],
    ['Build', renderBuildStatus(card)],
    ['Device', card.bindings?.map((binding) => binding.name).join(', ')],
    ['Code', renderFreshness(card)],
    ['Suite', renderSuiteStatus(card)],
    ['Errors', renderErrorCount(card) || (card.state === 'ready' && 'none in the last hour')],
    ['Doctor', doctorResult && renderDoctorResult(doctorResult)],
  ];
  return [
    h('div', 'line', h('h2', { className: 'grow', title: card.root }, renderName(card)), renderState(card)),
    h(
      'dl',
      {},
      details.map(([name, value]) => value && [h('dt', {}, name), h('dd', {}, value)]),
    ),
  ];
}

/** Renders a suspended or stopped project. @param {Card} card */
function renderIdleRow(card) {
  const nextStep =
    card.state === 'suspended'
      ? h('span', { className: 'muted', title: card.reason }, card.reason?.split('\n').at(-1))
      : h('code', {}, `rnws up ${card.fullName}`);
  return [
    h('div', {}, renderState(card)),
    h('div', 'line', h('h2', { title: card.root }, renderName(card)), renderBranch(card)),
    h('div', 'line', h('span', 'muted', renderMetroStatus(card)), renderMemory(card), renderServices(card)),
    h('div', {}, nextStep),
  ];
}

/** @param {Frame} frame */
function renderDoctorResult({ json, error }) {
  if (error) return h('span', { className: 'muted', title: error.message }, 'could not check');
  /** @type {{severity: string, message: string}[]} */
  const findings = json.findings.filter((/** @type {any} */ finding) => /warning|error/.test(finding.severity));
  if (findings.length === 0) return 'no findings';
  const messages = findings.map((finding) => finding.message);
  const tone = json.severity === 'error' ? 'bad' : 'warn';
  return h(
    'span',
    { title: messages.join('\n') },
    renderPill(formatCount(findings.length, 'finding'), tone),
    ' ',
    messages[0],
  );
}
