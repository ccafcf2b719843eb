// The native console, which sends messages to debuggers. React Native's console polyfill wraps it.
import { app } from './realm.js';
import { CallStack } from './stack.js';

/** @typedef {{type: string, args: unknown[], timestamp: number, stack?: CallStack}} ConsoleMessage */

const REPLAY_LIMIT = 1000;

/** The CDP type of each method whose arguments are forwarded unchanged. */
const FORWARDED = {
  clear: 'clear',
  debug: 'debug',
  dir: 'dir',
  dirxml: 'dirxml',
  error: 'error',
  group: 'startGroup',
  groupCollapsed: 'startGroupCollapsed',
  groupEnd: 'endGroup',
  info: 'info',
  log: 'log',
  table: 'table',
  trace: 'trace',
  warn: 'warning',
};

/** @type {Set<(message: ConsoleMessage) => void>} */
export const consoleListeners = new Set();

/**
 * A ring buffer. When it is full, the oldest entry is at index messageCount % REPLAY_LIMIT.
 * @type {ConsoleMessage[]}
 */
let recentMessages = [];
let messageCount = 0;

/** @returns {ConsoleMessage[]} */
export function getReplayMessages() {
  if (messageCount <= REPLAY_LIMIT) return [...recentMessages];
  const oldestIndex = messageCount % REPLAY_LIMIT;
  const text = `Only limited number of console messages can be cached. ${messageCount - REPLAY_LIMIT} messages were discarded at the beginning.`;
  const warning = { type: 'warning', args: [text], timestamp: recentMessages[oldestIndex].timestamp - 0.1 };
  return [warning, ...recentMessages.slice(oldestIndex), ...recentMessages.slice(0, oldestIndex)];
}

export function discardReplay() {
  recentMessages = [];
  messageCount = 0;
}

/**
 * Returns fractional epoch milliseconds that are consistent with the app's Date.now(), because a device has one clock
 * for both.
 */
function getTimestamp() {
  const wholeMs = Date.now();
  return Math.min(Math.max(performance.timeOrigin + performance.now(), wholeMs + 0.001), wholeMs + 0.999);
}

/**
 * @param {string} type
 * @param {unknown[]} args
 */
function addMessage(type, args) {
  const message = { type, args, timestamp: getTimestamp(), stack: new CallStack() };
  recentMessages[messageCount++ % REPLAY_LIMIT] = message;
  for (const listener of consoleListeners) listener(message);
}

function createCountMethods() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return {
    count(label = 'default') {
      const count = (counts.get(label) ?? 0) + 1;
      counts.set(label, count);
      addMessage('count', [`${label}: ${count}`]);
    },
    countReset(label = 'default') {
      if (counts.has(label)) counts.set(label, 0);
      else addMessage('warning', [`Count for '${label}' does not exist`]);
    },
  };
}

function createTimerMethods() {
  /** @type {Map<string, number>} */
  const startTimes = new Map();
  /** @type {(type: string, label: string, extra: unknown[]) => void} */
  const logElapsed = (type, label, extra) => {
    const start = startTimes.get(label);
    if (start === undefined) addMessage('warning', [`Timer '${label}' does not exist`]);
    else addMessage(type, [`${label}: ${(getTimestamp() - start).toFixed(6)} ms`, ...extra]);
  };
  return {
    time(label = 'default') {
      if (startTimes.has(label)) addMessage('warning', [`Timer '${label}' already exists`]);
      else startTimes.set(label, getTimestamp());
    },
    timeLog: (label = 'default', /** @type {unknown[]} */ ...extra) => logElapsed('log', label, extra),
    timeEnd(label = 'default') {
      logElapsed('timeEnd', label, []);
      startTimes.delete(label);
    },
  };
}

/**
 * @param {unknown} condition
 * @param {unknown[]} args
 */
function assert(condition, ...args) {
  if (condition) return;
  const [first, ...otherArgs] = args;
  addMessage(
    'assert',
    typeof first === 'string' ? [`Assertion failed: ${first}`, ...otherArgs] : ['Assertion failed', ...args],
  );
}

export function installConsole() {
  app.console = Object.assign(new app.Object(), createCountMethods(), createTimerMethods(), { assert });
  for (const [method, type] of Object.entries(FORWARDED)) {
    app.console[method] = (/** @type {unknown[]} */ ...args) => addMessage(type, args);
  }
  app.__FUSEBOX_HAS_FULL_CONSOLE_SUPPORT__ = true;
}
