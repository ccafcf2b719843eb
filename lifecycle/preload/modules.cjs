// Helpers for changing a module of Metro or Expo as it loads.

/** @param {string} file */
const toPosixPath = (file) => file.replaceAll('\\', '/');

/**
 * Wraps a module's default export in a Proxy. Older versions of Metro assign it to module.exports directly.
 * @param {NodeJS.Module} loadedModule
 * @param {ProxyHandler<NewableFunction>} handler
 */
function wrapDefaultExport(loadedModule, handler) {
  if (typeof loadedModule.exports === 'function') loadedModule.exports = new Proxy(loadedModule.exports, handler);
  else if (typeof loadedModule.exports.default === 'function') {
    loadedModule.exports.default = new Proxy(loadedModule.exports.default, handler);
  }
}

/** @param {NodeJS.Module} loadedModule */
const getDefaultExport = (loadedModule) =>
  typeof loadedModule.exports === 'function' ? loadedModule.exports : loadedModule.exports.default;

module.exports = { getDefaultExport, toPosixPath, wrapDefaultExport };
