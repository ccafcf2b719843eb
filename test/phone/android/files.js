import { posix } from 'node:path';

/** The device's writable storage, in memory. It persists across reboots. */
export class Files {
  /** @type {Map<string, Buffer>} */
  #contents = new Map();
  #directories = new Set(['/data/local/tmp', '/sdcard', '/data/misc/perfetto-traces']);

  get paths() {
    return [...this.#contents.keys()];
  }

  /** @param {string} path */
  read(path) {
    return this.#contents.get(path);
  }

  /**
   * @param {string} path
   * @param {Buffer} content
   * @returns {boolean} False if the parent directory does not exist.
   */
  write(path, content) {
    if (!this.#directories.has(posix.dirname(path))) return false;
    this.#contents.set(path, content);
    return true;
  }

  /** @param {string} path */
  remove(path) {
    return this.#contents.delete(path);
  }

  /** @param {string} path */
  createDirectory(path) {
    this.#directories.add(path);
  }

  /** @param {string} directory */
  removeTree(directory) {
    for (const entries of [this.#contents, this.#directories]) {
      for (const path of entries.keys()) if (`${path}/`.startsWith(`${directory}/`)) entries.delete(path);
    }
  }
}
