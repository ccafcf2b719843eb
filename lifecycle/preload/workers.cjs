// Replaces Metro's fixed pool of transform workers with one whose size follows this Metro's share of the machine.
// Metro's config is unchanged, so the number of workers affects no cache key.

const fs = require('node:fs');
const path = require('node:path');
const { PassThrough } = require('node:stream');
const { getDefaultExport } = require('./modules.cjs');
const { WorkerShare } = require('./workershare.cjs');

/**
 * The part of jest-worker's Worker class that Metro uses.
 * @typedef {object} Farm
 * @property {(...args: unknown[]) => Promise<unknown>} transform
 * @property {() => import('node:stream').Readable} getStdout
 * @property {() => import('node:stream').Readable} getStderr
 * @property {() => Promise<unknown>} end
 */

/** @typedef {{ args: unknown[], resolve: (result: unknown) => void, reject: (error: unknown) => void }} Task */

const IDLE_TIMEOUT_MS = 15_000;

/** @implements {Farm} */
class WorkerPool {
  #createFarm;
  #share;
  #stdout = new PassThrough().setMaxListeners(0);
  #stderr = new PassThrough().setMaxListeners(0);
  /** @type {{ farm: Farm, isBusy: boolean }[]} */
  #workers = [];
  /** @type {Task[]} */
  #queue = [];
  #idleTimer = setTimeout(() => this.#stopSpareWorkers(), IDLE_TIMEOUT_MS).unref();

  /**
   * @param {() => Farm} createFarm Starts a farm of one worker.
   * @param {WorkerShare} share
   * @param {number} defaultCount
   */
  constructor(createFarm, share, defaultCount) {
    this.#createFarm = createFarm;
    this.#share = share;
    const initialCount = share.hasOtherMetros() ? 1 : defaultCount;
    while (this.#workers.length < initialCount) this.#startWorker();
  }

  getStdout() {
    return this.#stdout;
  }

  getStderr() {
    return this.#stderr;
  }

  /** @param {unknown[]} args */
  transform(...args) {
    return new Promise((resolve, reject) => {
      this.#queue.push({ args, resolve, reject });
      this.#dispatchTasks();
    });
  }

  end() {
    clearTimeout(this.#idleTimer);
    this.#queue = [];
    return Promise.all(this.#workers.splice(0).map(({ farm }) => farm.end()));
  }

  #startWorker() {
    const worker = { farm: this.#createFarm(), isBusy: false };
    worker.farm.getStdout().pipe(this.#stdout, { end: false });
    worker.farm.getStderr().pipe(this.#stderr, { end: false });
    this.#workers.push(worker);
    return worker;
  }

  /** Prefers the workers with the lowest indexes, which have already loaded Babel. */
  #dispatchTasks() {
    for (let task = this.#queue[0]; task; task = this.#queue[0]) {
      const idleIndex = this.#workers.findIndex(({ isBusy }) => !isBusy);
      const index = idleIndex < 0 ? this.#workers.length : idleIndex;
      if (index > 0 && index >= this.#share.claimWorkers()) return;
      const worker = this.#workers[index] ?? this.#startWorker();
      this.#queue.shift();
      worker.isBusy = true;
      worker.farm
        .transform(...task.args)
        .then(task.resolve, task.reject)
        .finally(() => {
          worker.isBusy = false;
          this.#idleTimer.refresh();
          this.#dispatchTasks();
        });
    }
  }

  /**
   * Frees the memory of all workers except the first, which keeps Fast Refresh fast. If no other Metro runs, all are
   * retained.
   */
  #stopSpareWorkers() {
    if (this.#workers.length <= 1) return;
    if (this.#workers.some(({ isBusy }) => isBusy) || !this.#share.hasOtherMetros()) {
      this.#idleTimer.refresh();
      return;
    }
    for (const { farm } of this.#workers.splice(1)) {
      farm.getStdout().unpipe(this.#stdout);
      farm.getStderr().unpipe(this.#stderr);
      farm.end().catch(() => {});
    }
  }
}

/** @type {number | undefined} The value of maxWorkers in Metro's default config. */
let defaultWorkerCount;

/**
 * Returns whether the user has set maxWorkers. The evaluated config does not show a setting that equals the default.
 * @param {string} projectRoot
 * @param {number} workerCount
 */
function isWorkerCountExplicit(projectRoot, workerCount) {
  if (workerCount !== defaultWorkerCount || process.argv.some((arg) => arg.startsWith('--max-workers'))) return true;
  return ['js', 'cjs', 'mjs', 'ts', 'cts', 'mts', 'json']
    .map((extension) => path.join(projectRoot, `metro.config.${extension}`))
    .some((file) => fs.existsSync(file) && /\bmaxWorkers\b/.test(fs.readFileSync(file, 'utf8')));
}

/** @param {any} prototype The prototype of Metro's WorkerFarm. */
function adaptWorkerFarm(prototype) {
  const makeFarm = prototype?._makeFarm;
  if (makeFarm?.length !== 3) return; // an unknown version of Metro keeps its own pool
  prototype._makeFarm = function (
    /** @type {string} */ file,
    /** @type {string[]} */ methods,
    /** @type {number} */ count,
  ) {
    if (isWorkerCountExplicit(this._config.projectRoot, count)) return makeFarm.call(this, file, methods, count);
    // Expo changes process.env when a .env file changes. All workers must have the same one, since Babel reads it.
    const workerEnvironment = { ...process.env };
    const createFarm = () => {
      const currentEnvironment = process.env;
      process.env = workerEnvironment;
      try {
        return makeFarm.call(this, file, methods, 1);
      } finally {
        process.env = currentEnvironment;
      }
    };
    return new WorkerPool(createFarm, new WorkerShare(path.dirname(__dirname), count), count);
  };
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (/\/metro(-config)?\/src\/\w+\/getMaxWorkers\.js$/.test(file)) {
    defaultWorkerCount = getDefaultExport(loadedModule)?.();
  } else if (file.endsWith('/metro/src/DeltaBundler/WorkerFarm.js')) {
    adaptWorkerFarm(getDefaultExport(loadedModule)?.prototype);
  }
}

module.exports = { adaptModule };
