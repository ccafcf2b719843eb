// Identifies the source that each module was built from: a file by its SHA-1, and a require.context by its members.

const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { toPosixPath, wrapDefaultExport } = require('./modules.cjs');

/** @typedef {import('./metro.js').Config} Config */
/** @typedef {import('./metro.js').Module} Module */

const SHA1_BYTES = 20;
const startTime = Date.now();

/** @type {Map<string, string>} By the module's unstable_transformResultKey. */
const sourceHashes = new Map();
/** @type {Map<string, { directory: string, recursive: boolean, filter: RegExp }>} By module name. */
const contexts = new Map();
/** @type {Set<string>} Every file that has been a member of a context. */
const contextMembers = new Set();

/**
 * Returns the name that the module has in a development bundle.
 * @param {string} file
 * @param {Config} config
 */
const getModuleName = (file, config) => toPosixPath(path.relative(config.projectRoot, file));

/** @param {Module} module */
const getSourceHash = (module) => sourceHashes.get(module.unstable_transformResultKey ?? '');

/** @type {(module: Module, hash: string) => unknown} For a module whose key is not that of Metro's cache. */
const setSourceHash = (module, hash) => sourceHashes.set(module.unstable_transformResultKey ?? '', hash);

/** @param {string} file Returned unchanged if it has been deleted. */
function resolveSymlinks(file) {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return file;
  }
}

/** @param {string[]} files */
function hashMembers(files) {
  const members = [...new Set(files)].sort();
  return crypto.createHash('sha1').update(members.join('\n')).digest('hex');
}

/**
 * Returns undefined for a module that is not built from a file on disk.
 * @param {Module} module
 * @param {Config} config
 */
function getModuleHash(module, config) {
  const dependencies = [...module.dependencies.values()].filter((dependency) => dependency.absolutePath);
  for (const { absolutePath, data } of dependencies) {
    const params = data.data.contextParams;
    if (!params) continue;
    const directory = absolutePath.slice(0, absolutePath.lastIndexOf('?ctx='));
    const filter = new RegExp(params.filter.pattern, params.filter.flags);
    contexts.set(getModuleName(absolutePath, config), { directory, recursive: params.recursive, filter });
  }
  if (!module.path.includes('?ctx=')) return getSourceHash(module);
  // A lazy context imports its members asynchronously, and also requires the module that implements import().
  const isLazy = dependencies.some((dependency) => dependency.data.data.asyncType);
  const members = dependencies
    .filter((dependency) => !isLazy || dependency.data.data.asyncType)
    .map((dependency) => resolveSymlinks(dependency.absolutePath));
  for (const member of members) contextMembers.add(member);
  return hashMembers(members);
}

/**
 * Reports whether Metro has indexed the file, or will once its watcher reports it. A file that predates Metro and is in
 * no context was skipped by the initial crawl, as .env is, and is indexed only after its next change.
 * @param {string} file
 * @param {Config} config
 */
function isIndexable(file, { resolver, watcher }) {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  if (contextMembers.has(file)) return true;
  const extensions = [...resolver.sourceExts, ...resolver.assetExts, ...watcher.additionalExts];
  return (
    stats.ctimeMs > startTime &&
    extensions.includes(file.slice(file.lastIndexOf('.') + 1)) &&
    ![resolver.blockList ?? []].flat().some((pattern) => pattern.test(file))
  );
}

/**
 * Returns the hash that the context module will have after Metro has processed the current content of its directory.
 * @param {string} name
 * @param {Config} config
 */
async function hashContextOnDisk(name, config) {
  const context = contexts.get(name);
  if (!context) return undefined;
  const { directory, recursive, filter } = context;
  const entries = await fs.promises.readdir(directory, { recursive }).catch(() => []);
  const matches = entries.filter((entry) => `./${toPosixPath(entry)}`.search(filter) >= 0);
  const files = matches.map((entry) => resolveSymlinks(path.join(directory, entry)));
  return hashMembers(files.filter((file) => isIndexable(file, config)));
}

/**
 * Records the source hash of each transform. A cache key ends with the SHA-1 of the source, but a module retains the
 * key only as a lossy string.
 * @param {import('./metro.js').Transformer} transformer
 */
function recordSourceHashes(transformer) {
  const { _cache: cache, transformFile } = transformer;
  if (!cache) return transformer; // rnws then compares files by modification time
  const { set } = cache;
  cache.set = (key, value) => {
    sourceHashes.set(key.toString(), key.subarray(-SHA1_BYTES).toString('hex'));
    return set.call(cache, key, value);
  };
  transformer.transformFile = async (file, options, virtualSource) => {
    const result = await transformFile.call(transformer, file, options, virtualSource);
    if (virtualSource) sourceHashes.delete(result.unstable_transformResultKey ?? '');
    return result;
  };
  return transformer;
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (!file.endsWith('/metro/src/DeltaBundler/Transformer.js')) return;
  wrapDefaultExport(loadedModule, { construct: (...args) => recordSourceHashes(Reflect.construct(...args)) });
}

module.exports = {
  adaptModule,
  getModuleHash,
  getModuleName,
  getSourceHash,
  hashContextOnDisk,
  setSourceHash,
  startTime,
};
