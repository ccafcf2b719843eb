// A workspace package's code is outside both the project directory and node_modules. It counts as app source, but the
// tree collapses the internals of its components, like those of a library.

import { globals } from '../core/state.js';
import { isAppModule, listExports } from '../metro/modules.js';
import { getBundledModules, getLoadedModules, getModulePath } from '../metro/registry.js';
import { getAppOwner, getFiberName, isAppComponent } from './components.js';
import { getElementFiber } from './fibers.js';

/**
 * Metro names a module by its path relative to the project directory, so a workspace package's starts with "../".
 * @param {MetroModule} module
 */
function isWorkspacePackageModule(module) {
  return isAppModule(module) && getModulePath(module).startsWith('../');
}

/**
 * Returns a predicate that caches its results for one traversal of the tree.
 * @returns {(fiber: Fiber) => boolean} Whether a component of the app's source is defined and used only outside the
 * project.
 */
export function createPackageInternalsPredicate() {
  /** @type {[id: number, module: MetroModule][]} */
  const entries = [];
  // Each read of the tree scans thousands of modules, so forEach avoids an iterator and an array for each of them.
  getBundledModules().forEach((module, id) => {
    if (module.isInitialized && isAppModule(module)) entries.push([id, module]);
  });
  if (!entries.some(([, module]) => isWorkspacePackageModule(module))) return () => false;
  const projectEntries = entries.filter(([, module]) => !isWorkspacePackageModule(module));
  const projectExports = new Set();
  for (const [, module] of projectEntries) listExports(module).forEach(([, value]) => void projectExports.add(value));
  const refreshModule = getLoadedModules().find((module) =>
    /react-refresh[\\/]runtime\.js$/.test(module.verboseName || ''),
  );
  const { getFamilyByID } = refreshModule?.publicModule.exports || {};
  const prefix = globals.__METRO_GLOBAL_PREFIX__ || '';

  /**
   * Fast Refresh registers a component that is not exported under its module's id and its name.
   * @param {Fiber} fiber
   */
  function isRegisteredByProject(fiber) {
    const name = fiber.type.name || getFiberName(fiber);
    return projectEntries.some(([id]) => {
      const family = getFamilyByID?.(`${prefix} ${id} ${name}`) || getFamilyByID?.(`${id} ${name}`);
      return !!family && [fiber.type, fiber.elementType, getElementFiber(fiber).elementType].includes(family.current);
    });
  }

  /** @type {Map<unknown, boolean>} */
  const isProjectTypeCache = new Map();
  /** @param {Fiber} fiber */
  function isProjectComponent(fiber) {
    if (!isProjectTypeCache.has(fiber.type)) {
      const isExported = [fiber.type, fiber.elementType, getElementFiber(fiber).elementType].some((type) =>
        projectExports.has(type),
      );
      isProjectTypeCache.set(fiber.type, isAppComponent(fiber) && (isExported || isRegisteredByProject(fiber)));
    }
    return !!isProjectTypeCache.get(fiber.type);
  }

  return (fiber) => {
    const owner = getAppOwner(fiber);
    return !!owner && !isProjectComponent(fiber) && !isProjectComponent(owner);
  };
}
