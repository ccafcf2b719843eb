// A worker thread that evaluates the project's Babel config and posts its inputs.
// It calls config functions itself, because Babel's loader omits the overrides and env sections
// that do not apply to one given file.

const childProcess = require('node:child_process');
const fs = require('node:fs');
const { createRequire, syncBuiltinESMExports } = require('node:module');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { parentPort, workerData } = require('node:worker_threads');
const { Inputs, getPackageName } = require('./inputs.cjs');
const { addKnownPluginInputs, isKnownPlugin, listFiles } = require('./plugins.cjs');
const { findExternalInput } = require('./purity.cjs');

/**
 * @typedef {object} Request
 * @property {string} worktree
 * @property {string} projectRoot
 * @property {string} serverFile Babel is resolved from here.
 * @property {string} [extendsBabelConfigPath]
 */

/** @type {Request} */
const { worktree, projectRoot, serverFile, extendsBabelConfigPath } = workerData;
const inputs = new Inputs(worktree);
const requireFromMetro = createRequire(serverFile);
const getBabel = () => requireFromMetro('@babel/core');

/** @type {Set<string>} The files that returned a config: the project's own, and presets that are not known. */
const configFiles = new Set();
/** @type {Map<string, string>} The display names of plugins that are not known, by entry file. */
const unknownPlugins = new Map();
let hasInlineCode = false;

/** Makes each file that the config reads an input, and rejects a config that runs a program. */
function traceExternalReads() {
  fs.readFileSync = new Proxy(fs.readFileSync, {
    apply(readFileSync, thisArg, args) {
      const content = Reflect.apply(readFileSync, thisArg, args);
      const file = args[0] instanceof URL ? fileURLToPath(args[0]) : args[0];
      if (typeof file === 'string' && !getPackageName(path.resolve(file))) inputs.addFile(path.resolve(file));
      return content;
    },
  });
  for (const name of ['exec', 'execSync', 'execFile', 'execFileSync', 'spawn', 'spawnSync', 'fork']) {
    Reflect.set(childProcess, name, (/** @type {unknown} */ command) => {
      const program = path.basename(String(command).trim().split(' ')[0] ?? '');
      inputs.reject(`the Babel config runs ${program}, whose output no cache key covers`);
      throw new Error(inputs.reason);
    });
  }
  syncBuiltinESMExports();
}

/** Returns the values of Babel's caller option that a config may branch on. */
function listCallers() {
  const targets = [{}, { isServer: true }, { isServer: true, isReactServer: true }];
  return ['android', 'ios', 'web'].flatMap((platform) =>
    targets.flatMap((target) =>
      [false, true].map((isNodeModule) => ({ name: 'metro', bundler: 'metro', platform, isNodeModule, ...target })),
    ),
  );
}

/**
 * Creates the argument of config and preset functions.
 * @param {string} envName
 * @param {object} caller
 */
function createApi(envName, caller) {
  /** @param {unknown} value */
  const cache = (value) => (typeof value === 'function' ? value() : undefined);
  return {
    get version() {
      return getBabel().version;
    },
    cache: Object.assign(cache, { forever() {}, never() {}, using: cache, invalidate: cache }),
    /** @param {unknown} value */
    env(value) {
      if (value === undefined) return envName;
      return typeof value === 'function' ? value(envName) : [value].flat().includes(envName);
    },
    caller: (/** @type {(caller: object) => unknown} */ selector) =>
      selector({ ...caller, projectRoot, isDev: envName === 'development' }),
    async: () => false,
    targets: () => ({}),
    assertVersion() {},
    addExternalDependency() {},
  };
}

/** @typedef {ReturnType<typeof createApi>} Api */

/** @param {unknown} value */
function serializeValue(value) {
  return JSON.stringify(value ?? null, (_, item) => {
    if (typeof item === 'function') hasInlineCode = true;
    if (item instanceof Map || item instanceof Set) return [...item];
    return item instanceof RegExp || ['function', 'bigint'].includes(typeof item) ? String(item) : item;
  });
}

/** @param {string} file */
function loadExport(file) {
  const moduleExports = require(file);
  return moduleExports?.default ?? moduleExports;
}

/**
 * Returns the file whose main export is the value, if any.
 * @param {unknown} value
 */
function findExportingFile(value) {
  return Object.values(require.cache).findLast(
    (loadedModule) =>
      loadedModule?.exports === value || (loadedModule?.exports?.__esModule && loadedModule.exports.default === value),
  )?.filename;
}

/**
 * @param {'plugin' | 'preset'} kind
 * @param {unknown} item An element of a config's plugins or presets.
 * @param {string} directory Names are resolved from here.
 * @param {Api} api
 */
function addItem(kind, item, directory, api) {
  const [target, options] = Array.isArray(item) ? item : [item];
  const resolveName = () => getBabel()[kind === 'plugin' ? 'resolvePlugin' : 'resolvePreset'](target, directory);
  const file = typeof target === 'string' ? resolveName() : findExportingFile(target);
  const name = `Babel ${kind} ${file ? inputs.getDisplayName(file) : '(inline)'}`;
  inputs.add('list of Babel plugins', name);
  if (file) inputs.addFile(file);

  if (file && isKnownPlugin(file)) {
    inputs.add(`option of the ${name}`, inputs.normalizePaths(serializeValue(options)));
    inputs.addManifest(file);
    addKnownPluginInputs(inputs, file, options, projectRoot);
    return;
  }
  inputs.add(`option of the ${name}`, serializeValue(options));
  if (kind === 'preset') {
    const preset = file ? loadExport(file) : target;
    if (file) configFiles.add(file);
    const config = typeof preset === 'function' ? preset(api, options ?? {}, directory) : preset;
    addConfig(config, file ? path.dirname(file) : directory, api);
  } else if (file) {
    unknownPlugins.set(file, name);
    hasInlineCode ||= file in require.cache; // the config has loaded the module, and may have changed its state
  } else {
    hasInlineCode = true;
    inputs.add(name, serializeValue(target));
  }
}

/**
 * @param {any} config
 * @param {string} directory
 * @param {Api} api
 */
function addConfig(config, directory, api) {
  const { plugins, presets, overrides, env, extends: baseConfigPath, ...options } = config ?? {};
  inputs.add('Babel option', inputs.normalizePaths(serializeValue([options, Object.keys(env ?? {})])));
  if (baseConfigPath) addConfigFile(require.resolve(baseConfigPath, { paths: [directory] }), api);
  for (const item of plugins ?? []) addItem('plugin', item, directory, api);
  for (const item of presets ?? []) addItem('preset', item, directory, api);
  for (const section of [...(overrides ?? []), ...Object.values(env ?? {})]) addConfig(section, directory, api);
}

/**
 * @param {string} file
 * @param {Api} api
 */
function addConfigFile(file, api) {
  inputs.addFile(file);
  let config;
  if (/\.[cm]?[jt]s$/.test(file)) {
    configFiles.add(file);
    config = loadExport(file);
  } else {
    config = createRequire(requireFromMetro.resolve('@babel/core'))('json5').parse(fs.readFileSync(file, 'utf8'));
    if (path.basename(file) === 'package.json') config = config.babel;
  }
  addConfig(typeof config === 'function' ? config(api) : config, path.dirname(file), api);
}

/** Returns every file that Babel may read as a config, and adds those of the SVG transformer to the inputs. */
function findConfigFiles() {
  const files = extendsBabelConfigPath ? [path.resolve(projectRoot, extendsBabelConfigPath)] : [];
  for (const file of listFiles(projectRoot)) {
    const name = path.basename(file);
    const isInRoot = path.dirname(file) === projectRoot;
    if (/^(\.babelignore|\.svg[ro]rc.*|svg[ro]\.config\..*)$/.test(name)) inputs.addFile(file);
    else if (/^\.babelrc(\.([cm]?[jt]s|json))?$/.test(name)) files.push(file);
    else if (isInRoot && /^babel\.config\.([cm]?[jt]s|json)$/.test(name)) files.push(file);
    else if (isInRoot && name === 'package.json' && require(file).babel) files.push(file);
  }
  return [...new Set(files)];
}

/** Rejects plugin code whose output may depend on more than the source file and its options. */
function checkUnknownCode() {
  const sources = [...unknownPlugins];
  for (const file of hasInlineCode ? configFiles : []) {
    sources.push([file, `Babel config ${inputs.getDisplayName(file)} passes code to Babel and`]);
  }
  for (const [file, name] of sources) {
    const externalInput = findExternalInput(inputs, file, getBabel());
    if (externalInput) inputs.reject(`the ${name} uses ${externalInput}, which no cache key covers`);
  }
}

/** Adds the version of the preset that Expo applies if there is no config. */
function addDefaultPreset() {
  try {
    const requireFromExpo = createRequire(require.resolve('expo/package.json', { paths: [projectRoot] }));
    inputs.addManifest(requireFromExpo.resolve('babel-preset-expo'));
  } catch {
    // It is not installed, so it transforms nothing.
  }
}

function evaluateConfigs() {
  addDefaultPreset();
  const files = findConfigFiles();
  traceExternalReads();
  for (const envName of ['production', 'development']) {
    process.env.BABEL_ENV = envName; // Metro's transformer does the same
    for (const file of configFiles) delete require.cache[file];
    for (const caller of listCallers()) {
      for (const file of files) addConfigFile(file, createApi(envName, caller));
    }
  }
  inputs.addEnvironment('environment set by the Babel config');
  checkUnknownCode();
}

try {
  evaluateConfigs();
} catch (error) {
  if (!inputs.reason) throw error;
}
parentPort?.postMessage(inputs.toEvaluation());
