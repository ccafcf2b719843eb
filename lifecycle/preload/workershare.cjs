// Divides the machine's transform workers among the Metros that are bundling. Each Metro has a marker file in its
// project's state directory, so the division needs no supervisor. The file contains the Metro's PID, and its
// modification time is when that Metro last had a backlog of files to transform.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const MARKER_NAME = 'metro.workers';
const REFRESH_INTERVAL_MS = 500;
const BACKLOG_TTL_MS = 2000;

// A worker uses up to about 450 MB during a cold bundle.
const BYTES_PER_WORKER = 450e6;
const MEMORY_FRACTION = 0.25;

/** @param {string} markerFile */
function isMetroAlive(markerFile) {
  try {
    const pid = Number(fs.readFileSync(markerFile, 'utf8'));
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Returns the number of workers for each of metroCount Metros that bundle concurrently.
 * @param {number} defaultCount Metro's default, which it derives from the number of cores.
 * @param {number} metroCount
 */
function computeWorkerLimit(defaultCount, metroCount) {
  if (metroCount === 1) return defaultCount;
  const totalCount = Math.min(defaultCount, (os.totalmem() * MEMORY_FRACTION) / BYTES_PER_WORKER);
  return Math.max(1, Math.floor(totalCount / metroCount));
}

/** One Metro's share of the workers. If the marker files are inaccessible, the share is Metro's default. */
class WorkerShare {
  #stateDirectory;
  #defaultCount;
  #limit;
  #refreshTime = -Infinity;

  /** @param {string} stateDirectory @param {number} defaultCount */
  constructor(stateDirectory, defaultCount) {
    this.#stateDirectory = stateDirectory;
    this.#defaultCount = defaultCount;
    this.#limit = defaultCount;
    try {
      fs.writeFileSync(path.join(stateDirectory, MARKER_NAME), String(process.pid));
      fs.utimesSync(path.join(stateDirectory, MARKER_NAME), 0, 0);
    } catch {
      // The other Metros then do not count this one.
    }
  }

  /** Returns whether another project's Metro is running. */
  hasOtherMetros() {
    return this.#listOtherMarkers().some(({ file }) => isMetroAlive(file));
  }

  /** Notifies the other Metros that this one has a backlog, and returns the number of workers that it may use. */
  claimWorkers() {
    if (performance.now() - this.#refreshTime < REFRESH_INTERVAL_MS) return this.#limit;
    this.#refreshTime = performance.now();
    const now = new Date();
    fs.utimes(path.join(this.#stateDirectory, MARKER_NAME), now, now, () => {});
    const otherCount = this.#listOtherMarkers().filter(
      ({ mtimeMs }) => Math.abs(+now - mtimeMs) < BACKLOG_TTL_MS,
    ).length;
    const limit = computeWorkerLimit(this.#defaultCount, otherCount + 1);
    if (limit < this.#limit) {
      console.log(
        `rnws: ${otherCount + 1} projects are bundling, so this Metro uses ${limit} of ${this.#defaultCount} transform workers`,
      );
    }
    this.#limit = limit;
    return limit;
  }

  #listOtherMarkers() {
    const projectsDirectory = path.dirname(this.#stateDirectory);
    try {
      return fs.readdirSync(projectsDirectory, { withFileTypes: true }).flatMap((entry) => {
        if (!entry.isDirectory() || entry.name === path.basename(this.#stateDirectory)) return [];
        const file = path.join(projectsDirectory, entry.name, MARKER_NAME);
        const stats = fs.statSync(file, { throwIfNoEntry: false });
        return stats ? [{ file, mtimeMs: stats.mtimeMs }] : [];
      });
    } catch {
      return [];
    }
  }
}

module.exports = { WorkerShare };
