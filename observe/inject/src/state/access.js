import { createFailure, RawJSON } from '../core/results.js';
import { toJSON } from '../core/state.js';
import { truncateText } from '../core/values.js';
import { createValueSerializer } from '../react/value-serializer.js';
import { findStores, formatQueryKey, listQueries, parseStoredValue, readStoreContent } from './stores.js';

/** @import { StoreEntry } from './stores.js' */

/** @param {any} value @returns {string[]} */
function getKeys(value) {
  if (value instanceof Map) return Array.from(value.keys(), String);
  return value && typeof value === 'object' && !Array.isArray(value) ? Object.keys(value) : [];
}

/**
 * Resolves as many of `segments` as exist, starting at rootValue. A key can itself contain dots.
 * @param {any} rootValue
 * @param {string[]} segments
 */
function resolvePath(rootValue, segments) {
  let value = rootValue;
  const keys = [];
  let resolvedCount = 0;
  for (let endIndex = 1; endIndex <= segments.length; endIndex++) {
    const key = segments.slice(resolvedCount, endIndex).join('.');
    const container = /** @type {any} */ (parseStoredValue(value));
    if (!container || typeof container !== 'object') break;
    if (container instanceof Map) {
      const mapKey = [key, Number(key)].find((candidate) => container.has(candidate));
      if (mapKey === undefined) continue;
      value = container.get(mapKey);
    } else {
      const isBuiltIn = key in Object.prototype && !Object.keys(container).includes(key);
      if (!(key in container) || isBuiltIn) continue;
      value = container[key];
    }
    keys.push(key);
    resolvedCount = endIndex;
  }
  return { value, keys, unresolvedSegments: segments.slice(resolvedCount) };
}

/** @param {string} name @param {(entry: StoreEntry) => unknown} callback */
function runWithStore(name, callback) {
  const stores = findStores();
  const entry =
    stores.find((candidate) => candidate.name === name) ||
    stores.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
  const names = stores.map((candidate) => candidate.name);
  return entry
    ? callback(entry)
    : createFailure('notFound', `the app has no store named ${toJSON(name)}`, 'rnws state', names);
}

export function listStores() {
  const summaryPromises = findStores().map((entry) =>
    new Promise((resolve) => resolve(entry.kind === 'published' ? undefined : readStoreContent(entry, '\0')))
      .then(getKeys, () => [])
      .then((keys) => {
        const firstKeys = keys.slice(0, 12).map((key) => truncateText(key, 60));
        return {
          name: entry.name,
          kind: entry.kind,
          file: entry.file,
          keys: firstKeys,
          moreKeys: keys.length - firstKeys.length,
        };
      }),
  );
  return Promise.all(summaryPromises).then((stores) => ({ stores }));
}

/** @param {{path: string, maxDepth: number, maxLength: number}} query */
export function readState({ path, maxDepth, maxLength }) {
  const [name = '', ...segments] = path.replace(/\[(\d+)\]/g, '.$1').split('.');
  return runWithStore(name, (entry) =>
    Promise.resolve(readStoreContent(entry, segments.join('.'))).then((content) => {
      const { value, keys, unresolvedSegments } = resolvePath(content, segments);
      const resolvedKeys = [entry.name, ...keys];
      if (unresolvedSegments.length) {
        const message = `${resolvedKeys.join('.')} has no ${toJSON(unresolvedSegments[0])}${Array.isArray(value) ? `; its length is ${value.length}` : ''}`;
        return createFailure('notFound', message, 'read the part of the path that exists', getKeys(value));
      }
      const { json, truncated } = createValueSerializer(true)(value, maxDepth, maxLength);
      return new RawJSON(`{"keys":${toJSON(resolvedKeys)},"value":${json},"isTruncated":${truncated}}`);
    }),
  );
}

/**
 * Appends to `paths` the paths at which two versions of an immutable state differ, and returns `paths`.
 * @param {any} before
 * @param {any} after
 * @param {string} path
 * @param {string[]} paths
 */
function collectChangedPaths(before, after, path, paths, depth = 0) {
  if (Object.is(before, after) || paths.length >= 20) return paths;
  const keys = depth < 4 && getKeys(before).length && !(before instanceof Map) ? getKeys(after) : [];
  if (keys.length === 0) paths.push(path);
  else
    for (const key of new Set(keys.concat(getKeys(before))))
      collectChangedPaths(before[key], after[key], `${path}.${truncateText(key)}`, paths, depth + 1);
  return paths;
}

/** @param {StoreEntry} found @param {any} change */
function changeQuery({ name, store }, change) {
  if (!Array.isArray(change.key))
    return createFailure(
      'invalid',
      'a change to a query must have a "key" array',
      'pass {"key":["todos"],"data":[]}, or only the key to refetch',
    );
  if ('data' in change) {
    store.setQueryData(change.key, change.data);
  } else {
    if (store.getQueryCache().findAll({ queryKey: change.key }).length === 0)
      return createFailure(
        'notFound',
        `no query has the key ${toJSON(change.key)}`,
        'rnws state query',
        getKeys(listQueries(store)),
      );
    store.invalidateQueries({ queryKey: change.key });
  }
  return [`${name}.${formatQueryKey(change.key)}`];
}

/** @param {{storeName: string, changeJSON: string}} request */
export function dispatchChange(request) {
  return runWithStore(request.storeName, (entry) => {
    const { name, kind, store } = entry;
    const change = JSON.parse(request.changeJSON);
    if (kind === 'query') return changeQuery(entry, change);
    if (kind !== 'redux' && kind !== 'zustand')
      return createFailure('invalid', `${name} is read-only for rnws state dispatch`, 'change it with rnws eval');
    if (kind === 'redux' && typeof change.type !== 'string')
      return createFailure(
        'invalid',
        'a Redux action must have a "type" string',
        'pass {"type":"cart/add","payload":1}',
      );
    const before = store.getState();
    if (kind === 'redux') store.dispatch(change);
    else store.setState(change);
    return collectChangedPaths(before, store.getState(), name, []);
  });
}
