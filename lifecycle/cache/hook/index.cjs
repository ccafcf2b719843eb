// Runs in Metro's process when its server is constructed. It writes the evaluation that decides
// whether two worktrees may share cache entries: the Evaluation type, which evaluation.go reads.

const fs = require('node:fs');
const path = require('node:path');
const { Worker } = require('node:worker_threads');
const { Inputs } = require('./inputs.cjs');
const { addMetroInputs } = require('./metro.cjs');
const { createWorkletStore } = require('./worklets.cjs');

/** @typedef {import('./inputs.cjs').Evaluation} Evaluation */

/**
 * @typedef {object} Context
 * @property {string} worktree
 * @property {string} cacheDirectory
 * @property {string} workletsDirectory It exists only if this start may be seeded.
 */

const BABEL_TIMEOUT_MS = 30_000;

/** @param {Evaluation} evaluation */
function writeEvaluation(evaluation) {
  const file = path.join(__dirname, 'evaluation.json');
  try {
    fs.writeFileSync(`${file}.tmp`, JSON.stringify(evaluation));
    fs.renameSync(`${file}.tmp`, file);
  } catch {
    // Without the file, the cache is neither seeded nor a seed.
  }
}

/**
 * Evaluates the Babel config in a worker thread, so that it does not delay Metro or change the state of its modules.
 * @param {import('./babel.cjs').Request} request
 * @returns {Promise<Evaluation>}
 */
function evaluateBabelConfig(request) {
  const worker = new Worker(path.join(__dirname, 'babel.cjs'), { workerData: request, stdout: true, stderr: true });
  return new Promise((resolve, reject) => {
    worker.once('message', resolve);
    worker.once('error', reject);
    worker.once('exit', (code) => reject(new Error(`the evaluation exited with code ${code}`)));
    setTimeout(() => reject(new Error(`timeout after ${BABEL_TIMEOUT_MS} ms`)), BABEL_TIMEOUT_MS).unref();
    worker.unref();
  }).finally(() => void worker.terminate());
}

/**
 * @param {any} config Metro's evaluated config.
 * @param {string} serverFile The path of Metro's Server.js.
 * @param {string} worktree
 * @returns {Promise<Evaluation>}
 */
async function evaluateConfig(config, serverFile, worktree) {
  const inputs = new Inputs(worktree);
  addMetroInputs(inputs, config, serverFile);
  if (inputs.reason) return inputs.toEvaluation();
  const { extendsBabelConfigPath } = config.transformer;
  inputs.merge(
    await evaluateBabelConfig({ worktree, serverFile, projectRoot: config.projectRoot, extendsBabelConfigPath }),
  );
  return inputs.toEvaluation();
}

/**
 * @param {any} config Metro's evaluated config. A store may be added to it.
 * @param {string} serverFile The path of Metro's Server.js.
 * @param {WeakMap<object, string>} storeRoots The directory of each FileStore.
 */
module.exports = (config, serverFile, storeRoots) => {
  /** @type {Context} */
  const { worktree, cacheDirectory, workletsDirectory } = require(path.join(__dirname, 'context.json'));
  fs.appendFileSync(path.join(__dirname, 'servers'), '.');

  const projectStore = config.cacheStores?.find?.(
    (/** @type {object} */ store) => storeRoots.get(store) === cacheDirectory,
  );
  if (!projectStore) {
    writeEvaluation({ reason: `the Metro config sets cacheStores, and none is a FileStore in ${cacheDirectory}` });
    return;
  }
  evaluateConfig(config, serverFile, worktree).then(writeEvaluation, (error) =>
    writeEvaluation({ reason: `the Babel config could not be evaluated: ${String(error?.message).split('\n')[0]}` }),
  );
  // evaluateConfig has counted the project's own stores by now, before its first await.
  if (fs.existsSync(workletsDirectory)) {
    config.cacheStores = [...config.cacheStores, createWorkletStore(projectStore, workletsDirectory)];
  }
};
