// Determines whether a file differs from the base commit, which the supervisor writes to a file.
const childProcess = require('node:child_process');
const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { toPosixPath } = require('./modules.cjs');

/**
 * @typedef {object} Base
 * @property {string} worktree
 * @property {string} commit
 * @property {Promise<Map<string, string>>} objects The object names of the commit's files and submodules, by path.
 * @property {Promise<Set<string>>} [ignoredPaths] A directory's path ends with a slash.
 */

// This path must match GetBasePath in preload.go.
const BASE_FILE = path.join(__dirname, '..', 'base.json');
const GIT_TIMEOUT_MS = 10_000;
const SHA1_HEX_LENGTH = 40;

/** @type {Base | undefined} */
let currentBase;
let baseModificationTime = 0;

/**
 * Returns the NUL-terminated entries that git prints, or none if it fails.
 * @param {string} worktree
 * @param {string[]} args
 * @returns {Promise<string[]>}
 */
function listGitEntries(worktree, args) {
  const options = { cwd: worktree, maxBuffer: 2 ** 28, timeout: GIT_TIMEOUT_MS, windowsHide: true };
  return new Promise((resolve) => {
    childProcess.execFile('git', args, options, (error, output) =>
      resolve(error ? [] : output.split('\0').slice(0, -1)),
    );
  });
}

/** @param {string} entry A line of ls-tree: "MODE TYPE OBJECT\tPATH". @returns {[string, string]} */
function parseTreeEntry(entry) {
  const tabIndex = entry.indexOf('\t');
  return [entry.slice(tabIndex + 1), entry.slice(entry.lastIndexOf(' ', tabIndex) + 1, tabIndex)];
}

/** Returns the current base, and starts to list its files if it is new. */
function loadBase() {
  try {
    const { mtimeMs } = fs.statSync(BASE_FILE);
    if (mtimeMs === baseModificationTime) return currentBase;
    const { worktree, commit } = JSON.parse(fs.readFileSync(BASE_FILE, 'utf8'));
    const entries = listGitEntries(worktree, ['ls-tree', '-r', '-z', commit]);
    currentBase = { worktree, commit, objects: entries.then((list) => new Map(list.map(parseTreeEntry))) };
    baseModificationTime = mtimeMs;
  } catch {
    // The project is not in a git repository, or the file is being replaced.
  }
  return currentBase;
}

/**
 * @param {Buffer} content
 * @param {string} objectName
 */
function isBlob(content, objectName) {
  const hash = crypto.createHash(objectName.length === SHA1_HEX_LENGTH ? 'sha1' : 'sha256');
  return hash.update(`blob ${content.length}\0`).update(content).digest('hex') === objectName;
}

/**
 * Reports whether content is not that of file in the base. An ignored file or one in a submodule is never changed.
 * @param {string} file
 * @param {Buffer} content
 */
async function isChanged(file, content) {
  const base = loadBase();
  if (!base) return false;
  const relativePath = toPosixPath(path.relative(base.worktree, file));
  const objects = await base.objects;
  if (objects.size === 0 || relativePath.startsWith('../') || path.isAbsolute(relativePath)) return false;

  const objectName = objects.get(relativePath);
  if (objectName) {
    // git may have converted the line endings at checkout.
    const convertToLf = () => Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
    return !isBlob(content, objectName) && !isBlob(convertToLf(), objectName);
  }
  const listIgnored = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  base.ignoredPaths ??= listGitEntries(base.worktree, listIgnored).then((entries) => new Set(entries));
  const ignoredPaths = await base.ignoredPaths;
  const directories = Array.from(relativePath.matchAll(/\//g), (match) => relativePath.slice(0, match.index));
  return (
    !ignoredPaths.has(relativePath) &&
    !directories.some((directory) => ignoredPaths.has(`${directory}/`) || objects.has(directory))
  );
}

module.exports = { isChanged, loadBase };
