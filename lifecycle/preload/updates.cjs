// Sends each Fast Refresh client all changes since the code that it last received. Metro's HMR server sends only the
// graph's next delta, which any request for the bundle, its source map or a stack trace can consume first.

const { recordUpdate } = require('./builds.cjs');
const { getModuleHash, getModuleName } = require('./hashes.cjs');
const { wrapDefaultExport } = require('./modules.cjs');
const { findLastServedSnapshot, getDeltaSince, takeSnapshot } = require('./revisions.cjs');
const { createUpdateStamp } = require('./stamps.cjs');

/** @typedef {import('./metro.js').Bundler} Bundler */
/** @typedef {import('./metro.js').Config} Config */
/** @typedef {import('./metro.js').Delta} Delta */
/** @typedef {import('./metro.js').Module} Module */

/**
 * @typedef {object} Registration One client's subscription to one graph.
 * @property {import('./metro.js').Revision} revision
 * @property {import('./revisions.cjs').Snapshot} snapshot The code that the client has been sent.
 */

/** @type {Map<string, Registration>} By an ID that the HMR server uses as a revision ID. */
const registrations = new Map();
let registrationCount = 0;

/**
 * @param {Module} module
 * @param {string} statement
 * @returns {Module}
 */
function prependStatement(module, statement) {
  // data is not copied with spread syntax, because Expo computes some of its fields in getters. They must remain own
  // properties, because Metro does spread data.
  const output = module.output.map((item) => ({
    ...item,
    data: Object.create(item.data, {
      ...Object.getOwnPropertyDescriptors(item.data),
      code: { value: statement + item.data.code, enumerable: true },
    }),
  }));
  return { ...module, output };
}

/**
 * Makes each module of the delta record its hash in the app as it is evaluated.
 * @param {Delta} delta
 * @param {string | undefined} platform
 * @param {Config} config
 */
function stampDelta(delta, platform, config) {
  const graphs = [...registrations.values()].map(({ revision }) => revision.graph);
  /** @param {string} file A lazy chunk has its own graph, which may still import it. */
  const isUnused = (file) =>
    !graphs.some((graph) => graph.transformOptions.platform === platform && graph.dependencies.has(file));
  let removedNames = [...delta.deleted].filter(isUnused).map((file) => getModuleName(file, config));
  for (const modules of [delta.added, delta.modified]) {
    for (const [file, module] of modules) {
      const stamp = createUpdateStamp(getModuleName(file, config), getModuleHash(module, config), removedNames);
      modules.set(file, prependStatement(module, stamp));
      removedNames = [];
    }
  }
  return delta;
}

/**
 * Returns a facade of bundler for the HMR server, in which each registration has its own revision ID that never
 * expires.
 * @param {Bundler} bundler
 * @param {Config} config
 */
function createHmrBundler(bundler, config) {
  /** @type {Bundler} */
  const facade = Object.create(bundler);
  facade.getRevisionByGraphId = (graphId) =>
    bundler.getRevisionByGraphId(graphId)?.then((revision) => {
      registrationCount++;
      const id = `rnws-${registrationCount}`;
      // The client registers after it has run its bundle, and the graph may have changed since that was served.
      registrations.set(id, { revision, snapshot: findLastServedSnapshot(revision.graph) ?? takeSnapshot(revision) });
      return { ...revision, id };
    });
  facade.getRevision = (id) => {
    const registration = registrations.get(id);
    return registration && Promise.resolve({ ...registration.revision, id });
  };
  facade.updateGraph = async ({ id, graph }, reset) => {
    const registration = registrations.get(id);
    if (!registration) throw new Error(`the Fast Refresh client ${id} has disconnected`);
    const { revision } = await recordUpdate(graph, () => bundler.updateGraph(registration.revision, reset));
    const delta = getDeltaSince(registration.snapshot, graph);
    registration.snapshot = takeSnapshot(revision);
    return { revision: { ...revision, id }, delta: stampDelta(delta, graph.transformOptions.platform, config) };
  };
  return facade;
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (!file.endsWith('/metro/src/HmrServer.js')) return;
  wrapDefaultExport(loadedModule, {
    construct(HmrServer, [bundler, createModuleId, config], target) {
      const server = Reflect.construct(HmrServer, [createHmrBundler(bundler, config), createModuleId, config], target);
      const { onClientDisconnect } = server;
      server.onClientDisconnect = (/** @type {{ revisionIds: string[] }} */ client) => {
        onClientDisconnect.call(server, client);
        for (const id of client.revisionIds) registrations.delete(id);
      };
      return server;
    },
  });
}

module.exports = { adaptModule };
