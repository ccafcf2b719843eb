// Propagates the preload and rnws's variables through wrappers that filter or replace the environment.

const childProcess = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

/**
 * The propagation type of lifecycle/launch/propagate.go.
 * @typedef {object} Propagation
 * @property {string} nodeOption The part of NODE_OPTIONS that loads the preload.
 * @property {string} shimDirectory The PATH entry whose programs add nodeOption; "" if there is none.
 * @property {string} recordFile The ownership record.
 * @property {Record<string, string>} variables The variables that rnws sets. No value comes from the caller's environment.
 */

/** @typedef {Record<string, string | undefined>} Environment */

/**
 * @param {string} file
 * @returns {any} Undefined if the file is missing or is being replaced.
 */
function readJSON(file) {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8'));
  } catch {
    return undefined;
  }
}

/** @type {Propagation | undefined} */
const propagation = readJSON(path.join(__dirname, 'propagation.json'));

/** Sets the variables that a wrapper has removed. Values that the start command sets are preserved. */
function recoverVariables() {
  if (!propagation || process.env.RNWS_METRO) return;
  const { RNWS_METRO: settings = '{}', ...variables } = propagation.variables;
  const token = readJSON(propagation.recordFile)?.claim?.token;
  if (token) variables.RNWS_TREE = token;

  /** @type {Record<string, string>} */
  const originalVariables = {
    RNWS_METRO: '',
    NODE_OPTIONS: (process.env.NODE_OPTIONS ?? '').replaceAll(propagation.nodeOption, '').trim(),
  };
  for (const [key, value] of Object.entries(variables)) {
    const currentValue = process.env[key] ?? value;
    process.env[key] = currentValue;
    originalVariables[key] = currentValue === value ? '' : currentValue;
  }
  process.env.RNWS_METRO = JSON.stringify({ ...JSON.parse(settings), restore: originalVariables });
}

/** @param {string} searchPath */
const listWithoutShims = (searchPath) =>
  searchPath.split(path.delimiter).filter((entry) => entry !== propagation?.shimDirectory);

/**
 * Removes the shim directory from the PATH of env.
 * @param {Environment} env
 */
function removeShims(env) {
  if (propagation?.shimDirectory && env.PATH) env.PATH = listWithoutShims(env.PATH).join(path.delimiter);
}

/**
 * Makes env load the preload, also after a shell has replaced NODE_OPTIONS. Returns env.
 * @param {Environment} env
 */
function addPreload(env) {
  if (!propagation) return env;
  const { nodeOption, shimDirectory } = propagation;
  if (!env.NODE_OPTIONS?.includes(nodeOption)) env.NODE_OPTIONS = `${env.NODE_OPTIONS ?? ''} ${nodeOption}`.trim();
  if (shimDirectory && env.PATH) env.PATH = [shimDirectory, ...listWithoutShims(env.PATH)].join(path.delimiter);
  return env;
}

/**
 * Calls editEnvironment with a copy of the environment of each child process that is about to start.
 * A synchronous child is covered only if it is given an env option.
 * @param {(env: Environment, file: string) => void} editEnvironment
 */
function interceptSpawns(editEnvironment) {
  const { prototype } = childProcess.ChildProcess;
  const spawn = new Proxy(Reflect.get(prototype, 'spawn'), {
    /** @param {[{ file: string, envPairs?: string[] }]} args */
    apply(original, child, args) {
      const [options] = args;
      if (options.envPairs) {
        /** @type {Environment} */
        const env = Object.create(null);
        for (const pair of options.envPairs) {
          const index = pair.indexOf('=', 1); // on Windows a name may start with "="
          env[pair.slice(0, index)] = pair.slice(index + 1);
        }
        editEnvironment(env, options.file);
        options.envPairs = Object.entries(env).map(([key, value]) => `${key}=${value}`);
      }
      return Reflect.apply(original, child, args);
    },
  });
  Reflect.set(prototype, 'spawn', spawn);

  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    const spawnSync = new Proxy(Reflect.get(childProcess, name), {
      apply(original, thisArg, args) {
        const index = args.findIndex((arg) => arg?.env);
        if (index > 0) {
          /** @type {Environment} */
          const env = {};
          for (const key in args[index].env) env[key] = args[index].env[key]; // Node passes inherited keys too
          editEnvironment(env, String(args[0]));
          args[index] = { ...args[index], env };
        }
        return Reflect.apply(original, thisArg, args);
      },
    });
    Reflect.set(childProcess, name, spawnSync);
  }
}

module.exports = { readJSON, recoverVariables, addPreload, removeShims, interceptSpawns };
