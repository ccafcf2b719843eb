// A read-only store for Metro's cache that serves a sibling worktree's worklet entries with this worktree's path. The
// worklets Babel plugin writes the file's path into two strings, each on its own line, and computes worklet hashes
// from the code alone. React Native's Babel preset writes it into one such string for a file with JSX, so the store
// serves those entries too.

const fs = require('node:fs');
const path = require('node:path');

/**
 * @typedef {object} Relocation
 * @property {string} folder The subdirectory with the sibling's entries.
 * @property {string} from The sibling's worktree path. It contains no character that needs escaping.
 * @property {string} to This worktree's path, with the same restriction.
 */

/** @typedef {number[][] | { __version: number, __packed: number[] }} SourceMap */
/** @typedef {{ output: { data: { code: string, map: SourceMap } }[] }} Entry */
/** @typedef {{ get(key: Buffer): Promise<Entry | null>, set(): void, clear(): void }} Store */

const INIT_DATA_PATTERN = /^ *(var|const) _worklet_\d+_init_data\d* = \{$/;
// Each pattern matches the text that precedes the path, on consecutive lines.
const PATH_PREFIX_PATTERNS = [/^ *location: "/, /^ *sourceMap: "\{.*?\\"sources\\":\[\\"/];
const JSX_PATH_PREFIX_PATTERN = /^ *(var )?_jsxFileName = "/;

/**
 * Returns the last mapped column of each line, or undefined if the map's format is unknown.
 * @param {SourceMap} map Metro's tuples, or Expo's groups of five numbers. Both begin with line and column.
 */
function getLastColumns(map) {
  if (Array.isArray(map)) return new Map(map.map(([line, column]) => [line, column]));
  if (map?.__version !== 1) return;
  const columns = new Map();
  for (let i = 0; i < map.__packed.length; i += 5) columns.set(map.__packed[i], map.__packed[i + 1]);
  return columns;
}

/**
 * Rewrites entry to this worktree's path. Returns null if a build in this worktree could produce a different result.
 * @param {Entry} entry
 * @param {Relocation} relocation
 */
function relocateEntry(entry, { from, to }) {
  const data = entry.output?.[0]?.data;
  const columns = typeof data?.code === 'string' && getLastColumns(data.map);
  if (!data || !columns) return null;

  const lines = data.code.split('\n');
  data.code = '';
  if (JSON.stringify(entry).includes(from)) return null;

  let initDataLineIndex = -Infinity;
  for (const [i, line] of lines.entries()) {
    if (INIT_DATA_PATTERN.test(line)) initDataLineIndex = i;
    const pathIndex = line.indexOf(from);
    if (pathIndex < 0) continue;
    const suffix = line.slice(pathIndex + from.length);
    const workletPattern = PATH_PREFIX_PATTERNS[i - initDataLineIndex - 2]; // the worklet's code is on the line before
    const isExpectedPosition = [workletPattern, JSX_PATH_PREFIX_PATTERN].some(
      (pattern) => pattern?.exec(line)?.[0].length === pathIndex,
    );
    const shiftsSourceMap = (columns.get(i + 1) ?? 0) > pathIndex;
    if (!isExpectedPosition || shiftsSourceMap || !suffix.startsWith('/') || suffix.includes(from)) return null;
    lines[i] = line.slice(0, pathIndex) + to + suffix;
  }
  data.code = lines.join('\n');
  return entry;
}

/**
 * Creates the store. Metro reads it last, and writes each hit to its own store.
 * @param {Store} projectStore The sibling's entries are read with its class, since their format differs between versions.
 * @param {string} directory Seeding fills it after Metro has started, and writes moves.json last.
 * @returns {Store}
 */
function createWorkletStore(projectStore, directory) {
  const relocationsFile = path.join(directory, 'moves.json');
  /** @type {{ relocation: Relocation, store: Store }[] | undefined} */
  let sources;
  return {
    async get(key) {
      if (!sources && fs.existsSync(relocationsFile)) {
        sources = JSON.parse(fs.readFileSync(relocationsFile, 'utf8')).map((/** @type {Relocation} */ relocation) => ({
          relocation,
          store: Reflect.construct(projectStore.constructor, [{ root: path.join(directory, relocation.folder) }]),
        }));
      }
      for (const { relocation, store } of sources ?? []) {
        const entry = await store.get(key);
        if (entry) return relocateEntry(entry, relocation);
      }
      return null;
    },
    set() {},
    clear: () => fs.rmSync(directory, { recursive: true, force: true }),
  };
}

module.exports = { createWorkletStore };
