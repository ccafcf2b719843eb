import { callOperation, sleepUntilVisible } from './api.js';
import { formatDuration, formatTime, h, renderError, renderIfChanged, renderNotice, renderPill } from './dom.js';
import { buildLink, parseLocation } from './location.js';
import { createSocketList } from './sockets.js';

/**
 * @typedef {object} NetworkRequest
 * @property {number} id
 * @property {string} started
 * @property {string} method
 * @property {string} url
 * @property {string} state
 * @property {number} [status]
 * @property {string} [error]
 * @property {number} milliseconds
 * @property {string} [rule]
 * @property {GraphQLOperation[]} [operations]
 */

const PAGE_SIZE = 50;
const POLL_INTERVAL_MS = 1000;

/** @type {Record<string, string>} */
const FAILURE_REASONS = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  405: 'Method Not Allowed',
  408: 'Request Timeout',
  409: 'Conflict',
  413: 'Content Too Large',
  422: 'Unprocessable Content',
  429: 'Too Many Requests',
  500: 'Internal Server Error',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
  504: 'Gateway Timeout',
  failed: 'no response',
  aborted: 'aborted by the app',
  unfinished: 'the app reloaded or disconnected first',
};

/** Returns the exclusive upper bound of each page after the newest, up to the displayed page. */
const getPageBounds = () => parseLocation().query.get('until')?.match(/\d+/g) ?? [];

/** @param {TabContext} context */
export function createNetworkTab(context) {
  const pager = createPager();
  const element = h('div', 'stack');

  async function refreshRequests() {
    const bounds = getPageBounds();
    const args = { limit: PAGE_SIZE, until: bounds.at(-1) };
    const { json, error } = await callOperation(context, 'net', { args, json: true });
    if (getPageBounds().at(-1) !== args.until) return;
    pager.update({ bounds, olderBound: json?.more ? String(json.requests[0].id) : '' });
    renderIfChanged(element, error ?? [json.requests, json.mocks, json.gaps], () =>
      error ? renderError(error) : renderTraffic(json),
    );
  }

  addEventListener('hashchange', refreshRequests, { signal: context.signal });
  (async () => {
    do await refreshRequests();
    while (await sleepUntilVisible(POLL_INTERVAL_MS, context.signal));
  })();
  return h('div', 'stack', pager.element, element, createSocketList(context));
}

/** The buttons are created once, so that a new request does not remove the focus. @returns {View<{bounds: string[], olderBound: string}>} */
function createPager() {
  const label = h('span', 'muted grow');
  const [latestButton, newerButton, olderButton] = [
    h('button', {}, 'Latest'),
    h('button', {}, 'Newer'),
    h('button', {}, 'Older'),
  ];
  const element = h('div', { className: 'line pager', hidden: true }, label, latestButton, newerButton, olderButton);
  /** @param {string[]} bounds */
  function openPage(bounds) {
    location.assign(buildLink({ until: bounds.join('-') }));
    element.closest('.tab')?.scrollTo(0, 0);
  }
  return {
    element,
    update({ bounds, olderBound }) {
      element.hidden = bounds.length === 0 && !olderBound;
      label.textContent = `Page ${bounds.length + 1}, newest first`;
      Object.assign(latestButton, { disabled: bounds.length === 0, onclick: () => openPage([]) });
      Object.assign(newerButton, { disabled: bounds.length === 0, onclick: () => openPage(bounds.slice(0, -1)) });
      Object.assign(olderButton, { disabled: !olderBound, onclick: () => openPage([...bounds, olderBound]) });
    },
  };
}

/** @param {{requests: NetworkRequest[], mocks: {id: string, url: string, operation?: string}[], gaps: string[]}} result */
function renderTraffic({ requests, mocks, gaps }) {
  return [
    mocks.length > 0 &&
      h(
        'div',
        'line',
        mocks.map((mock) => renderPill(`mock ${mock.id}: ${mock.url} ${mock.operation ?? ''}`, 'warn')),
      ),
    requests.length > 0 ? renderWaterfall(requests) : renderNotice('No requests', "The app's requests appear here."),
    gaps.map((gap) => h('p', 'muted', gap)),
  ];
}

/** Idle time between requests is capped at this value, so that one long pause does not compress the other bars. */
const MAX_IDLE_GAP_MS = 300;

/** @param {NetworkRequest[]} requests */
function renderWaterfall(requests) {
  let skippedMs = 0;
  let endMs = 0;
  const bars = requests
    .toSorted((a, b) => Date.parse(a.started) - Date.parse(b.started))
    .map((request, index) => {
      const startTime = Date.parse(request.started);
      skippedMs = index === 0 ? startTime : Math.max(skippedMs, startTime - endMs - MAX_IDLE_GAP_MS);
      endMs = Math.max(endMs, startTime - skippedMs + request.milliseconds);
      return { request, offset: startTime - skippedMs };
    });
  return h(
    'div',
    {},
    bars.reverse().map(({ request, offset }) => renderRequest(request, offset, endMs || 1)),
  );
}

/** Returns why the request has no successful response, or '' if it has one or is pending. @param {NetworkRequest} request */
function getFailureReason({ state, status = 0, error, operations = [] }) {
  const failedOperation = operations.find((operation) => operation.errorCount && !operation.isRetried);
  if (failedOperation) return failedOperation.errors?.[0]?.message || 'GraphQL errors';
  if (state !== 'done') return error || (FAILURE_REASONS[state] ?? '');
  const isRetried = operations.length > 0 && operations.every((operation) => operation.isRetried);
  return status < 400 || isRetried ? '' : (FAILURE_REASONS[status] ?? `HTTP status ${status}`);
}

/** @param {NetworkRequest} request @param {number} offsetMs @param {number} totalMs The length of the waterfall. */
function renderRequest(request, offsetMs, totalMs) {
  const { started, method, url, state, status, milliseconds, rule, operations = [] } = request;
  const failureReason = getFailureReason(request);
  const tone = failureReason ? 'bad' : state === 'pending' || rule ? 'warn' : 'good';
  const span = h('div', `span ${tone}`);
  span.style.marginLeft = `${(98 * offsetMs) / totalMs}%`;
  span.style.width = `${(98 * milliseconds) / totalMs}%`;
  const [, host = '', path = url] = /^\w+:\/\/(?:[^/]*@)?([^/?]*)(.*)/s.exec(url) ?? [];
  const label = operations.length > 0 ? operations.map((operation) => operation.name).join(', ') : path || '/';
  return h(
    'div',
    'request http',
    h('span', tone, status || state),
    h('span', { className: 'clip', title: url }, `${method || '?'} ${label}`),
    h('div', {}, span),
    h('span', 'muted duration', !['pending', 'unfinished'].includes(state) && formatDuration(milliseconds)),
    h(
      'time',
      { className: 'muted', dateTime: started, title: new Date(started).toLocaleString() },
      formatTime(started),
    ),
    h(
      'span',
      'origin',
      h('span', 'muted host', host),
      rule && h('span', 'warn', ` mock ${rule}`),
      failureReason && h('span', 'bad', ` ${failureReason}`),
    ),
  );
}
