// Stores snapshots of Metro's module graphs. Metro changes a graph in place and returns each delta to one caller only,
// so without snapshots it can neither describe an earlier bundle nor repeat a delta.

const crypto = require('node:crypto');
const { getDefaultExport } = require('./modules.cjs');

/** @typedef {import('./metro.js').Bundler} Bundler */
/** @typedef {import('./metro.js').Delta} Delta */
/** @typedef {import('./metro.js').Graph} Graph */
/** @typedef {import('./metro.js').Revision} Revision */

/**
 * @typedef {object} Snapshot
 * @property {string} id
 * @property {string} graphId
 * @property {number} version The number of deltas that the graph had produced.
 * @property {Revision} revision With a copy of the graph that never changes.
 */

/**
 * @typedef {object} GraphHistory
 * @property {number} version
 * @property {Map<string, number>} moduleVersions The graph's version after each module's latest change.
 * @property {Promise<unknown>} queue Settles after all pending updates.
 * @property {Snapshot} [current]
 * @property {Snapshot} [served] The latest that an app requested as a bundle.
 */

const MAX_SERVED_SNAPSHOTS = 64;

/** @type {WeakMap<Graph, GraphHistory>} */
const histories = new WeakMap();
/** @type {Map<string, Snapshot>} In order of last use. */
const servedSnapshots = new Map();

/**
 * @param {Graph} graph
 * @returns {GraphHistory}
 */
function getHistory(graph) {
  const history = histories.get(graph) ?? { version: 0, moduleVersions: new Map(), queue: Promise.resolve() };
  histories.set(graph, history);
  return history;
}

/** @param {Revision} revision */
function takeSnapshot(revision) {
  const { graph, graphId } = revision;
  const history = getHistory(graph);
  if (history.current?.version !== history.version) {
    const id = crypto.randomBytes(8).toString('hex');
    const graphCopy = Object.create(graph, { dependencies: { value: new Map(graph.dependencies) } });
    history.current = {
      id,
      graphId,
      version: history.version,
      revision: { ...revision, graphId: id, graph: graphCopy },
    };
  }
  return history.current;
}

/**
 * Takes a snapshot of a revision that is being sent to an app as a bundle.
 * @param {Revision} revision
 */
function recordServedSnapshot(revision) {
  const snapshot = takeSnapshot(revision);
  getHistory(revision.graph).served = snapshot;
  servedSnapshots.delete(snapshot.id);
  servedSnapshots.set(snapshot.id, snapshot);
  for (const id of [...servedSnapshots.keys()].slice(0, -MAX_SERVED_SNAPSHOTS)) servedSnapshots.delete(id);
  return snapshot;
}

/** @param {string} id */
const findServedSnapshot = (id) => servedSnapshots.get(id);

/** @param {Graph} graph */
const findLastServedSnapshot = (graph) => getHistory(graph).served;

/**
 * Returns all changes to graph since the snapshot, whichever request made Metro build them.
 * @param {Snapshot} snapshot
 * @param {Graph} graph
 */
function getDeltaSince(snapshot, graph) {
  /** @type {Delta} */
  const delta = { added: new Map(), modified: new Map(), deleted: new Set(), reset: false };
  for (const [file, version] of getHistory(graph).moduleVersions) {
    if (version <= snapshot.version) continue;
    const module = graph.dependencies.get(file);
    const isInSnapshot = snapshot.revision.graph.dependencies.has(file);
    if (module) (isInSnapshot ? delta.modified : delta.added).set(file, module);
    else if (isInSnapshot) delta.deleted.add(file);
  }
  return delta;
}

/**
 * @param {Graph} graph
 * @param {Delta} delta
 */
function recordDelta(graph, { added, modified, deleted }) {
  const history = getHistory(graph);
  const files = [...added.keys(), ...modified.keys(), ...deleted];
  if (files.length > 0) history.version++;
  for (const file of files) history.moduleVersions.set(file, history.version);
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (!file.endsWith('/metro/src/IncrementalBundler.js')) return;
  /** @type {{ prototype: Bundler }} */
  const { prototype } = getDefaultExport(loadedModule);
  const { getRevisionByGraphId, updateGraph } = prototype;

  // A snapshot's id works as a graph id, so Metro's own code can build the snapshot's source map.
  prototype.getRevisionByGraphId = function (graphId) {
    const snapshot = findServedSnapshot(graphId);
    return snapshot ? Promise.resolve(snapshot.revision) : getRevisionByGraphId.call(this, graphId);
  };

  // Updates of one graph run in sequence: a concurrent call would return before the other's delta is in the graph.
  prototype.updateGraph = async function (revision, reset) {
    const { graph, graphId } = revision;
    const snapshot = findServedSnapshot(graphId);
    if (snapshot) return { revision, delta: getDeltaSince(snapshot, graph) };
    const history = getHistory(graph);
    const update = history.queue.then(async () => {
      const latestRevision = await getRevisionByGraphId.call(this, graphId);
      const result = await updateGraph.call(this, latestRevision?.graph === graph ? latestRevision : revision, reset);
      recordDelta(graph, result.delta);
      return result;
    });
    history.queue = update.catch(() => {});
    return update;
  };
}

module.exports = {
  adaptModule,
  findLastServedSnapshot,
  findServedSnapshot,
  getDeltaSince,
  recordServedSnapshot,
  takeSnapshot,
};
