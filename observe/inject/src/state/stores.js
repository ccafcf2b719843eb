import { ignoreErrors } from '../core/ignore-errors.js';
import { globals, toJSON } from '../core/state.js';
import { omitUndefined } from '../core/values.js';
import { findPackageEntry, isAppModule, listExports } from '../metro/modules.js';
import { getLoadedExports, getLoadedModules, getModulePath } from '../metro/registry.js';
import { getFiberName, isAppComponent } from '../react/components.js';
import { FIBER_TAGS, filterFibers, getHooks, isComponent } from '../react/fibers.js';

/** @typedef {{name: string, kind: StoreKind, file?: string, store: any}} StoreEntry */
/** @typedef {'redux' | 'zustand' | 'query' | 'mmkv' | 'asyncStorage' | 'published'} StoreKind */

/**
 * Each store kind, with the methods that identify it.
 * @type {[StoreKind, string[]][]}
 */
const STORE_SHAPES = [
  ['redux', ['getState', 'dispatch', 'subscribe']],
  ['zustand', ['getState', 'setState', 'subscribe']],
  ['query', ['getQueryCache', 'setQueryData']],
  ['mmkv', ['getAllKeys', 'getString', 'getNumber', 'getBoolean']],
];

/** @param {any} value */
function getStoreKind(value) {
  if (!value || (typeof value !== 'object' && typeof value !== 'function')) return undefined;
  // A proxy client such as tRPC's has a method of every name, and calling one can send a request.
  if (typeof value.noStoreHasThis === 'function') return undefined;
  return STORE_SHAPES.find(([, names]) => names.every((name) => typeof value[name] === 'function'))?.[0];
}

/**
 * Returns the values that a hook references: a ref's value, or the dependencies of a memo or a callback.
 * @param {any} hook
 * @returns {unknown[]}
 */
function getHookReferences({ queue, memoizedState: value }) {
  if (queue || !value) return [];
  return Array.isArray(value) ? value[1] || [] : [value.current];
}

/**
 * Returns Fast Refresh's table of the custom hooks that each component and custom hook calls. The table is private, so
 * WeakMap.prototype.get is temporarily replaced to capture it during a lookup.
 * @returns {WeakMap<object, {getCustomHooks?: () => unknown[]}> | undefined}
 */
function getRefreshSignatures() {
  const { get } = WeakMap.prototype;
  const collectCustomHooks = getLoadedExports('node_modules/react-refresh/runtime.js')?.collectCustomHooksForSignature;
  let table;
  WeakMap.prototype.get = function () {
    table = this;
  };
  ignoreErrors(() => collectCustomHooks({}));
  WeakMap.prototype.get = get;
  return table;
}

/**
 * Returns the types of `components` and the custom hooks that they call transitively. That includes Zustand stores,
 * even unexported ones.
 * @param {Fiber[]} components
 */
function collectCalledHooks(components) {
  const signatures = getRefreshSignatures();
  const callables = new Set(components.map((fiber) => fiber.type));
  // Set.forEach also visits the entries that are added during the iteration.
  callables.forEach((caller) => {
    for (const hook of ignoreErrors(() => signatures?.get(caller)?.getCustomHooks?.()) || []) callables.add(hook);
  });
  return callables;
}

/** Returns the stores that are passed to providers, exported by app modules or referenced by hooks. */
export function findStores() {
  /** @type {StoreEntry[]} */
  const stores = [];
  /** @param {string} baseName @param {StoreKind} kind @param {any} store @param {string} [file] */
  function addStore(baseName, kind, store, file) {
    let name = baseName;
    for (let count = 2; stores.some((existingStore) => existingStore.name === name); count++)
      name = `${baseName}${count}`;
    stores.push({ name, kind, store, file });
  }
  const visitedIdentities = new Set();
  /** @param {() => any} getCandidate @param {string} [name] @param {string} [file] */
  function addIfStore(getCandidate, name, file) {
    try {
      const store = getCandidate();
      const kind = getStoreKind(store);
      // Zustand's hook and its store are two objects with the same methods.
      const identity = kind === 'zustand' ? store.getState : store;
      if (!kind || stores.length >= 200) return;
      if (visitedIdentities.has(identity)) {
        // A store that was found through a provider has no file yet.
        const existingEntry = stores.find((existingStore) => existingStore.store === store);
        if (existingEntry && !existingEntry.file) existingEntry.file = file;
        return;
      }
      visitedIdentities.add(identity);
      addStore(kind === 'redux' || kind === 'query' ? kind : name || kind, kind, store, file);
    } catch (_error) {
      // A value that throws when it is read is not a store.
    }
  }

  const mountedFibers = filterFibers((fiber) => isComponent(fiber) || fiber.tag === FIBER_TAGS.provider);
  // Providers come first: after a Fast Refresh, a module may export a store that nothing uses.
  mountedFibers.filter(isComponent).forEach((fiber) => {
    if (!getFiberName(fiber).endsWith('Provider')) return;
    addIfStore(() => fiber.memoizedProps.store);
    addIfStore(() => fiber.memoizedProps.client);
  });
  getLoadedModules()
    .filter(isAppModule)
    .forEach((module) => {
      const file = getModulePath(module);
      const stem = file.replace(/(\/index)?\.[^/]*$/, '').replace(/.*\//, '');
      listExports(module).forEach(
        ([name, value]) => void addIfStore(() => value, name === 'default' ? stem : name, file),
      );
    });
  mountedFibers.forEach((fiber) => {
    if (!isComponent(fiber))
      addIfStore(() => getStoreKind(fiber.memoizedProps.value) === 'zustand' && fiber.memoizedProps.value);
  });
  const appFibers = mountedFibers.filter(isAppComponent);
  collectCalledHooks(appFibers).forEach((hook) => void addIfStore(() => hook));
  appFibers.flatMap(getHooks).forEach((hook) => {
    ignoreErrors(() => getHookReferences(hook).forEach((reference) => void addIfStore(() => reference)));
  });

  const asyncStorageId = findPackageEntry('@react-native-async-storage/async-storage');
  if (asyncStorageId !== undefined) addStore('AsyncStorage', 'asyncStorage', asyncStorageId);
  Object.keys(globals.__RNWS_STATE__ || {})
    .slice(0, 200)
    .forEach((name) => void addStore(name, 'published', name));
  return stores;
}

/**
 * Parses a storage item if it is a JSON object or array, and otherwise returns it unchanged.
 * @param {unknown} storedValue
 */
export function parseStoredValue(storedValue) {
  try {
    return typeof storedValue === 'string' && /^[[{]/.test(storedValue) ? JSON.parse(storedValue) : storedValue;
  } catch (_syntaxError) {
    return storedValue;
  }
}

/** @param {unknown[]} key */
export function formatQueryKey(key) {
  return Array.from(key, (part) => (typeof part === 'string' ? part : toJSON(part))).join('/');
}

/** @param {any} client */
export function listQueries(client) {
  const queries = Object.create(null);
  for (const query of client.getQueryCache().getAll()) {
    const { status, fetchStatus, data, error, dataUpdatedAt } = query.state;
    const queryName = formatQueryKey(query.queryKey);
    const updateTime = dataUpdatedAt ? new Date(dataUpdatedAt) : undefined;
    queries[queryName in queries ? query.queryHash : queryName] = omitUndefined({
      status,
      fetchStatus,
      stale: query.isStale(),
      updated: updateTime,
      error: error || undefined,
      data,
    });
  }
  return queries;
}

/**
 * Returns an MMKV item, whose type is not stored. On the web, every item is a string. On a device, each getter
 * interprets the same bytes: a string as a length and UTF-8, a number as 8 bytes, and a boolean as one byte.
 * @param {any} storage
 * @param {string} key
 */
function readMMKVItem(storage, key) {
  const text = storage.getString(key);
  if (globals.document && text !== undefined) return text;
  const number = storage.getNumber(key);
  const isText = !!text && !text.includes('\ufffd');
  // A string of fewer than 7 bytes is too short to be readable as a number as well.
  if (isText && (number === undefined || encodeURIComponent(text).replace(/%../g, '.').length >= 7)) return text;
  const byteCount = storage.getBuffer?.(key)?.byteLength;
  if (byteCount > 7 || (byteCount && number === undefined)) return `[${byteCount} bytes]`;
  return number ?? storage.getBoolean(key) ?? text;
}

/**
 * Returns a store's content, or a promise of it. From a key-value storage, only the items that `path` can refer to are
 * fetched.
 * @param {StoreEntry} entry
 * @param {string} path
 */
export function readStoreContent({ kind, store }, path) {
  if (kind === 'redux' || kind === 'zustand') return store.getState();
  if (kind === 'query') return listQueries(store);
  if (kind === 'published') {
    const publishedValue = globals.__RNWS_STATE__[store];
    return typeof publishedValue === 'function' ? publishedValue() : publishedValue;
  }
  const storage = kind === 'mmkv' ? store : globals.__r(store).default;
  /** @param {string} key */
  const fetchItem = (key) => (kind === 'mmkv' ? readMMKVItem(storage, key) : storage.getItem(key));
  return Promise.resolve(storage.getAllKeys()).then((/** @type {string[]} */ keys) => {
    const values = keys.map((key, index) =>
      (path ? path.startsWith(key) : index < 100) ? fetchItem(key) : '[read it by its key]',
    );
    return Promise.all(values).then((items) =>
      keys.reduce(
        (content, key, index) => Object.assign(content, { [key]: parseStoredValue(items[index]) }),
        Object.create(null),
      ),
    );
  });
}
