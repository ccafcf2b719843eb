// The WebSocket connections of the Network tab, and the frames of the selected connection.
import { callOperation, sleepUntilVisible } from './api.js';
import { formatDuration, formatTime, h, renderError, renderIfChanged } from './dom.js';

/**
 * @typedef {object} Socket
 * @property {number} id
 * @property {string} key
 * @property {string} url
 * @property {string} state
 * @property {boolean} failed
 * @property {number} [code]
 * @property {string} [reason]
 * @property {string} [error]
 * @property {number} milliseconds
 * @property {{sent: number, received: number, skipped: number}} totals
 */

/**
 * @typedef {object} SocketFrame
 * @property {string} time
 * @property {'sent' | 'received'} [direction] Absent if it only reports skipped frames.
 * @property {boolean} [isBinary]
 * @property {{bytes?: number, body?: string}} [payload]
 * @property {GraphQLOperation} [operation]
 * @property {number} [skippedBefore]
 */

const POLL_INTERVAL_MS = 1000;
const SOCKET_PAGE_SIZE = 10;
const FRAME_PAGE_SIZE = 40;

/** @param {TabContext} context */
export function createSocketList(context) {
  const element = h('div');
  let selectedKey = '';
  const limits = { sockets: SOCKET_PAGE_SIZE, frames: FRAME_PAGE_SIZE };

  /** @param {Socket} socket */
  function toggleFrames(socket) {
    selectedKey = socket.key === selectedKey ? '' : socket.key;
    limits.frames = FRAME_PAGE_SIZE;
    refreshSockets();
  }

  /** @param {keyof typeof limits} list @param {number} pageSize */
  function renderEarlierButton(list, pageSize) {
    const onclick = () => {
      limits[list] += pageSize;
      refreshSockets();
    };
    return h('button', { className: 'earlier', onclick }, `Show earlier ${list}`);
  }

  async function refreshSockets() {
    const { json, error } = await callOperation(context, 'net sockets', {
      args: { limit: limits.sockets },
      json: true,
    });
    /** @type {Socket[]} */
    const sockets = error ? [] : json.sockets;
    const selectedSocket = sockets.find((socket) => socket.key === selectedKey);
    const reply =
      selectedSocket &&
      (await callOperation(context, 'net frames', {
        args: { id: selectedSocket.id, limit: limits.frames },
        json: true,
      }));
    // The duration is excluded, because otherwise each poll would replace the focused row.
    const version = sockets.map((socket) => [socket.id, socket.state, socket.totals]);
    renderIfChanged(element, [error, version, json?.more, selectedSocket?.key, reply?.json?.frames], () => [
      error && renderError(error),
      sockets.length > 0 && h('h3', {}, 'WebSockets'),
      json?.more && renderEarlierButton('sockets', SOCKET_PAGE_SIZE),
      sockets.map((socket) => [
        renderSocket(socket, socket === selectedSocket, () => toggleFrames(socket)),
        socket === selectedSocket && reply?.json?.more && renderEarlierButton('frames', FRAME_PAGE_SIZE),
        socket === selectedSocket &&
          reply &&
          (reply.error ? renderError(reply.error) : renderFrames(reply.json.frames)),
      ]),
    ]);
  }

  (async () => {
    do await refreshSockets();
    while (await sleepUntilVisible(POLL_INTERVAL_MS, context.signal));
  })();
  return element;
}

/** @param {Socket} socket @param {boolean} isExpanded @param {() => void} onclick */
function renderSocket(socket, isExpanded, onclick) {
  const { sent, received, skipped } = socket.totals;
  const tone = socket.failed ? 'bad' : { open: 'good', connecting: 'warn' }[socket.state] || 'muted';
  const details = [
    socket.reason || socket.error,
    `${sent} sent`,
    `${received} received`,
    skipped && `${skipped} not recorded`,
  ];
  const summary = details.filter(Boolean).join(', ');
  return h(
    'button',
    { className: 'request socket', ariaExpanded: String(isExpanded), onclick },
    h('span', { className: `clip ${tone}`, title: socket.state }, socket.code ?? socket.state),
    h('span', { className: 'clip', title: socket.url }, socket.url.replace(/^\w+:\/\/(?:[^/]*(?=\/.))?/, '')),
    h('span', { className: 'clip muted', title: summary }, summary),
    h('span', 'muted', socket.state === 'closed' && formatDuration(socket.milliseconds)),
  );
}

/** @param {SocketFrame[]} frames */
function renderFrames(frames) {
  const hasOmittedText = frames.some((frame) => frame.direction && !frame.isBinary && !frame.payload?.body);
  return h(
    'div',
    'frames',
    frames.length === 0 && h('p', 'muted', 'No frames'),
    frames.map((frame) => [
      Boolean(frame.skippedBefore) &&
        h('p', 'warn', `${frame.skippedBefore} frames over the rate limit were not recorded`),
      frame.direction && renderFrame(frame),
    ]),
    hasOmittedText && h('p', 'muted', 'To keep payloads: rnws net bodies URL'),
  );
}

/** @param {SocketFrame} frame */
function renderFrame({ time, direction, isBinary, payload, operation }) {
  const error = operation?.errors?.[0]?.message;
  const text = [operation?.name, error, payload?.body].filter(Boolean).join(' · ') || (isBinary ? 'binary' : 'text');
  return h(
    'div',
    'frame',
    h('span', 'muted', formatTime(time)),
    h('span', {}, direction),
    h('span', { className: `clip ${operation?.errorCount ? 'bad' : ''}`, title: text.slice(0, 1000) }, text),
    h('span', 'muted', payload?.bytes !== undefined && `${payload.bytes} B`),
  );
}
