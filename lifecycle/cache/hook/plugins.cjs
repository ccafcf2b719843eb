// Lists the Babel plugins and presets whose inputs are known, so that their code needs no analysis.

const fs = require('node:fs');
const path = require('node:path');
const { getPackageName } = require('./inputs.cjs');

/** @typedef {import('./inputs.cjs').Inputs} Inputs */

// The output of these plugins depends on the source file, their options, installed packages, and the files and
// variables that are inputs of every project. An entry that contains the worktree's path is not copied.
const KNOWN_PACKAGES = [
  '@react-native/babel-preset',
  'babel-plugin-module-resolver',
  'babel-plugin-react-compiler',
  'babel-plugin-react-native-web',
  'babel-plugin-syntax-hermes-parser',
  'babel-plugin-transform-flow-enums',
  'babel-plugin-transform-remove-console',
  'babel-preset-expo',
  'expo',
  'expo-router',
  'react-native-paper',
  'react-native-reanimated',
  'react-native-worklets',
];

/** @param {string} file A real path. */
function isKnownPlugin(file) {
  const name = getPackageName(file) ?? '';
  return name.startsWith('@babel/') || KNOWN_PACKAGES.includes(name);
}

/**
 * Lists the files under a directory, except installed packages, hidden directories and native projects.
 * @param {string} directory
 * @returns {string[]}
 */
function listFiles(directory) {
  if (!fs.statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return [];
  const hasManifest = fs.existsSync(path.join(directory, 'package.json'));
  const excludedPattern = hasManifest ? /^(\.|(node_modules|android|ios)$)/ : /^(\.|node_modules$)/;
  return fs.readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(directory, entry.name);
    if (!entry.isDirectory()) return [file];
    return excludedPattern.test(entry.name) ? [] : listFiles(file);
  });
}

/**
 * With `root`, or an alias that has several targets, module-resolver rewrites an import only if its target exists.
 * @param {Inputs} inputs
 * @param {any} options
 * @param {string} projectRoot
 */
function addModuleResolverInputs(inputs, options, projectRoot) {
  const baseDirectory = path.isAbsolute(options.cwd ?? '') ? options.cwd : projectRoot;
  const fallbacks = Object.values(options.alias ?? {}).filter(Array.isArray);
  for (const root of [options.root ?? [], ...fallbacks].flat()) {
    const directory = path.resolve(baseDirectory, String(root).replace(/[^/]*(\*|\\\d).*/, ''));
    const name = `set of source files in ${inputs.getRelativePath(directory) || '.'}, which module-resolver searches`;
    if (name in inputs.digests) continue;
    const extensions = [...(options.extensions ?? ['.js', '.jsx', '.es', '.es6', '.mjs'])];
    const files = listFiles(directory).filter(
      (file) => extensions.includes(path.extname(file)) && !file.endsWith('.d.ts'),
    );
    inputs.add(name, JSON.stringify(files.map((file) => inputs.getRelativePath(file)).sort()));
  }
}

/**
 * Adds the inputs that a known plugin reads only if its options enable them.
 * @param {Inputs} inputs
 * @param {string} file The plugin's entry file.
 * @param {any} options
 * @param {string} projectRoot
 */
function addKnownPluginInputs(inputs, file, options, projectRoot) {
  const name = getPackageName(file);
  if (name === 'babel-plugin-module-resolver') addModuleResolverInputs(inputs, options ?? {}, projectRoot);
  if (options?.bundleMode) {
    inputs.reject(`with bundleMode, the Babel plugin ${name} writes files that a cache hit would leave out`);
  }
}

module.exports = { addKnownPluginInputs, isKnownPlugin, listFiles };
