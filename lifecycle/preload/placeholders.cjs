// Makes the variables whose values differ between worktrees, such as a service's URL, reach only this Metro's bundles.

const crypto = require('node:crypto');
const fs = require('node:fs');
const { wrapDefaultExport } = require('./modules.cjs');

/** @typedef {import('./index.cjs').Settings} Settings */

// Babel replaces this variable with the evaluated app config, which may contain any other variable.
const MANIFEST_VARIABLE = 'APP_MANIFEST';

/**
 * @param {string} file
 * @param {Buffer | undefined} virtualSource
 * @param {string[]} names
 */
function mentionsAnyName(file, virtualSource, names) {
  try {
    const source = virtualSource ?? fs.readFileSync(file);
    return names.some((name) => source.includes(name));
  } catch {
    return true; // Metro reports the unreadable file
  }
}

/**
 * Adds the variables' values to the cache key of each module that names one. Babel may inline a value, or fold an
 * expression that uses it, and Metro's own key covers only the source.
 * @param {import('./metro.js').Transformer} transformer
 * @param {string[]} names
 */
function addValuesToCacheKeys(transformer, names) {
  const { transformFile } = transformer;
  const values = JSON.stringify(names.map((name) => [name, process.env[name]]));
  const rnwsVariables = crypto.createHash('sha256').update(values).digest('hex');
  const searchedNames = [...names, MANIFEST_VARIABLE];
  transformer.transformFile = (file, /** @type {any} */ options, virtualSource) => {
    const keyedOptions = mentionsAnyName(file, virtualSource, searchedNames)
      ? { ...options, customTransformOptions: { ...options.customTransformOptions, rnwsVariables } }
      : options;
    return transformFile.call(transformer, file, keyedOptions, virtualSource);
  };
  return transformer;
}

/**
 * In a development bundle, Expo lets a .env file override the environment. This removes the variables from the file.
 * @param {{parseEnvFile: (...args: unknown[]) => Record<string, string>}} moduleExports
 * @param {string[]} names
 */
function removeFromEnvFiles(moduleExports, names) {
  const { parseEnvFile } = moduleExports;
  moduleExports.parseEnvFile = (...args) =>
    Object.fromEntries(Object.entries(parseEnvFile(...args)).filter(([name]) => !names.includes(name)));
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 * @param {Settings} settings
 */
function adaptModule(loadedModule, file, { placeholderVariables: names }) {
  if (!names) return;
  if (file.endsWith('/metro/src/DeltaBundler/Transformer.js')) {
    wrapDefaultExport(loadedModule, {
      construct: (...args) => addValuesToCacheKeys(Reflect.construct(...args), names),
    });
  } else if (file.endsWith('/@expo/metro-config/build/transform-worker/dot-env-development.js')) {
    removeFromEnvFiles(loadedModule.exports, names);
  }
}

module.exports = { adaptModule };
