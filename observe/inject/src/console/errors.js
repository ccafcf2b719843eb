import { recordEntry } from '../core/events.js';
import { formatMessage } from '../core/format.js';
import { intercept } from '../core/intercept.js';
import { formatError, isError } from '../core/serialize.js';
import { globals, now, state } from '../core/state.js';
import { getLoadedExports } from '../metro/registry.js';

function getLogBox() {
  const logBox = getLoadedExports('/Libraries/LogBox/LogBox.js');
  return logBox?.default || logBox;
}

/** @type {{captureOwnerStack?: () => string | null} | undefined} */
let reactExports;

/** Returns the owner stack of the component that React is rendering, if any. */
export function getOwnerStack() {
  reactExports = reactExports || getLoadedExports('node_modules/react/index.js');
  return reactExports?.captureOwnerStack?.() || undefined;
}

/**
 * Returns the owner stack and, if `text` contains no stack, the call site of a console.error call.
 * @param {string} text
 */
export function getErrorContext(text) {
  const callSite = text.includes('    at ') ? undefined : new Error().stack?.split('\n', 16).join('\n');
  return { site: callSite, owners: getOwnerStack() };
}

/**
 * Records an uncaught error or an unhandled rejection.
 * @param {string} prefix
 * @param {unknown} thrown
 * @param {object} [data]
 */
export function recordException(prefix, thrown, data) {
  const text = isError(thrown) ? formatError(thrown) : formatMessage([thrown]);
  /** @type {Entry} */
  const entry = [now(), 'error', `${prefix} ${text}`, 'exception'];
  if (data) entry.push(data);
  recordEntry(entry);
}

// React Native logs an uncaught error or a rejection after the script has recorded it. That can be
// in a later task: Sentry's global handler awaits before it calls React Native's.

const EXPECTED_REPORT_TTL_MS = 10000;
const MAX_EXPECTED_REPORTS = 1000;
const REJECTION_REPORT_PATTERN = /^(\[runtime not ready\]: )?(Error: )?Uncaught \(in promise/;

if (!state.expectedReports) state.expectedReports = new Set();
export const expectedReports = state.expectedReports;

/** The message of the uncaught error whose global handler is running. */
let uncaughtMessage = '';

/**
 * @param {unknown} thrown
 * @param {boolean} isRejection
 * @returns {ExpectedReport}
 */
export function expectReport(thrown, isRejection) {
  const report = { thrown, isRejection, expiresAt: now() + EXPECTED_REPORT_TTL_MS };
  for (const oldest of expectedReports) {
    if (oldest.expiresAt > now() && expectedReports.size < MAX_EXPECTED_REPORTS) break;
    expectedReports.delete(oldest);
  }
  expectedReports.add(report);
  return report;
}

/**
 * Removes the oldest expected report that matches, and returns whether there was one.
 * @param {(report: ExpectedReport) => boolean} predicate
 */
function consumeExpectedReport(predicate) {
  for (const report of expectedReports) {
    if (predicate(report) && report.expiresAt > now()) return expectedReports.delete(report);
  }
  return false;
}

/** @param {string} message A rejection tracker's text, which contains the message of a reason that is an Error. */
function consumeRejectionReport(message) {
  return consumeExpectedReport(
    ({ thrown, isRejection }) => isRejection && (!isError(thrown) || message.includes(thrown.message)),
  );
}

/**
 * Returns whether a console.error call only repeats an exception that the script records itself.
 * @param {ArrayLike<unknown>} args
 * @param {string} text The formatted `args`.
 */
export function isDuplicateReport(args, text) {
  const isInsideHandler = uncaughtMessage !== '' && text.includes(uncaughtMessage);
  const firstArg = args[0];
  if (args.length !== 1 || expectedReports.size === 0) return isInsideHandler;
  const message = isError(firstArg) ? firstArg.message : text;
  if (REJECTION_REPORT_PATTERN.test(message)) return consumeRejectionReport(message);
  // React Native wraps a thrown value that is not an Error in a new one.
  const isExpected = consumeExpectedReport(
    ({ thrown, isRejection }) =>
      !isRejection && isError(firstArg) && (isError(thrown) ? thrown === firstArg : String(thrown) === message),
  );
  return isExpected || isInsideHandler;
}

/** Intercepts React Native's reporting of uncaught errors and rejections. */
export function installErrorHooks() {
  // These methods are intercepted instead of the global handler, which the app can replace at any time.
  ['reportError', 'reportFatalError'].forEach((method) => {
    intercept(globals.ErrorUtils, `ErrorUtils.${method}`, (original, receiver, args) => {
      const thrown = args[0];
      try {
        recordException('Uncaught', thrown);
        uncaughtMessage = isError(thrown) ? thrown.message || thrown.name : String(thrown);
        expectReport(thrown, false);
      } catch (_error) {
        // React Native's console.error call for this error is recorded instead.
      }
      try {
        return Reflect.apply(original, receiver, args);
      } finally {
        uncaughtMessage = '';
      }
    });
  });

  // Up to React Native 0.81, its tracker reports only to LogBox. This records a rejection that preceded the script.
  intercept(getLogBox(), 'LogBox.addLog', (original, receiver, args) => {
    const log = /** @type {any} */ (args[0]);
    if (log?.category === 'possible_unhandled_promise_rejection') {
      const reason = String(log.message?.content).replace(/^.*\n/, '');
      const stack = typeof log.stack === 'string' ? log.stack : '';
      const text = stack.includes(reason) ? stack : `${reason}\n${stack}`;
      if (!consumeRejectionReport(reason)) recordException('Uncaught (in promise)', text.trim());
    }
    return Reflect.apply(original, receiver, args);
  });
}
