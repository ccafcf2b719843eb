// Tracks the app's Fast Refresh client, to determine which edits have reached the app. Metro sends each batch of
// changes as a round: update-start, an update or an error, and update-done.

import { recordEntry } from '../core/events.js';
import { intercept } from '../core/intercept.js';
import { globals, now, state } from '../core/state.js';
import { getBundleInfo } from '../metro/bundle.js';
import { isAppModule } from '../metro/modules.js';
import { getBundledModules, getLoadedModules, getModulePath } from '../metro/registry.js';
import { runAfterFirstRender } from '../react/first-render.js';

if (!state.refresh)
  state.refresh = {
    roundCount: 0,
    renderingCount: 0,
    roundStartTime: 0,
    updates: {},
    deletedIds: {},
    failedModules: [],
  };
const refreshState = state.refresh;

// React renders an update 30 ms after Metro's runtime has applied it.
const RENDER_DELAY_MS = 50;

const reactRefresh = globals[`${globals.__METRO_GLOBAL_PREFIX__ || ''}__ReactRefresh`];

/**
 * Returns the HMRClient instance, which is private to the module that created it. That module's disable() delegates to
 * the client's, so temporarily replacing the latter captures the instance without disabling anything.
 * @returns {RefreshClient | undefined}
 */
function findRefreshClient() {
  const moduleExports = getLoadedModules()
    .filter((module) => /\/(HMRClient|async-require\/hmr)\.[\w.]+$/.test(getModulePath(module)))
    .map((module) => module.publicModule.exports?.default || module.publicModule.exports);
  const prototypes = Array.from(
    new Set(
      moduleExports.map((clientClass) => clientClass?.prototype).filter((prototype) => prototype?.hasPendingUpdates),
    ),
  );
  const originalMethods = prototypes.map((prototype) => prototype.disable);
  /** @type {RefreshClient[]} */
  const clients = [];
  prototypes.forEach((prototype) => {
    prototype.disable = function () {
      clients.push(this);
    };
  });
  moduleExports.forEach((clientModule) => {
    try {
      if (prototypes.length && clientModule.setup) clientModule.disable();
    } catch (_error) {
      // The client is not set up yet. The next report searches again.
    }
  });
  prototypes.forEach((prototype, index) => {
    prototype.disable = originalMethods[index];
  });
  return clients[0];
}

/** @param {Level} level @param {string} text @param {string[]} [files] @param {object} [failure] */
function recordRefresh(level, text, files, failure) {
  recordEntry([
    now(),
    level,
    text,
    'refresh',
    { files: files || [], age: now() - refreshState.roundStartTime, failure },
  ]);
}

/** @param {number} id */
function getModulePathById(id) {
  const module = getBundledModules().get(id);
  return module ? getModulePath(module) : '';
}

/**
 * Applies an update, and records the modules that throw when they run again. Metro's runtime reports those errors to
 * ErrorUtils and restores the previous exports; in a browser, the error propagates.
 * @param {() => unknown} applyUpdate
 */
function applyAndRecordFailures(applyUpdate) {
  const findFailedModules = () =>
    Array.from(getBundledModules().values()).filter((module) => module.hasError && isAppModule(module));
  const errorUtils = globals.ErrorUtils || {};
  const originalReport = errorUtils.reportFatalError;
  /** @type {MetroModule[]} */
  let failedModules = [];
  if (originalReport) {
    errorUtils.reportFatalError = (/** @type {unknown} */ error) => {
      failedModules = findFailedModules();
      return originalReport.call(errorUtils, error);
    };
  }
  try {
    return applyUpdate();
  } catch (error) {
    failedModules = findFailedModules();
    throw error;
  } finally {
    if (originalReport) errorUtils.reportFatalError = originalReport;
    refreshState.failedModules = getUnresolvedFailures().concat(
      failedModules.map((module) => ({ module, exports: module.publicModule.exports })),
    );
  }
}

function getUnresolvedFailures() {
  return refreshState.failedModules.filter(
    ({ module, exports }) => module.hasError || module.publicModule.exports === exports,
  );
}

/** A round is empty if a file was saved unchanged, or if another request to Metro has consumed the change. */
function recordEmptyRound() {
  refreshState.emptyRoundTime = now();
}

/** @param {RefreshClient} client @param {RefreshUpdate} update @param {() => unknown} applyUpdate */
function handleUpdate(client, update, applyUpdate) {
  const ids = update.added.concat(update.modified).map((item) => item.module[0]);
  const hadFailed = refreshState.failure !== undefined;
  refreshState.failure = undefined;
  refreshState.successTime = refreshState.roundStartTime;
  update.deleted.forEach((id) => {
    refreshState.deletedIds[id] = true;
  });
  ids.forEach((id) => {
    delete refreshState.deletedIds[id];
    refreshState.updates[id] = { round: refreshState.roundCount, roundStartTime: refreshState.roundStartTime };
  });
  if (ids.length > 0) refreshState.emptyRoundTime = 0;
  else if (!update.isInitialUpdate) recordEmptyRound();
  if (ids.length === 0) {
    if (hadFailed) recordRefresh('info', 'Fast Refresh: the app builds again');
    return applyUpdate();
  }
  refreshState.renderingCount++;
  try {
    return applyAndRecordFailures(applyUpdate);
  } finally {
    const files = ids.map(getModulePathById).filter(Boolean).slice(0, 10);
    const fileList =
      files.join(', ').replace(/\?ctx=\w+/g, '/') +
      (ids.length > files.length ? ` and ${ids.length - files.length} more` : '');
    if (client.isEnabled()) recordRefresh('info', `Fast Refresh: ${fileList}`, files);
    else recordRefresh('warn', `Fast Refresh is off, and holds back ${fileList}`);
    globals.setTimeout(() => refreshState.renderingCount--, RENDER_DELAY_MS);
  }
}

/** @type {Interceptor} */
function interceptRefreshEvent(emit, client, args) {
  const body = /** @type {any} */ (args[1]);
  const forwardEvent = () => emit.apply(client, Array.from(args));
  if (args[0] === 'update') return handleUpdate(/** @type {RefreshClient} */ (client), body, forwardEvent);
  if (args[0] === 'update-start') {
    refreshState.roundCount++;
    refreshState.roundStartTime = now();
    refreshState.isBuilding = true;
  } else if (args[0] === 'bundle-registered') {
    refreshState.registrationTime = refreshState.registrationTime || now();
  } else if (args[0] === 'update-done') {
    refreshState.isBuilding = false;
  } else if (args[0] === 'error' && body?.type === 'RevisionNotFoundError') {
    recordEmptyRound();
  } else if (args[0] === 'error' && body?.type !== 'GraphNotFoundError') {
    refreshState.failure = String(body?.message).slice(0, 2000);
    refreshState.failureTime = refreshState.roundStartTime;
    // A Metro that stamps its code also records its own failed builds.
    const { type, filename, originModulePath, lineNumber } = body || {};
    const failure = { type, filename, originModulePath, lineNumber, message: refreshState.failure };
    recordRefresh('warn', 'Fast Refresh failed: the app does not build', [], globals.__rnwsCode ? undefined : failure);
  } else if (args[0] === 'close') {
    recordRefresh('warn', 'Fast Refresh lost its connection to Metro');
  }
  return forwardEvent();
}

function trackRefreshClient() {
  if (!refreshState.client) {
    refreshState.client = findRefreshClient();
    refreshState.trackingStartTime = now();
    if (refreshState.client && refreshState.client._state !== 'opening') refreshState.registrationTime = now();
  }
  if (!refreshState.client) return;
  intercept(refreshState.client, 'HMRClient.emit', interceptRefreshEvent);
}

/** Resolves once the app has registered for Metro's updates, or after RENDER_TIMEOUT_MS. */
export function waitForRefreshRegistration() {
  return runAfterFirstRender(
    () => true,
    () => {
      trackRefreshClient();
      return !!refreshState.registrationTime || refreshState.client?._state === 'closed';
    },
  );
}

/**
 * Describes the app's modules and updates. Times are ages in milliseconds, because the device's clock can differ from
 * the host's.
 * @param {number} knownModuleCount The number of modules that the caller has. They are listed only if the number differs.
 */
export function getRefreshReport(knownModuleCount) {
  trackRefreshClient();
  const { client } = refreshState;
  const modules = getBundledModules();
  const pendingUpdate = client?._pendingUpdate;
  const currentTime = now();
  return {
    moduleCount: modules.size,
    // One string is much cheaper to serialize than an array.
    modulePaths: modules.size === knownModuleCount ? '' : Array.from(modules.values(), getModulePath).join('\n'),
    deletedPaths: Object.keys(refreshState.deletedIds).map((id) => getModulePathById(Number(id))),
    updates: Object.entries(refreshState.updates).map(([id, { round, roundStartTime }]) => ({
      file: getModulePathById(Number(id)),
      round,
      ageMs: currentTime - roundStartTime,
    })),
    snapshotIds: globals.__rnwsCode?.bundles || [],
    updateHashes: globals.__rnwsCode?.updates || {},
    bundleAgeMs: getBundleInfo().ageMs || currentTime - state.installedAt,
    trackingAgeMs: currentTime - (refreshState.trackingStartTime || currentTime),
    registrationAgeMs: currentTime - (refreshState.registrationTime || currentTime),
    successAgeMs: currentTime - (refreshState.successTime || 0),
    failureAgeMs: currentTime - (refreshState.failureTime || 0),
    emptyRoundAgeMs: currentTime - (refreshState.emptyRoundTime || currentTime),
    isConnected: !!client && client._state !== 'closed',
    hasClient: !!client,
    isDisabled: !!client && !client.isEnabled(),
    hasPendingUpdate: !!pendingUpdate && pendingUpdate.added.length + pendingUpdate.modified.length > 0,
    isBusy: !!refreshState.isBuilding || refreshState.renderingCount > 0 || client?._state === 'opening',
    isRendering: refreshState.renderingCount > 0,
    isReloading: !!refreshState.isReloading,
    failure: refreshState.failure || '',
    failedPaths: getUnresolvedFailures().map(({ module }) => getModulePath(module)),
  };
}

/** Tracks the Fast Refresh client, and the reloads that an update causes. */
export function installRefreshTracking() {
  // An edit that React cannot apply in place reloads the app, which runs the old code until then.
  intercept(reactRefresh, 'ReactRefresh.performFullRefresh', (reload, receiver, args) => {
    refreshState.isReloading = true;
    return reload.apply(receiver, Array.from(args));
  });
  if (globals.document && !refreshState.client) {
    globals.addEventListener('beforeunload', () => {
      if (refreshState.renderingCount > 0) refreshState.isReloading = true;
    });
  }
  trackRefreshClient();
}
