// Rewrites the arguments of the Expo CLI and the React Native CLI.

const { toPosixPath } = require('./modules.cjs');

/** @typedef {Pick<import('./index.cjs').Settings, 'port' | 'lan' | 'resetCache'>} StartOptions */

/**
 * @typedef {object} Command
 * @property {boolean} isExpo
 * @property {string} name The subcommand that serves the bundle.
 * @property {string[]} args Its arguments.
 * @property {string} [runCommand] The original subcommand, if it is one that builds for a device.
 * @property {boolean} [skipsMetro] Whether runCommand has a flag that disables Metro.
 */

// lifecycle/launch/cli.go must match the same programs and subcommands, for processes that do not load the preload.
const EXPO_CLI = /\/(\.bin\/expo(-internal)?|expo\/bin\/cli(\.js)?|@expo\/cli\/(build\/bin\/cli|main\.js))$/;
const BARE_CLI =
  /\/(\.bin\/(react-native|rnc-cli)|react-native\/cli\.js|@react-native-community\/cli\/build\/bin\.js)$/;
const RUN_COMMAND = /^run([:-](android|ios))?$/;

const EXPO_DEVICE_FLAGS = ['--android', '-a', '--ios', '-i', '--web', '-w'];

/**
 * Returns the command, or undefined if argv is not one that starts Metro.
 * @param {string[]} argv
 * @returns {Command | undefined}
 */
function parseCommand([, program = '', ...args]) {
  const isExpo = EXPO_CLI.test(toPosixPath(program));
  if (!isExpo && !BARE_CLI.test(toPosixPath(program))) return undefined;
  if (args.some((arg) => ['--help', '-h', '--version', '-v'].includes(arg))) return undefined;

  const [name = '', ...commandArgs] = args;
  if (name === 'start' || (name === 'webpack-start' && !isExpo)) return { isExpo, name, args: commandArgs };
  if (RUN_COMMAND.test(name)) {
    const skipsMetro = commandArgs.includes(isExpo ? '--no-bundler' : '--no-packager');
    return { isExpo, name: 'start', args: isExpo ? ['--dev-client'] : [], runCommand: name, skipsMetro };
  }
  // Expo's default subcommand is start.
  return isExpo && !/^[a-z][a-z:-]*$/.test(name) ? { isExpo, name: 'start', args } : undefined;
}

/**
 * Returns the command's arguments with rnws's port and host, and without the flags that open a device.
 * @param {Command} command
 * @param {StartOptions} options
 */
function buildArguments({ isExpo, name, args }, { port, lan, resetCache }) {
  const valueFlags = isExpo ? ['--port', '-p', '--host', '-m'] : ['--port', '--host'];
  const booleanFlags = isExpo ? [...EXPO_DEVICE_FLAGS, '--lan', '--localhost', ...(lan ? [] : ['--tunnel'])] : [];
  const droppedFlags = [...valueFlags, ...booleanFlags];
  const result = args
    .flatMap((arg) => (isExpo && /^-[a-z]{2,}$/.test(arg) ? [...arg.slice(1)].map((letter) => `-${letter}`) : [arg]))
    .filter(
      (arg, i, expandedArgs) =>
        !droppedFlags.includes(arg.replace(/=.*/, '')) && !valueFlags.includes(expandedArgs[i - 1] ?? ''),
    );

  const addedArgs = ['--port', String(port)];
  if (!lan && !isExpo) addedArgs.push('--host', '127.0.0.1');
  if (!lan && isExpo && !result.includes('--offline')) addedArgs.push('--localhost'); // Expo rejects --localhost together with --offline
  if (resetCache) addedArgs.push('--reset-cache');
  // Arguments after "--" are positional.
  result.splice(result.includes('--') ? result.indexOf('--') : result.length, 0, ...addedArgs);
  return [name, ...result];
}

module.exports = { parseCommand, buildArguments };
