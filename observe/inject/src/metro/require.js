import { evaluateCode } from '../core/evaluate.js';
import { globals, toJSON } from '../core/state.js';
import { findModulesByPath, findPackageEntry, isAppModule } from './modules.js';
import { getModulePath } from './registry.js';

/**
 * Returns the exports of the module with a project path or a package name, and initializes the module if necessary.
 * @param {string} name
 */
export function requireModule(name) {
  const entryId = /^[./]/.test(name) ? undefined : findPackageEntry(name);
  if (entryId !== undefined) return globals.__r(entryId);
  const matches = findModulesByPath(name.replace(/^(\.?\/|[@~]\/)/, ''));
  const appMatches = matches.filter(([, module]) => isAppModule(module));
  const candidates = appMatches.length || name.startsWith('.') ? appMatches : matches;
  if (candidates.length === 1) return globals.__r(candidates[0]?.[0]);
  const paths = candidates.slice(0, 10).map(([, module]) => getModulePath(module));
  throw new Error(
    paths.length
      ? `${toJSON(name)} could be ${paths.join(' or ')}`
      : `The bundle has no module ${toJSON(name)}. Name a package that the app imports, or a file, as in "./src/store"`,
  );
}

/**
 * Like evaluateCode, but defines a global require if `code` mentions it. Each module has its own, so the app never sees
 * it.
 * @param {string} code
 */
export function evaluateWithRequire(code) {
  if (/\brequire\b/.test(code) && !('require' in globals))
    Object.defineProperty(globals, 'require', { value: requireModule, configurable: true, writable: true });
  return evaluateCode(code);
}
