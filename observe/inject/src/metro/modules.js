import { ignoreErrors } from '../core/ignore-errors.js';
import { globals } from '../core/state.js';
import { getBundledModules, getModulePath } from './registry.js';

/** @param {MetroModule} module */
export function isAppModule(module) {
  const path = module.verboseName;
  // Expo's shims and polyfills start with a NUL.
  return !!path && !path.includes('node_modules') && !path.includes('\0');
}

/** @type {boolean | undefined} */
let isGetterCalled;

/**
 * Returns whether Fast Refresh calls the getters of an ES module, as newer Metro versions do. It is detected with a
 * temporary module.
 */
function doesRefreshCallGetters() {
  if (isGetterCalled !== undefined) return isGetterCalled;
  isGetterCalled = false;
  const unusedId = -1;
  /** @param {any[]} args */
  function factory(...args) {
    const get = () => {
      isGetterCalled = true;
      return true;
    };
    Object.defineProperties(args[5], { __esModule: { value: true }, probe: { enumerable: true, get } });
  }
  ignoreErrors(() => {
    const registry = globals.__r.getModules();
    globals[`${globals.__METRO_GLOBAL_PREFIX__ || ''}__d`](factory, unusedId, []);
    ignoreErrors(() => globals.__r(unusedId));
    if (registry instanceof Map) registry.delete(unusedId);
    else delete registry[unusedId];
  });
  return isGetterCalled;
}

/**
 * Returns a module's exports. For a CommonJS module, the exports object is also listed as "default". Only getters that
 * Fast Refresh has already called are read, because another getter could load code that the app never imported.
 * @param {MetroModule} module
 */
export function listExports(module) {
  const moduleExports = module.publicModule.exports;
  /** @type {[name: string, value: any][]} */
  const entries = [];
  try {
    const isESModule = moduleExports.__esModule;
    if (!isESModule) entries.push(['default', moduleExports]);
    const callsGetters = isESModule && doesRefreshCallGetters();
    for (const name of typeof moduleExports === 'object' ? Object.keys(moduleExports) : []) {
      if (callsGetters || !Object.getOwnPropertyDescriptor(moduleExports, name)?.get)
        entries.push([name, moduleExports[name]]);
    }
  } catch (_error) {
    // Return the exports that were read before the error.
  }
  return entries;
}

/**
 * Returns the modules that match `path`, which may omit leading directories, the extension or /index.
 * @param {string} path
 */
export function findModulesByPath(path) {
  const entries = Array.from(getBundledModules());
  const suffixPattern = /^(\/index)?(\.(android|ios|native|web))?\.\w+$|^$/;
  const matches = entries.filter(([, module]) => {
    const file = `/${getModulePath(module)}`;
    const pathIndex = file.lastIndexOf(`/${path}`);
    return pathIndex >= 0 && suffixPattern.test(file.slice(pathIndex + path.length + 1));
  });
  const exactMatches = matches.filter(([, module]) => getModulePath(module).startsWith(path));
  return exactMatches.length ? exactMatches : matches;
}

const BUILD_OUTPUT_PATTERN = /^(?:(?:src|dist|build|lib|module|commonjs|cjs|esm?|modern|legacy)\/)*([^./]+)[^/]*$/;

/**
 * Returns the ID of a package's entry module. The bundle has no package.json, so this is the module with an entry-like
 * name that is imported most often, by the app or else by other packages.
 * @param {string} name
 */
export function findPackageEntry(name) {
  const registry = getBundledModules();
  const packageDirectory = `node_modules/${name}/`;
  const stems = ['index', 'main', name.slice(name.lastIndexOf('/') + 1)];
  /** @type {Map<number, number>} */
  const importScores = new Map();
  const candidateIds = new Set();
  registry.forEach((module, id) => {
    const relativePath = getModulePath(module).split(packageDirectory)[1];
    const stem = relativePath && BUILD_OUTPUT_PATTERN.exec(relativePath)?.[1];
    if (stem && stems.some((entryStem) => entryStem.endsWith(stem) || stem.endsWith(entryStem))) candidateIds.add(id);
  });
  if (candidateIds.size < 2) return Array.from(candidateIds)[0];
  registry.forEach((importer) => {
    if (getModulePath(importer).includes(packageDirectory)) return;
    for (const importedId of Object.values(importer.dependencyMap || {}))
      if (candidateIds.has(importedId))
        importScores.set(importedId, (importScores.get(importedId) || 0) + (isAppModule(importer) ? 1000 : 1));
  });
  return Array.from(importScores).sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** @param {string} path */
export function getDefaultExport(path) {
  const moduleId = findModulesByPath(path)[0]?.[0];
  return moduleId === undefined ? undefined : globals.__r(moduleId).default;
}
