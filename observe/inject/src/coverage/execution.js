import { isAppModule } from '../metro/modules.js';
import { getBundledModules, getModulePath } from '../metro/registry.js';
import { getHitRegistry } from './hits.js';

/** Returns the app's own modules that this run has started to execute, and its hits. */
export function getExecution() {
  const modules = Array.from(getBundledModules().values()).filter(
    (module) => (module.isInitialized || module.hasError) && isAppModule(module),
  );
  return { loadedModules: modules.map(getModulePath), hits: getHitRegistry().hits };
}
