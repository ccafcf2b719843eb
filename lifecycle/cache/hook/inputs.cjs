// Collects digests of the values that can change a transform's output without changing its cache key.

const { createHash } = require('node:crypto');
const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');

/**
 * @typedef {object} Evaluation
 * @property {Record<string, string>} [digests] By the input's display name.
 * @property {string[]} [files] Absolute paths of the inputs that are files outside node_modules.
 * @property {string} [reason] Why the cache can be neither seeded nor a seed.
 */

/**
 * Returns the name of the installed package that contains a real path, if any.
 * @param {string} file
 */
function getPackageName(file) {
  return /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll('\\', '/'))?.[1];
}

// Variables that Expo's transformer and Babel preset read. The start script or a config may have set them.
const TRANSFORM_VARIABLE = /^(EXPO_|BABEL_|APP_|BROWSERSLIST|NODE_ENV$)/;
// These depend on Metro's address, and no transform reads them.
const SERVER_VARIABLES = ['EXPO_DEV_SERVER_ORIGIN', 'EXPO_UNSTABLE_BONJOUR'];
// These have another value in each worktree, which preload/placeholders.cjs adds to the cache keys that it may affect.
/** @type {string[]} */
const PLACEHOLDER_VARIABLES = JSON.parse(process.env.RNWS_METRO || '{}').placeholderVariables ?? [];

class Inputs {
  /** @type {Record<string, string>} */
  digests = {};
  /** @type {Set<string>} */
  files = new Set();
  reason = '';

  /** @param {string} worktree */
  constructor(worktree) {
    this.worktree = worktree;
  }

  /**
   * Values that are added under one name are digested together, in order.
   * @param {string} name
   * @param {string | Buffer} value
   */
  add(name, value) {
    this.digests[name] = createHash('sha256')
      .update(this.digests[name] ?? '')
      .update(value)
      .digest('hex');
  }

  /** @param {string} file */
  addFile(file) {
    const name = this.getRelativePath(file);
    if (name in this.digests) return;
    this.add(name, readFileSync(file));
    if (!getPackageName(file)) this.files.add(file);
  }

  /**
   * Adds the manifest of the installed package that contains a file. The install may be older than the lockfile.
   * @param {string} file
   */
  addManifest(file) {
    const directory = file.slice(0, file.lastIndexOf('node_modules'));
    const manifest = path.join(directory, 'node_modules', getPackageName(file) ?? '', 'package.json');
    if (existsSync(manifest)) this.addFile(manifest);
  }

  /** @param {string} name */
  addEnvironment(name) {
    const variables = Object.entries(process.env).filter(
      ([variable]) =>
        TRANSFORM_VARIABLE.test(variable) && ![...SERVER_VARIABLES, ...PLACEHOLDER_VARIABLES].includes(variable),
    );
    this.add(name, this.normalizePaths(JSON.stringify(variables.sort())));
  }

  /** @param {string} file */
  getRelativePath(file) {
    return path.relative(this.worktree, file).replaceAll('\\', '/');
  }

  /** @param {string} file */
  getDisplayName(file) {
    return getPackageName(file) ?? this.getRelativePath(file);
  }

  /**
   * Replaces the worktree's path in JSON text, so that equal settings of two worktrees compare equal.
   * @param {string} json
   */
  normalizePaths(json) {
    return json.replaceAll(JSON.stringify(this.worktree).slice(1, -1), '<worktree>');
  }

  /**
   * Disables seeding. Only the first reason is reported.
   * @param {string} reason
   */
  reject(reason) {
    this.reason ||= reason;
  }

  /** @param {Evaluation} evaluation */
  merge({ digests, files = [], reason = '' }) {
    Object.assign(this.digests, digests);
    for (const file of files) this.files.add(file);
    this.reject(reason);
  }

  /** @returns {Evaluation} */
  toEvaluation() {
    return this.reason ? { reason: this.reason } : { digests: this.digests, files: [...this.files] };
  }
}

module.exports = { Inputs, getPackageName };
