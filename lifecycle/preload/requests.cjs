// Wraps the request handler of Metro's Server, once, and runs the preload's request handlers before it.

const { handleRnwsRequest } = require('./bundles.cjs');
const { handleCoverageRequest } = require('./coverage.cjs');
const { handleInspectorRequest } = require('./inspector.cjs');
const { getDefaultExport } = require('./modules.cjs');
const { handleVersionRequest } = require('./versions.cjs');

/**
 * @typedef {object} RequestContext
 * @property {import('node:http').IncomingMessage} request A handler may rewrite its url.
 * @property {import('node:http').ServerResponse} response
 * @property {import('./metro.js').Config} config
 * @property {NodeJS.Module} serverModule Metro's Server.js.
 */

/**
 * The request handlers, in execution order. A handler returns true if it has sent the response.
 * @type {((context: RequestContext) => boolean | Promise<boolean>)[]}
 */
const REQUEST_HANDLERS = [handleVersionRequest, handleCoverageRequest, handleRnwsRequest, handleInspectorRequest];

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (!file.endsWith('/metro/src/Server.js')) return;
  /** @type {{ prototype: import('./metro.js').Server }} */
  const { prototype } = getDefaultExport(loadedModule);
  const processRequest = prototype._processRequest;
  prototype._processRequest = async function (request, response, next) {
    const context = { request, response, config: this._config, serverModule: loadedModule };
    for (const handleRequest of REQUEST_HANDLERS) {
      const isHandled = await handleRequest(context);
      if (isHandled) return;
    }
    return processRequest.call(this, request, response, next);
  };
}

module.exports = { adaptModule };
