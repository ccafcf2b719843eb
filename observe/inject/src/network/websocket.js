// WebSocket connections and their frames. Unlike requests, they are never awaited or mocked.

import { recordEntry } from '../core/events.js';
import { ignoreErrors } from '../core/ignore-errors.js';
import { intercept, overrideProperties } from '../core/intercept.js';
import { globals, now } from '../core/state.js';
import { encodeByteString } from './encoding.js';
import { addGraphQLErrors } from './graphql-reply.js';
import { parseGraphQLOperation } from './graphql-request.js';
import { isOnBodyAllowlist } from './http.js';
import { createRecordKey, isBrowser, MAX_BODY_LENGTH, network, OMITTED_BY_ALLOWLIST } from './state.js';

/** Each connection may record FRAME_BURST frames at once, and FRAMES_PER_SECOND over time. The others are only counted. */
const FRAME_BURST = 200;
const FRAMES_PER_SECOND = 20;
const SKIPPED_FRAMES_REPORT_DELAY_MS = 1000;

/** On Metro's host: Fast Refresh and logs, the dev menu's messages, React DevTools, and Expo's dev tools plugins. */
const TOOLING_SOCKET_PATH = /^\/?(hot|message|events|debugger-proxy|__hmr|(inspector|expo-dev-plugins|_expo)\/.*)?$/;
const REACT_DEVTOOLS_PORT = 8097;

/**
 * The record of each socket, or null for a socket that is not the app's.
 * @type {WeakMap<object, WatchedSocket | null>}
 */
const watchedSockets = network.sockets || new WeakMap();
network.sockets = watchedSockets;

/**
 * Returns a URL's host and path. Aliases of the development computer are normalized to localhost.
 * @param {string} url
 */
function splitSocketURL(url) {
  const match = /^\w+:\/\/([^/?#]*)([^?#]*)/.exec(url);
  const host = (match?.[1] || '').toLowerCase().replace(/^(127\.0\.0\.1|\[::1\]|10\.0\.[23]\.2)(?=:|$)/, 'localhost');
  return { host: host.replace(/:(80|443)$/, ''), path: match?.[2] || '' };
}

/** @returns {string} */
function getDevServerURL() {
  if (isBrowser) return globals.location.href;
  const sourceCode = globals.__turboModuleProxy?.('SourceCode') || globals.nativeModuleProxy.SourceCode;
  return sourceCode.getConstants().scriptURL;
}

/** @param {string} url */
function isToolingSocket(url) {
  const { host, path } = splitSocketURL(url);
  const isRoot = path.length <= 1;
  if (isRoot && host.endsWith(`:${globals.__REACT_DEVTOOLS_PORT__ || REACT_DEVTOOLS_PORT}`)) return true;
  if (!TOOLING_SOCKET_PATH.test(path)) return false;
  const devServerURL = ignoreErrors(getDevServerURL);
  return devServerURL ? host === splitSocketURL(devServerURL).host : !isRoot;
}

/** @param {WatchedSocket} socketState */
function recordConnection(socketState) {
  const time = now();
  recordEntry([time, 'info', '', 'socket', { ...socketState.connection, milliseconds: time - socketState.startTime }]);
}

/**
 * Returns the record of `socket`, and starts one for a socket that is new to the script.
 * @param {any} socket
 */
function getWatchedSocket(socket) {
  const existingState = watchedSockets.get(socket);
  if (existingState !== undefined) return existingState;
  const url = String(socket.url);
  if (isToolingSocket(url)) {
    watchedSockets.set(socket, null);
    return null;
  }
  /** @type {WatchedSocket} */
  const socketState = {
    connection: {
      key: createRecordKey(),
      url,
      state: socket.readyState === 0 ? 'connecting' : 'open',
      isPartial: socket.readyState !== 0,
      totals: { sent: 0, sentBytes: 0, received: 0, receivedBytes: 0, skipped: 0 },
    },
    startTime: now(),
    tokens: FRAME_BURST,
    refillTime: now(),
    unreportedCount: 0,
  };
  watchedSockets.set(socket, socketState);
  recordConnection(socketState);
  return socketState;
}

/** @param {any} data @returns {number} */
function getFrameSize(data) {
  if (typeof data !== 'string') return data.byteLength ?? data.size;
  return /[\x80-\uffff]/.test(data) ? encodeByteString(data.replace(/[\ud800-\udfff]/g, '..')).length : data.length;
}

/**
 * Records a frame with the number of those skipped before it, or only that number.
 * @param {WatchedSocket} socketState
 * @param {object} frame
 */
function recordFrame(socketState, frame) {
  const { key, url, totals } = socketState.connection;
  recordEntry([
    now(),
    'debug',
    '',
    'frame',
    { key, url, ...frame, skippedBefore: socketState.unreportedCount, totals },
  ]);
  socketState.unreportedCount = 0;
}

/** @param {WatchedSocket} socketState */
function reportSkippedFrames(socketState) {
  if (socketState.unreportedCount > 0) recordFrame(socketState, {});
}

/** @param {WatchedSocket} socketState */
function skipFrame(socketState) {
  const { url, totals } = socketState.connection;
  socketState.unreportedCount++;
  totals.skipped++;
  if (totals.skipped === 1) {
    recordEntry([
      now(),
      'warn',
      '',
      'socket',
      { url, rateLimit: { burst: FRAME_BURST, perSecond: FRAMES_PER_SECOND } },
    ]);
  }
  if (socketState.isReportScheduled) return;
  socketState.isReportScheduled = true;
  globals.setTimeout(() => {
    socketState.isReportScheduled = false;
    reportSkippedFrames(socketState);
  }, SKIPPED_FRAMES_REPORT_DELAY_MS);
}

/**
 * Tracks the operations of the graphql-ws and subscriptions-transport-ws protocols, and returns the operation of a
 * frame.
 * @param {WatchedSocket} socketState
 * @param {string} text
 */
function parseGraphQLFrame(socketState, text) {
  if (!/"(subscribe|start|complete|stop|errors?)"/.test(text)) return undefined;
  const { id, type, payload } = JSON.parse(text);
  if (!socketState.subscriptions) socketState.subscriptions = new Map();
  if (type === 'subscribe' || type === 'start') socketState.subscriptions.set(id, payload);
  const parameters = socketState.subscriptions.get(id);
  if (['complete', 'stop', 'error'].includes(type)) socketState.subscriptions.delete(id);
  const operation = parseGraphQLOperation(parameters, '');
  if (operation) addGraphQLErrors(operation, [parameters], type === 'error' ? payload : payload?.errors);
  return operation;
}

/** @param {any} socket @param {'sent' | 'received'} direction @param {unknown} data */
function onSocketFrame(socket, direction, data) {
  const socketState = getWatchedSocket(socket);
  if (!socketState) return;
  const { url, totals } = socketState.connection;
  const bytes = getFrameSize(data);
  totals[direction]++;
  totals[direction === 'sent' ? 'sentBytes' : 'receivedBytes'] += bytes || 0;
  const isText = typeof data === 'string';
  const operation =
    isText && socketState.isGraphQL ? ignoreErrors(() => parseGraphQLFrame(socketState, data)) : undefined;

  const time = now();
  const refillCount = (Math.max(0, time - socketState.refillTime) * FRAMES_PER_SECOND) / 1000;
  socketState.tokens = Math.min(FRAME_BURST, socketState.tokens + refillCount);
  socketState.refillTime = time;
  if (socketState.tokens < 1) {
    skipFrame(socketState);
    return;
  }
  socketState.tokens--;
  /** @type {Partial<NetworkMessage>} */
  const payload = { bytes };
  if (!isText) payload.omitted = 'not text';
  else if (!isOnBodyAllowlist(url)) payload.omitted = OMITTED_BY_ALLOWLIST;
  else {
    payload.body = data.slice(0, MAX_BODY_LENGTH);
    if (data.length > MAX_BODY_LENGTH) payload.omitted = 'cut';
  }
  recordFrame(socketState, { direction, isBinary: !isText, payload, operation });
}

/** @param {any} socket @param {any} event */
function onSocketEvent(socket, event) {
  const socketState = getWatchedSocket(socket);
  if (!socketState) return;
  const { connection } = socketState;
  if (event.type === 'message') {
    onSocketFrame(socket, 'received', event.data);
  } else if (event.type === 'open') {
    connection.state = 'open';
    socketState.isGraphQL = /graphql/i.test(socket.protocol);
    recordConnection(socketState);
  } else if (event.type === 'error') {
    // A close event follows. Browsers report no cause, and React Native reports it as that event's reason.
    connection.error = connection.state === 'open' ? 'the connection was lost' : 'could not connect';
  } else if (event.type === 'close') {
    reportSkippedFrames(socketState);
    Object.assign(connection, { state: 'closed', code: event.code, reason: String(event.reason || '').slice(0, 2000) });
    recordConnection(socketState);
  }
}

/**
 * React Native's sockets are JavaScript objects, so intercepting their prototype also covers sockets created before the
 * attach.
 * @param {any} prototype
 */
function watchNativeSockets(prototype) {
  intercept(prototype, 'WebSocket._registerEvents', (original, socket, args) => {
    ignoreErrors(() => getWatchedSocket(socket));
    return Reflect.apply(original, socket, args);
  });
  /** @type {Interceptor} */
  const onDispatch = (original, socket, args) => {
    ignoreErrors(() => onSocketEvent(socket, args[0]));
    return Reflect.apply(original, socket, args);
  };
  overrideProperties(prototype, { dispatchEvent: prototype.dispatchEvent }); // an own property that is not enumerable
  intercept(prototype, 'WebSocket.dispatchEvent', onDispatch);
}

/** @this {any} @param {any} event */
function onBrowserSocketEvent(event) {
  ignoreErrors(() => onSocketEvent(this, event));
}

/** @param {any} prototype */
function watchBrowserSockets(prototype) {
  if (network.hasSocketProxy) return;
  network.hasSocketProxy = true;
  const { addEventListener } = prototype;
  // intercept() loses new.target, which would break subclasses.
  globals.WebSocket = new Proxy(globals.WebSocket, {
    construct(target, args, newTarget) {
      const socket = Reflect.construct(target, args, newTarget);
      if (ignoreErrors(() => getWatchedSocket(socket))) {
        ['open', 'message', 'error', 'close'].forEach((type) => {
          Reflect.apply(addEventListener, socket, [type, onBrowserSocketEvent]);
        });
      }
      return socket;
    },
  });
  prototype.constructor = globals.WebSocket;
}

export function watchSockets() {
  const prototype = globals.WebSocket?.prototype;
  if (!prototype) return;
  if (isBrowser) watchBrowserSockets(prototype);
  else watchNativeSockets(prototype);

  /** @type {Interceptor} */
  const onSend = (original, /** @type {any} */ socket, args) => {
    const result = Reflect.apply(original, socket, args);
    // A socket that is closing discards the data. A browser converts a value that is not binary to a string.
    const data = typeof args[0] === 'object' && args[0] !== null ? args[0] : String(args[0]);
    if (socket.readyState === 1) ignoreErrors(() => onSocketFrame(socket, 'sent', data));
    return result;
  };
  intercept(prototype, 'WebSocket.send', onSend);

  /** @type {Interceptor} */
  const onClose = (original, /** @type {any} */ socket, args) => {
    const socketState = watchedSockets.get(socket);
    const wasActive = socketState && socket.readyState < 2;
    const result = Reflect.apply(original, socket, args);
    if (wasActive) socketState.connection.isClosedByApp = true;
    return result;
  };
  intercept(prototype, 'WebSocket.close', onClose);
}
