// Adds rnws's watch folders to Metro's configuration, and passes the configuration to the cache hook.

const fs = require('node:fs');
const path = require('node:path');
const { wrapDefaultExport } = require('./modules.cjs');

/** @typedef {import('./index.cjs').Settings} Settings */

/** @type {WeakMap<object, string>} The directory of each FileStore, which is a private field. */
const storeRoots = new WeakMap();

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 * @param {Settings} settings
 */
function adaptModule(loadedModule, file, { watchFolders, watching: watchMarkerPath, cacheHook }) {
  if (file.endsWith('/metro-cache/src/stores/FileStore.js') && fs.existsSync(cacheHook)) {
    wrapDefaultExport(loadedModule, {
      construct(FileStore, args, target) {
        const store = Reflect.construct(FileStore, args, target);
        if (typeof args[0]?.root === 'string') storeRoots.set(store, path.resolve(args[0].root));
        return store;
      },
    });
  } else if (file.endsWith('/metro/src/Server.js') && (watchFolders || fs.existsSync(cacheHook))) {
    wrapDefaultExport(loadedModule, {
      construct(Server, args, target) {
        const [config] = args;
        if (watchFolders) {
          // Expo has no watch folder flag, and the community CLI's flag replaces the configured folders.
          config.watchFolders = [...new Set([...config.watchFolders, ...watchFolders])];
          fs.writeFileSync(watchMarkerPath, '');
        }
        if (fs.existsSync(cacheHook)) require(cacheHook)(config, loadedModule.filename, storeRoots);
        return Reflect.construct(Server, args, target);
      },
    });
  }
}

module.exports = { adaptModule };
