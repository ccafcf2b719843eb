// Stamps each development bundle that an app requests with the ID of its snapshot, and handles rnws's requests for
// that snapshot's source map and module hashes. lifecycle/metro/served.go is the client.

const { ignoreBuild, markBuildFromRnws } = require('./builds.cjs');
const { getModuleHash, getModuleName, hashContextOnDisk, startTime } = require('./hashes.cjs');
const { getDefaultExport } = require('./modules.cjs');
const { findLastServedSnapshot, findServedSnapshot, recordServedSnapshot } = require('./revisions.cjs');
const { createBundleStamp } = require('./stamps.cjs');

/** @typedef {import('./metro.js').BuildContext} BuildContext */
/** @typedef {import('./metro.js').Server} Server */
/** @typedef {(context: BuildContext) => Promise<any>} Build */

// Without the preload, this parameter selects a separate graph for rnws's request. With the preload, any value except
// "check" requests code that has been served: the snapshot with that ID, or else the latest one.
const RNWS_PARAMETER = /[?&]resolver\.rnws=(\w*)$/;
const MAX_BUILD_ATTEMPTS = 3;

/** @type {WeakMap<object, string>} The value of the parameter, by request. */
const requestedSnapshots = new WeakMap();

/**
 * @param {Server} server
 * @param {Build} build
 * @param {BuildContext} context
 */
async function buildBundle(server, build, context) {
  const { req, graphId, graphOptions, transformOptions } = context;
  if (req.headers['user-agent'] === 'rnws') {
    if (requestedSnapshots.has(req)) return buildFromSnapshot(server, build, context);
    markBuildFromRnws(context);
    return build(context);
  }
  if (!transformOptions.dev || graphOptions.shallow) return build(context);
  for (let attempt = 1; ; attempt++) {
    const result = await build(context);
    const revision = await server.getBundler().getRevisionByGraphId(graphId);
    // Metro serializes asynchronously, so after a concurrent update the bundle's revision is unknown.
    if (revision?.id !== result.nextRevId && attempt < MAX_BUILD_ATTEMPTS) continue;
    const isJson = /^[{[]/.test(result.bundle); // Expo's serializer.output=static
    if (!revision || revision.id !== result.nextRevId || isJson || req.method === 'HEAD') return result;
    return {
      ...result,
      bundle: createBundleStamp(recordServedSnapshot(revision).id) + addSourceUrl(result.bundle, req),
    };
  }
}

/**
 * Adds a sourceURL to a lazy web chunk. Expo evaluates such a chunk without one, so its stack frames cannot be mapped.
 * Since SDK 59, each route is a lazy chunk.
 * @param {string} bundle
 * @param {BuildContext['req']} request
 */
function addSourceUrl(bundle, request) {
  const url = new URL(request.url ?? '', `http://localhost:${request.socket.localPort}`);
  const isWebChunk = url.searchParams.get('platform') === 'web' && url.searchParams.get('modulesOnly') === 'true';
  return isWebChunk && !bundle.includes('\n//# sourceURL=') ? `${bundle}\n//# sourceURL=${url.href}` : bundle;
}

/**
 * @param {Server} server
 * @param {Build} build
 * @param {BuildContext} context
 */
async function buildFromSnapshot(server, build, context) {
  const id = requestedSnapshots.get(context.req);
  if (id === undefined) return build(context);
  ignoreBuild(context);
  const revision = await server.getBundler().getRevisionByGraphId(context.graphId);
  const requestedSnapshot = findServedSnapshot(id);
  const snapshot =
    requestedSnapshot?.graphId === context.graphId
      ? requestedSnapshot
      : revision && findLastServedSnapshot(revision.graph);
  if (!snapshot || !findServedSnapshot(snapshot.id)) return build(context);
  context.mres.setHeader('X-Rnws-Snapshot', snapshot.id);
  return build({ ...context, graphId: snapshot.id });
}

/**
 * Returns the response body for a request under /rnws/, or undefined if the resource does not exist.
 * @param {URL} url
 * @param {import('./metro.js').Config} config
 */
async function getRnwsResource({ pathname, searchParams }, config) {
  if (pathname === '/rnws/context') {
    const hash = await hashContextOnDisk(searchParams.get('name') ?? '', config);
    return hash && { hash };
  }
  const snapshot = pathname === '/rnws/snapshot' && findServedSnapshot(searchParams.get('id') ?? '');
  if (!snapshot) return undefined;
  const modules = [...snapshot.revision.graph.dependencies.values()];
  const hashes = modules.map((module) => [getModuleName(module.path, config), getModuleHash(module, config)]);
  return { startTime, hashes: Object.fromEntries(hashes) };
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (!file.endsWith('/metro/src/Server.js')) return;
  /** @type {{ prototype: Server }} */
  const { prototype } = getDefaultExport(loadedModule);
  const createRequestProcessor = prototype._createRequestProcessor;

  prototype._createRequestProcessor = function (handlers) {
    /** @type {Build} */
    const build = (context) => {
      const { pathname } = new URL(context.req.url ?? '', 'http://localhost');
      if (pathname.endsWith('.bundle')) return buildBundle(this, handlers.build, context);
      return pathname.endsWith('.map') ? buildFromSnapshot(this, handlers.build, context) : handlers.build(context);
    };
    return createRequestProcessor.call(this, { ...handlers, build });
  };
}

/**
 * Serves the paths under /rnws/, and removes RNWS_PARAMETER from rnws's other requests.
 * @param {import('./requests.cjs').RequestContext} context
 */
async function handleRnwsRequest({ request, response, config }) {
  if (request.headers['user-agent'] !== 'rnws') return false;
  const url = request.url ?? '';
  response.setHeader('X-Rnws-Preload', '1');
  if (/^\/rnws\/\w+\?/.test(url)) {
    const body = await getRnwsResource(new URL(url, 'http://localhost'), config);
    response.writeHead(body ? 200 : 404, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
    return true;
  }
  const parameter = RNWS_PARAMETER.exec(url);
  if (!parameter) return false;
  if (parameter[1] !== 'check') requestedSnapshots.set(request, parameter[1] ?? '');
  request.url = url.slice(0, parameter.index);
  if (request.url.includes('.map?')) {
    // Expo resolves its virtual entry only in a bundle's URL.
    const bundleUrl = config.server.rewriteRequestUrl(request.url.replace('.map?', '.bundle?'));
    request.url = bundleUrl.replace('.bundle?', '.map?');
  }
  return false;
}

module.exports = { adaptModule, handleRnwsRequest };
