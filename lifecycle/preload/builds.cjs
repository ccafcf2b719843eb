// Records the outcome of each build from Metro's reporter events, as one marked line in Metro's output file.
// The file retains the records while no supervisor runs.

const path = require('node:path');
const util = require('node:util');
const { getDefaultExport, toPosixPath, wrapDefaultExport } = require('./modules.cjs');
const { appendRecord } = require('./records.cjs');

/** @typedef {import('./metro.js').Graph} Graph */
/** @typedef {import('./metro.js').BuildError} BuildError */

/**
 * @typedef {object} Build The record that lifecycle/metro/records.go parses, without its outcome.
 * @property {string} bundle The same for all builds of one entry file, platform and environment.
 * @property {number} startTime
 * @property {boolean} [isFromRnws]
 * @property {boolean} [isIgnored] The build is for a source map, so its result is not recorded.
 */

// BUILD_MARKER matches lifecycle/tail/lines.go. Two escaped texts of MAX_TEXT_LENGTH fit in the read buffer of
// lifecycle/tail/reader.go.
const BUILD_MARKER = '\x1ernws-build ';
const MAX_TEXT_LENGTH = 16 * 1024;

/** @type {Map<string, Build>} */
const runningBuilds = new Map();
/** @type {Set<string>} */
const failingBundles = new Set();
/** @type {WeakMap<BuildError, Build>} */
const failedUpdates = new WeakMap();
/** @type {BuildError | undefined} */
let latestGraphError;
/** @type {Build | undefined} A failed build whose bundling_error has not been reported yet. */
let pendingFailure;
/** @type {string[] | undefined} While defined, receives the CLI's output instead of the terminal. */
let capturedLines;
let projectRoot = '';

/**
 * @param {string} entryFile
 * @param {Graph['transformOptions']} options
 */
function getBundleName(entryFile, { platform, dev, customTransformOptions }) {
  const entry = toPosixPath(path.relative(projectRoot, entryFile));
  return [platform, customTransformOptions?.environment, !dev && 'release', entry].filter(Boolean).join(' ');
}

/** @param {Graph} graph */
const getGraphName = (graph) => getBundleName([...graph.entryPoints][0] ?? '', graph.transformOptions);

/**
 * @param {Build} build
 * @param {string} text
 * @param {BuildError} [error]
 */
function writeBuild(build, text, error) {
  if (build.isIgnored) return;
  if (error) failingBundles.add(build.bundle);
  else failingBundles.delete(build.bundle);
  const { type, name, filename, originModulePath, lineNumber, message } = error ?? {};
  const record = {
    ...build,
    endTime: Date.now(),
    text: text.slice(0, MAX_TEXT_LENGTH),
    error: error && { type, name, filename, originModulePath, lineNumber, message: message?.slice(0, MAX_TEXT_LENGTH) },
  };
  try {
    appendRecord(BUILD_MARKER, record);
  } catch (writeError) {
    console.error(`${text}\nrnws cannot record this build: ${writeError}`);
  }
}

/**
 * @param {BuildError} error
 * @param {string} printedText The CLI's output for the error.
 */
function writeFailure(error, printedText) {
  const build = pendingFailure ?? failedUpdates.get(error) ?? { bundle: '', startTime: Date.now() };
  pendingFailure = undefined;
  writeBuild(build, printedText || error.message || String(error), error);
}

/** Expo's server rendering reports no bundling_error after bundle_build_failed. */
function flushPendingFailure() {
  if (pendingFailure) writeFailure(latestGraphError ?? new Error('The build failed'), '');
}

/** @param {string} buildId */
function endBuild(buildId) {
  const build = runningBuilds.get(buildId) ?? { bundle: '', startTime: Date.now() };
  runningBuilds.delete(buildId);
  return build;
}

/**
 * Calls print and returns its terminal output, which is not displayed.
 * @param {() => void} print
 */
function captureTerminal(print) {
  capturedLines = [];
  try {
    print();
    return capturedLines.join('\n').trim();
  } finally {
    capturedLines = undefined;
  }
}

/** @param {import('./metro.js').Config} config */
function wrapReporter({ reporter }) {
  const { update } = reporter;
  reporter.update = (event) => {
    const forwardEvent = () => update.call(reporter, event);
    if (event.type === 'bundling_error') return writeFailure(event.error, captureTerminal(forwardEvent));
    if (event.type === 'bundle_build_done') {
      const build = endBuild(event.buildID);
      return writeBuild(build, captureTerminal(forwardEvent) || `Bundled ${build.bundle}`);
    }
    if (event.type === 'bundle_build_started') {
      const { entryFile, bundleType } = event.bundleDetails;
      const bundle = getBundleName(entryFile, event.bundleDetails);
      runningBuilds.set(event.buildID, { bundle, startTime: Date.now(), isIgnored: bundleType === 'map' });
    } else if (event.type === 'bundle_build_failed') {
      flushPendingFailure();
      pendingFailure = endBuild(event.buildID);
      queueMicrotask(flushPendingFailure);
    }
    forwardEvent();
  };
}

/**
 * Marks a running build as requested by rnws, so that its failure is not attributed to an app's reload.
 * @param {import('./metro.js').BuildContext} context
 */
function markBuildFromRnws({ buildNumber, graphOptions }) {
  const build = runningBuilds.get(buildNumber.toString(36));
  if (!build) return;
  build.isFromRnws = true;
  // An app's bundle can build while a module that it imports on demand does not.
  if (!graphOptions.lazy) build.bundle += ' with lazy imports';
}

/** @param {import('./metro.js').BuildContext} context */
function ignoreBuild({ buildNumber }) {
  const build = runningBuilds.get(buildNumber.toString(36));
  if (build) build.isIgnored = true;
}

/**
 * Runs the build of a Fast Refresh update. Metro reports its error without the bundle, and does not report its success.
 * @template Result
 * @param {Graph} graph
 * @param {() => Promise<Result>} buildUpdate
 */
async function recordUpdate(graph, buildUpdate) {
  const build = { bundle: getGraphName(graph), startTime: Date.now() };
  try {
    const result = await buildUpdate();
    if (failingBundles.has(build.bundle)) writeBuild(build, `${build.bundle} builds again`);
    return result;
  } catch (error) {
    if (error instanceof Error) failedUpdates.set(error, build);
    throw error;
  }
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (file.endsWith('/metro/src/Server.js')) {
    wrapDefaultExport(loadedModule, {
      construct(Server, args, target) {
        projectRoot = args[0].projectRoot;
        wrapReporter(args[0]);
        return Reflect.construct(Server, args, target);
      },
    });
  } else if (file.endsWith('/metro/src/IncrementalBundler.js')) {
    const { prototype } = getDefaultExport(loadedModule);
    for (const name of ['initializeGraph', 'updateGraph']) {
      prototype[name] = new Proxy(prototype[name], {
        apply: (build, bundler, args) =>
          build.apply(bundler, args).catch((/** @type {BuildError} */ error) => {
            latestGraphError = error;
            throw error;
          }),
      });
    }
  } else if (file.endsWith('/metro-core/src/Terminal.js')) {
    const { prototype } = getDefaultExport(loadedModule);
    prototype.log = new Proxy(prototype.log, {
      apply(log, terminal, args) {
        if (!capturedLines) return log.apply(terminal, args);
        capturedLines.push(util.format(...args));
      },
    });
  }
}

module.exports = { adaptModule, ignoreBuild, markBuildFromRnws, recordUpdate };
