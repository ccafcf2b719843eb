// Evaluates the Expo config, and records what the evaluation depends on.

const childProcess = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { createConfigLoader } = require('./project.cjs');

// These packages only load and compile the config.
const COMPILER_PATH =
  /[\\/]node_modules[\\/](@expo[\\/](config|require-utils)|@babel|@jridgewell|typescript|sucrase)[\\/]/;

/**
 * Calls onCall before each call of a method, until the returned function is called.
 * @param {any} owner
 * @param {string} name
 * @param {(firstArgument: unknown) => void} onCall
 */
function observeMethod(owner, name, onCall) {
  const original = owner[name];
  owner[name] = (/** @type {unknown[]} */ ...args) => {
    onCall(args[0]);
    return original.apply(owner, args);
  };
  return () => void Object.assign(owner, { [name]: original });
}

/**
 * Returns the files and directories that the strings in value name, such as icons, fonts and plugins' options.
 * @param {string} root
 * @param {unknown} value
 * @returns {string[]}
 */
function listNamedPaths(root, value) {
  if (value && typeof value === 'object') return Object.values(value).flatMap((item) => listNamedPaths(root, item));
  if (typeof value !== 'string' || !/^[^\0\n]{1,1024}$/.test(value) || !/\w[./\\]\w|^\.\.?[/\\]\w/.test(value))
    return [];
  const resolvedPath = path.resolve(root, value);
  // Any other string may be a value of the environment, which must not be recorded.
  return fs.existsSync(resolvedPath) || /^\.\.?[/\\]/.test(value) ? [resolvedPath] : [];
}

/** @param {string} root */
function evaluateConfig(root) {
  const loadConfig = createConfigLoader(root);
  const initialModules = new Set(Object.keys(require.cache));
  /** @type {Set<string>} */
  const variables = new Set();
  /** @type {Set<string>} */
  const accessedPaths = new Set();
  let hasSubprocess = false;

  const environment = process.env;
  process.env = new Proxy(environment, {
    get(target, name) {
      if (typeof name === 'string') variables.add(name);
      return Reflect.get(target, name);
    },
    set: (target, name, value) => Reflect.set(target, name, value),
  });
  const restoreFunctions = [
    ...['readFileSync', 'existsSync'].map((name) =>
      observeMethod(fs, name, (file) => {
        if (typeof file === 'string' && !file.includes('node_modules')) accessedPaths.add(path.resolve(file));
      }),
    ),
    ...['execSync', 'execFileSync', 'spawnSync'].map((name) =>
      observeMethod(childProcess, name, () => {
        hasSubprocess = true;
      }),
    ),
  ];
  const { exp, dynamicConfigPath } = loadConfig();
  process.env = environment;
  for (const restore of restoreFunctions) restore();

  const config = JSON.parse(JSON.stringify({ ...exp, _internal: undefined }));
  const modules = Object.keys(require.cache).filter((file) => !initialModules.has(file) && !COMPILER_PATH.test(file));
  return {
    config,
    modules: dynamicConfigPath ? [dynamicConfigPath, ...modules] : modules,
    namedPaths: listNamedPaths(root, config),
    accessedPaths: [...accessedPaths],
    variables: [...variables],
    hasSubprocess,
  };
}

module.exports = { evaluateConfig };
