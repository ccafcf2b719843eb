// Finds a project's packages and evaluates its Expo config.

const { existsSync, realpathSync } = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');

/** @typedef {{root: string, worktree: string, platform: 'android' | 'ios'}} Project */

/**
 * Returns the real directory of the package that Node finds from directory. Unlike require.resolve, it does not depend
 * on the package's exports.
 * @param {string} directory
 * @param {string} name
 * @returns {string | undefined}
 */
function findPackage(directory, name) {
  const candidate = path.join(directory, 'node_modules', name);
  if (existsSync(path.join(candidate, 'package.json'))) return realpathSync(candidate);
  return directory === path.dirname(directory) ? undefined : findPackage(path.dirname(directory), name);
}

/**
 * Follows a chain of dependencies from root, which an isolated install does not hoist.
 * @param {string} root
 * @param {string[]} names
 */
function findNestedPackage(root, ...names) {
  /** @type {string | undefined} */
  let directory = root;
  for (const name of names) directory &&= findPackage(directory, name);
  return directory;
}

/** @param {string} root */
const findFingerprintTool = (root) =>
  findPackage(root, '@expo/fingerprint') ?? findNestedPackage(root, 'expo', '@expo/fingerprint');

/** @param {string} root @param {string} name */
const requireFromProject = (root, name) => createRequire(path.join(root, 'package.json'))(name);

/**
 * Loads the project's .env files as Expo CLI does, and returns a function that evaluates the Expo config.
 * @param {string} root
 * @returns {() => {exp: any, dynamicConfigPath?: string}}
 */
function createConfigLoader(root) {
  const envPackage = findNestedPackage(root, 'expo', '@expo/cli', '@expo/env');
  if (envPackage) require(envPackage).load(root, { silent: true });
  const { getConfig } = requireFromProject(root, 'expo/config');
  return () => getConfig(root, { skipSDKVersionRequirement: true });
}

/** @param {any} config */
const getProviderSetting = (config) => config.buildCacheProvider ?? config.experiments?.buildCacheProvider;

module.exports = {
  createConfigLoader,
  findFingerprintTool,
  findNestedPackage,
  findPackage,
  getProviderSetting,
  requireFromProject,
};
