// Adds rnws's script to native development bundles, so that it runs before the app's code. It is inserted on the lines
// that run the modules, which follow all mapped code, so source maps are unchanged.

const fs = require('node:fs');
const { wrapDefaultExport } = require('./modules.cjs');

/** @typedef {import('./index.cjs').Settings} Settings */

/**
 * @typedef {object} Prelude
 * @property {string} first A statement to run before any module.
 * @property {string} beforeEntry A statement to run after React Native has initialized, before the entry module.
 */

/**
 * @param {string} file
 * @returns {Prelude | undefined}
 */
function readPrelude(file) {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8'));
  } catch {
    return undefined; // rnws then installs the script when it attaches
  }
}

/** @param {string | undefined} sourceUrl */
function isNativeDevelopmentBundle(sourceUrl = '') {
  // Expo runs the bundle of a native app's React Server Components in Metro's own process.
  const isExcluded = /[?&](dev=(false|0)|transform\.environment=(node|react-server))(&|$)/.test(sourceUrl);
  return /[?&]platform=(android|ios)(&|$)/.test(sourceUrl) && !isExcluded;
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 * @param {Settings} settings
 */
function adaptModule(loadedModule, file, settings) {
  if (!file.endsWith('/metro/src/lib/getAppendScripts.js')) return;
  wrapDefaultExport(loadedModule, {
    apply(getAppendScripts, thisArg, [entryPoint, modules, options]) {
      const prelude =
        options.runModule && isNativeDevelopmentBundle(options.sourceUrl) && readPrelude(settings.prelude);
      if (!prelude) return Reflect.apply(getAppendScripts, thisArg, [entryPoint, modules, options]);

      const entryId = options.createModuleId(entryPoint);
      let statementCount = 0;
      /** @type {(moduleId: unknown, ...otherArgs: unknown[]) => string} */
      const getRunModuleStatement = (moduleId, ...otherArgs) => {
        const firstStatement = statementCount === 0 ? prelude.first : '';
        const entryStatement = moduleId === entryId ? prelude.beforeEntry : '';
        statementCount++;
        return firstStatement + entryStatement + options.getRunModuleStatement(moduleId, ...otherArgs);
      };
      return Reflect.apply(getAppendScripts, thisArg, [entryPoint, modules, { ...options, getRunModuleStatement }]);
    },
  });
}

module.exports = { adaptModule };
