// Project status elements that the overview and the project view share.
import { formatCount, h, renderPill } from './dom.js';

/** @type {Record<string, string>} */
const TONES = { ready: 'good', starting: 'warn', stopping: 'warn', crashed: 'bad', suspended: 'paused' };

/** Returns whether the project is neither stopped nor suspended. @param {Card} card */
export const isRunning = (card) => !['stopped', 'suspended'].includes(card.state);

/** Renders NAME@WORKTREE unabridged, because long worktree names may differ in any part. @param {Card} card */
export const renderName = ({ name, fullName }) =>
  h('span', 'wrap', h('span', 'muted', `${name}@`), h('wbr'), fullName.slice(name.length + 1));

/** Renders the branch, unless the worktree has the same name. @param {Card} card */
export const renderBranch = ({ name, fullName, branch }) =>
  branch && fullName !== `${name}@${branch}` && h('span', 'muted wrap', `on ${branch}`);

/** @param {Card} card */
export const renderSuiteStatus = (card) => card.suiteRunning && renderPill('suite running', 'warn');

/** @param {Card} card */
export const renderState = (card) =>
  renderPill(card.owner === 'external' ? `${card.state}, external` : card.state, TONES[card.state], card.reason);

/** @param {Card} card */
export const renderMetroStatus = (card) => ['ready', 'suspended'].includes(card.state) && `port ${card.port}`;

/** @param {Card} card */
export function renderServices(card) {
  const pills = (card.services ?? []).map(({ name, state, port, reason }) => {
    if (state === 'ready') return renderPill(`${name} :${port}`, TONES[state], reason);
    // A suspended or stopped project's services are all stopped, which the project's own state already shows.
    const isImplied = !isRunning(card) && ['stopped', 'suspended'].includes(state);
    return renderPill(isImplied ? name : `${name} ${state}`, isImplied ? '' : TONES[state], reason);
  });
  return pills.length > 0 && h('span', 'line', pills);
}

/** Renders the total, and its parts unless Metro is the only one. @param {Card} card */
export function renderMemory({ memory }) {
  if (!memory) return false;
  const { totalMb, metroMb, servicesMb, browserMb, devicesMb } = memory;
  const parts = Object.entries({ Metro: metroMb, services: servicesMb, browser: browserMb, devices: devicesMb })
    .filter(([, megabytes]) => megabytes > 0)
    .map(([name, megabytes]) => `${name}\u00a0${megabytes}`)
    .join(', ');
  return h('span', { title: parts }, `${totalMb} MB`, totalMb !== metroMb && h('span', 'muted', ` · ${parts}`));
}

/** @param {Card} card */
export function renderBuildStatus({ build }) {
  if (build.percent) return [h('progress', { max: 100, value: build.percent }), ` ${Math.round(build.percent)}%`];
  return build.text && h('div', { className: build.failed ? 'bad' : 'clip', title: build.text }, build.text);
}

/** @param {Card} card */
export function renderErrorCount({ errors, lastError }) {
  const countLabel = errors >= 100 ? '100 or more errors' : formatCount(errors, 'error');
  return errors > 0 && renderPill(`${countLabel} in the last hour`, 'bad', lastError);
}

/** Renders the worst freshness state among the runtimes. @param {Card} card */
export function renderFreshness({ runtimes }) {
  const results = (runtimes ?? []).flatMap(({ code }) => code ?? []);
  const worstResult = results.find(({ state }) => state !== 'fresh') ?? results[0];
  return (
    worstResult &&
    renderPill(`code is ${worstResult.state}`, worstResult.state === 'fresh' ? 'good' : 'warn', worstResult.reason)
  );
}

/** @param {Binding} binding */
export const renderBindingChecks = (binding) =>
  binding.proof.map(({ link, ok, detail }) => renderPill(`${ok ? '✓' : '✗'} ${link}`, ok ? 'good' : 'bad', detail));
