import { recordEntry } from '../core/events.js';
import { formatMessage } from '../core/format.js';
import { intercept } from '../core/intercept.js';
import { globals, now } from '../core/state.js';
import { getErrorContext, isDuplicateReport } from './errors.js';

/** @type {Record<string, Level>} */
const CONSOLE_LEVELS = {
  log: 'info',
  info: 'info',
  dir: 'info',
  dirxml: 'info',
  table: 'info',
  group: 'info',
  groupCollapsed: 'info',
  debug: 'debug',
  trace: 'debug',
  warn: 'warn',
  error: 'error',
};

/** @type {Level[]} */
const NATIVE_LEVELS = ['debug', 'info', 'warn', 'error'];

// React Native passes one console call through several layers. Only the outermost call is recorded.
let isInsideConsole = false;

/** @param {Level} level @param {ArrayLike<unknown>} args */
function recordMessage(level, args) {
  try {
    const text = formatMessage(args);
    if (level !== 'error') recordEntry([now(), level, text]);
    else if (!isDuplicateReport(args, text)) recordEntry([now(), level, text, undefined, getErrorContext(text)]);
  } catch (_error) {
    recordEntry([now(), level, '[a message that could not be read]']);
  }
}

/**
 * @param {string} method
 * @param {(args: ArrayLike<unknown>) => void} recordCall
 */
function interceptConsole(method, recordCall) {
  intercept(globals.console, `console.${method}`, (original, receiver, args) => {
    if (isInsideConsole) return Reflect.apply(original, receiver, args);
    isInsideConsole = true;
    try {
      recordCall(args);
      return Reflect.apply(original, receiver, args);
    } finally {
      isInsideConsole = false;
    }
  });
}

/** Intercepts the console methods and React Native's native logging hook. */
export function installConsoleHooks() {
  Object.entries(CONSOLE_LEVELS).forEach(([method, level]) => {
    interceptConsole(method, (args) => recordMessage(level, args));
  });

  interceptConsole('assert', (args) => {
    if (args[0]) return;
    const details = Array.from(args).slice(1);
    const prefix = details.length > 0 ? 'Assertion failed:' : 'Assertion failed';
    recordMessage('error', [typeof details[0] === 'string' ? `${prefix} ${details.shift()}` : prefix, ...details]);
  });

  // A logger may have captured console.log before the installation. Its calls still reach nativeLoggingHook.
  intercept(globals, 'globalThis.nativeLoggingHook', (original, receiver, args) => {
    if (!isInsideConsole) recordMessage(NATIVE_LEVELS[Number(args[1])] || 'info', [args[0]]);
    return Reflect.apply(original, receiver, args);
  });
}

/**
 * Writes `nonce` to the device's native log without recording it.
 * @param {string} nonce
 */
export function logNonce(nonce) {
  isInsideConsole = true;
  try {
    globals.nativeLoggingHook(nonce, 1);
  } finally {
    isInsideConsole = false;
  }
}
