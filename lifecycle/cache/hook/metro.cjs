// Collects the inputs from Metro's evaluated config and its process's environment.

const { createRequire } = require('node:module');
const path = require('node:path');
const { getPackageName } = require('./inputs.cjs');

/** @typedef {import('./inputs.cjs').Inputs} Inputs */

// Packages whose transformers read only the source file, the Babel config and files that are inputs here.
const KNOWN_TRANSFORMERS = [
  '@expo/metro-config',
  '@react-native/metro-babel-transformer',
  'expo',
  'expo-asset',
  'metro-minify-terser',
  'metro-react-native-babel-transformer',
  'metro-transform-worker',
  'react-native-svg-transformer',
];
const MODULE_OPTIONS = ['babelTransformerPath', 'minifierPath', 'expo_customTransformerPath'];

/**
 * @param {Inputs} inputs
 * @param {string} option
 * @param {unknown} value An absolute path or a package name.
 */
function addTransformer(inputs, option, value) {
  if (typeof value !== 'string') return;
  if (!KNOWN_TRANSFORMERS.includes(getPackageName(value) ?? value.split('/')[0] ?? '')) {
    const name = value.startsWith(inputs.worktree) ? inputs.getDisplayName(value) : value;
    inputs.reject(`the Metro config sets ${option} to ${name}, which may read inputs that no cache key covers`);
  }
  inputs.add(`Metro option ${option}`, inputs.normalizePaths(JSON.stringify(value)));
}

/**
 * Removes the worktree's path from Metro's cache keys, where React Native's config sets it as asyncRequireModulePath.
 * The transformer still receives the absolute path, so its output is unchanged. That output contains the path only for
 * a module with a dynamic import, and seeding does not copy an entry that contains the path. The keys are unchanged if
 * the config has a second store, through which worktrees would share such entries.
 * @param {any} config Metro's evaluated config.
 * @param {string} serverFile The path of Metro's Server.js.
 * @param {string} worktree
 * @returns {any} The transformer options, as the keys have them.
 */
function makeKeysPortable(config, serverFile, worktree) {
  const modulePath = config.transformer.asyncRequireModulePath;
  const isDefaultWorker = config.transformerPath.includes('metro-transform-worker');
  if (!modulePath?.startsWith(worktree + path.sep) || !isDefaultWorker || config.cacheStores.length > 1) {
    return config.transformer;
  }
  const portableOptions = { asyncRequireModulePath: `<worktree>${modulePath.slice(worktree.length)}` };
  const transformWorker = createRequire(serverFile)(config.transformerPath);
  const { getCacheKey } = transformWorker;
  const isReplaced = Reflect.set(
    transformWorker,
    'getCacheKey',
    (/** @type {object} */ options, /** @type {unknown[]} */ ...args) =>
      getCacheKey({ ...options, ...portableOptions }, ...args),
  );
  return isReplaced ? { ...config.transformer, ...portableOptions } : config.transformer;
}

/**
 * @param {Inputs} inputs
 * @param {any} config Metro's evaluated config.
 * @param {string} serverFile The path of Metro's Server.js.
 */
function addMetroInputs(inputs, config, serverFile) {
  const keyOptions = makeKeysPortable(config, serverFile, inputs.worktree);
  addTransformer(inputs, 'transformerPath', config.transformerPath);
  for (const option of [...MODULE_OPTIONS, 'assetPlugins']) {
    for (const value of [config.transformer[option]].flat()) addTransformer(inputs, `transformer.${option}`, value);
  }

  // Metro hashes these into every key as they are, so no entry would match if they differ.
  for (const [option, value] of [['cacheVersion', config.cacheVersion], ...Object.entries(keyOptions)]) {
    const json = JSON.stringify(value);
    if (json === undefined || MODULE_OPTIONS.includes(option)) continue;
    if (json !== inputs.normalizePaths(json)) {
      inputs.reject(`the Metro option ${option} puts the worktree's path into every cache key`);
    }
    inputs.add(`Metro option ${option}`, json);
  }

  inputs.addEnvironment('environment');
}

module.exports = { addMetroInputs };
