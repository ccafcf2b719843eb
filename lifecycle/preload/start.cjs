// Controls how Metro's CLI starts: its arguments, and the environment of the programs that it opens.

const fs = require('node:fs');
const path = require('node:path');
const { buildArguments, parseCommand } = require('./arguments.cjs');
const { addPreload, interceptSpawns, removeShims } = require('./environment.cjs');

/** @typedef {import('./index.cjs').Settings} Settings */

// This file exists once a CLI of this start command serves the bundle. lifecycle/launch/propagate.go removes it.
const STARTED_FILE = path.join(__dirname, 'metro.started');
// The timeout of a run command that waits for a `start` command that the script runs concurrently.
const START_DELAY_MS = 1500;

/**
 * Creates STARTED_FILE, and returns whether this process is the first to do so.
 * @returns {boolean}
 */
function claimStart() {
  try {
    fs.writeFileSync(STARTED_FILE, '', { flag: 'wx' });
    return true;
  } catch {
    return false;
  }
}

/**
 * Replaces the arguments of the CLI that runs in this process. A command that would build for a
 * device, such as `expo run:android`, only starts Metro, or exits if it would not have started one.
 * @param {import('./arguments.cjs').Command} command
 * @param {Settings} settings
 */
function setArguments(command, settings) {
  if (!command.runCommand) claimStart();
  else {
    if (!command.skipsMetro) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, START_DELAY_MS);
    const startsMetro = !command.skipsMetro && claimStart();
    const outcome = startsMetro ? 'only starts Metro' : 'is skipped';
    fs.writeSync(1, `rnws: ${command.runCommand} ${outcome}; use rnws run to build for a device\n`);
    if (!startsMetro) process.exit(0);
  }
  process.argv.splice(2, process.argv.length, ...buildArguments(command, settings));
  delete process.env.CI;
}

/**
 * Restores the user's environment for an editor, a browser or a daemon, so that its descendants do not count as
 * members of Metro's process tree. Every other child of a wrapper gets the preload.
 * @param {Settings} settings
 * @param {boolean} isWrapper
 */
function setChildEnvironments({ shared, restore = {} }, isWrapper) {
  /** @param {string} file */
  const isShared = (file) => {
    const name = path.basename(file.toLowerCase(), '.exe');
    return shared.some((pattern) => (pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  };
  if (isWrapper) addPreload(process.env);
  interceptSpawns((env, file) => {
    if (isShared(file)) {
      removeShims(env);
      for (const [key, value] of Object.entries(restore)) {
        if (value) env[key] = value;
        else delete env[key];
      }
    } else if (isWrapper) addPreload(env);
  });
}

/** @param {Settings} settings */
function setUpProcess(settings) {
  const command = parseCommand(process.argv);
  if (command) setArguments(command, settings);
  setChildEnvironments(settings, !command);
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (file.endsWith('/@expo/cli/build/src/api/user/actions.js') && loadedModule.exports.tryGetUserAsync) {
    // Before it serves an EAS project to Expo Go, Expo 54 prompts a logged-out user to log in, which fails without a
    // terminal. Newer versions continue anonymously.
    const { tryGetUserAsync } = loadedModule.exports;
    const tryGetUserOrNull = () =>
      tryGetUserAsync().catch((/** @type {{code?: string}} */ error) =>
        error.code === 'NON_INTERACTIVE' ? null : Promise.reject(error),
      );
    loadedModule.exports = Object.create(loadedModule.exports, {
      tryGetUserAsync: { value: tryGetUserOrNull, enumerable: true },
    });
  }
}

module.exports = { setUpProcess, adaptModule };
