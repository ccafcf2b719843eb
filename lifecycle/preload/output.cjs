// Adapts Metro's terminal output, and records the platform of requested bundles.

const channels = require('node:diagnostics_channel');
const fs = require('node:fs');
const util = require('node:util');
const { wrapDefaultExport } = require('./modules.cjs');
const { appendRecord } = require('./records.cjs');

/** @typedef {import('./index.cjs').Settings} Settings */

/** @typedef {(...args: unknown[]) => void} Log */

const PROGRESS_INTERVAL_MS = 3500;

// These match echoMarker and maxLineBytes in lifecycle/tail/lines.go.
const ECHO_MARKER = '\x1ernws-echo ';
const MAX_ECHO_LENGTH = 16 * 1024 + 1;

/**
 * Writes the platform of each bundle that an app requests to the file settings.platform. Requests from rnws are
 * ignored.
 * @param {Settings} settings
 */
function recordRequestedPlatforms({ port, platform }) {
  channels.subscribe('http.server.request.start', (message) => {
    const { request } = /** @type {{ request: import('node:http').IncomingMessage }} */ (message);
    const match = /^[^?]*\.bundle\b.*[?&]platform=(android|ios|web)\b/.exec(request.url ?? '');
    if (match && request.socket.localPort === port && request.headers['user-agent'] !== 'rnws') {
      fs.writeFile(platform, match[1] ?? '', () => {});
    }
  });
}

/**
 * Returns a log function that writes each console call of an app as one marked line, so that a multi-line message has
 * a definite end.
 * @param {Log} log
 * @returns {Log}
 */
function createEchoLogger(log) {
  return (label, ...args) => {
    // Expo passes its label as the first argument, so `%c` (in SDK 54, every directive) would stay unsubstituted and
    // the text would differ from the injected script's.
    const text = args.length > 0 ? `${label} ${util.format(...args)}` : String(label);
    // Metro's own warning about an unclosed console group uses the same function.
    if (text.endsWith('after `console.groupCollapsed`.')) return log('%s', text);
    try {
      appendRecord(ECHO_MARKER, text.slice(0, MAX_ECHO_LENGTH));
    } catch {
      log('%s', text); // the line is then stored as Metro's own output
    }
  };
}

/**
 * Prints a progress line every PROGRESS_INTERVAL_MS during a build. Recent Expo CLIs print progress only to a TTY.
 * @param {any} reporter The prototype of Expo's MetroTerminalReporter.
 */
function enableProgressLines(reporter) {
  if (!Object.hasOwn(reporter, '_getStatusMessage')) return;
  const { _getStatusMessage: getStatusMessage } = Object.getPrototypeOf(reporter);
  let nextReportTime = 0;
  reporter._getStatusMessage = function () {
    if (!this._activeBundles?.size) nextReportTime = 0;
    else if (Date.now() > nextReportTime) {
      if (nextReportTime) this.terminal.log('%s', getStatusMessage.call(this));
      nextReportTime = Date.now() + PROGRESS_INTERVAL_MS;
    }
    return '';
  };
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (file.endsWith('/start/server/serverLogLikeMetro.js')) {
    // Logs of API routes bypass this export, so they remain Metro's own output. Expo 59 renamed the export.
    const exportName = loadedModule.exports.logLikeMetro ? 'logLikeMetro' : 'printConsoleCallWithChip';
    const printConsoleCall = loadedModule.exports[exportName];
    /** @type {(log: Log, ...otherArgs: unknown[]) => void} */
    const printEcho = (log, ...otherArgs) => printConsoleCall(createEchoLogger(log), ...otherArgs);
    loadedModule.exports = Object.create(loadedModule.exports, {
      [exportName]: { value: printEcho, enumerable: true },
    });
  } else if (
    file.endsWith('/start/server/metro/MetroTerminalReporter.js') &&
    loadedModule.exports.MetroTerminalReporter
  ) {
    enableProgressLines(loadedModule.exports.MetroTerminalReporter.prototype);
  } else if (file.endsWith('/metro/src/lib/logToConsole.js')) {
    wrapDefaultExport(loadedModule, {
      apply: (log, thisArg, [terminal, ...otherArgs]) =>
        Reflect.apply(log, thisArg, [{ log: createEchoLogger(terminal.log.bind(terminal)) }, ...otherArgs]),
    });
  }
}

module.exports = { setUpProcess: recordRequestedPlatforms, adaptModule };
