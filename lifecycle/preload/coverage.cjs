// Instruments the changed files of development bundles, so that the app reports which of their functions run. It
// changes a copy of each transform after Metro's cache, which therefore never contains a probe.
// lifecycle/metro/coverage.go is the client of the endpoints.
const crypto = require('node:crypto');
const fs = require('node:fs');
const { json: readJsonBody } = require('node:stream/consumers');
const { isChanged, loadBase } = require('./changes.cjs');
const { getModuleName, getSourceHash, setSourceHash } = require('./hashes.cjs');
const { decodeMap } = require('./mappings.cjs');
const { toPosixPath, wrapDefaultExport } = require('./modules.cjs');
const { createOutline } = require('./outline.cjs');
const { insertProbes } = require('./probes.cjs');

/** @typedef {import('./metro.js').Config} Config */
/** @typedef {import('./metro.js').Graph} Graph */
/** @typedef {import('./metro.js').Module} Module */
/** @typedef {{ hash: string, problem?: string, unprobed?: number[], worklets?: number[] }} Instrumentation */
/** @typedef {{ getGraph(): Graph, end(): void, _modifiedFiles?: Set<string> }} DeltaCalculator */

// These must match lifecycle/metro/coverage.go.
const SOURCE_EXTENSION = /\.([cm]?[jt]s|[jt]sx|json)$/;
const MAX_SOURCE_BYTES = 2 ** 20;
// Metro replaces a module in its graph only if the key of the transform differs.
const KEY_SUFFIX = ':instrumented';

/** @type {Map<string | undefined, Map<string, Instrumentation>>} The latest of each module, by platform and name. */
const instrumentations = new Map();
/** @type {Map<string, string>} The source hashes to instrument even if they are those of the base, by module name. */
const requestedHashes = new Map();
/** @type {Set<DeltaCalculator>} */
const calculators = new Set();
/** @type {(name: string) => any} */
let requireFromMetro = require;

/** @param {string} file */
const isLibrary = (file) => toPosixPath(file).includes('/node_modules/');

/** @param {Graph['transformOptions']} options */
const isClientDevelopmentBuild = ({ dev, minify, customTransformOptions }) =>
  dev && !minify && !['node', 'react-server'].includes(customTransformOptions?.environment ?? '');

/** @param {unknown} error */
const formatError = (error) => String(error instanceof Error ? error.message : error).slice(0, 200);

/**
 * Returns the instrumented output of module, or its original output if that cannot be instrumented.
 * @param {Module} module
 * @param {{ name: string, hash: string, source: Buffer }} file
 * @returns {{ output: Module['output'], instrumentation: Instrumentation }}
 */
function instrumentOutput({ output }, { name, hash, source }) {
  try {
    const [item, ...otherItems] = output;
    if (item?.type !== 'js/module') throw new Error('it is a polyfill or an asset, not a module');
    const parser = requireFromMetro('@babel/parser');
    const { mappings, encode } = decodeMap(item.data.map, requireFromMetro);
    const outline = createOutline(parser, source.toString(), name);
    const { code, columns, ...gaps } = insertProbes(parser, { name, hash, code: item.data.code, mappings, outline });
    const data = { ...item.data, code, map: encode(columns) };
    return { output: [{ ...item, data }, ...otherItems], instrumentation: { hash, ...gaps } };
  } catch (error) {
    return { output, instrumentation: { hash, problem: formatError(error) } };
  }
}

/**
 * Returns module, or an instrumented copy if its file is changed.
 * @param {Module} module
 * @param {string} file
 * @param {string | undefined} platform
 * @param {Config} config
 * @returns {Promise<Module>}
 */
async function instrumentIfChanged(module, file, platform, config) {
  const hash = getSourceHash(module);
  const name = getModuleName(file, config);
  const source = await fs.promises.readFile(file).catch(() => undefined);
  if (!hash || !source || source.length > MAX_SOURCE_BYTES) return module;
  // If the file has changed since this transform, Metro will transform it again.
  if (crypto.createHash('sha1').update(source).digest('hex') !== hash) return module;
  if (requestedHashes.get(name) !== hash && !(await isChanged(file, source))) return module;

  const { output, instrumentation } = instrumentOutput(module, { name, hash, source });
  instrumentations.set(platform, (instrumentations.get(platform) ?? new Map()).set(name, instrumentation));
  const copy = { ...module, output, unstable_transformResultKey: module.unstable_transformResultKey + KEY_SUFFIX };
  setSourceHash(copy, hash);
  return copy;
}

/**
 * @param {import('./metro.js').Transformer} transformer
 * @param {Config} config
 */
function wrapTransformer(transformer, config) {
  loadBase();
  const { transformFile } = transformer;
  transformer.transformFile = async (file, options, ...otherArgs) => {
    const module = await transformFile.call(transformer, file, options, ...otherArgs);
    const isEligible = isClientDevelopmentBuild(options) && SOURCE_EXTENSION.test(file) && !isLibrary(file);
    return isEligible ? instrumentIfChanged(module, file, options.platform, config) : module;
  };
  return transformer;
}

/**
 * Makes the next build instrument the requested versions, and describes the platform's development graphs.
 * @param {{ platform: string, hashes: Record<string, string> | null }} request
 * @param {Config} config
 */
function requestInstrumentation({ platform, hashes }, config) {
  const requests = new Map(Object.entries(hashes ?? {}));
  for (const [name, hash] of requests) requestedHashes.set(name, hash);
  const modules = new Set();
  const invalidated = new Set();
  for (const calculator of calculators) {
    const { dependencies, transformOptions } = calculator.getGraph();
    if (transformOptions.platform !== platform || !isClientDevelopmentBuild(transformOptions)) continue;
    for (const [file, module] of dependencies) {
      if (isLibrary(file)) continue;
      const name = getModuleName(file, config);
      modules.add(name);
      const isRequested = requests.has(name) && requests.get(name) === getSourceHash(module);
      if (!isRequested || module.unstable_transformResultKey?.endsWith(KEY_SUFFIX)) continue;
      calculator._modifiedFiles?.add(file);
      invalidated.add(name);
    }
  }
  const instrumented = Object.fromEntries(instrumentations.get(platform) ?? []);
  return { modules: [...modules], invalidated: [...invalidated], instrumented };
}

/** @param {{ name: string, source: string }} request */
function describeSource({ name, source }) {
  try {
    const outline = createOutline(requireFromMetro('@babel/parser'), source, name);
    return { functions: outline.map((entry) => ({ ...entry, node: undefined })) };
  } catch (error) {
    return { problem: formatError(error) };
  }
}

/** @type {Map<string | undefined, (body: any, config: Config) => unknown>} */
const ENDPOINTS = new Map(
  Object.entries({ '/rnws/instrument': requestInstrumentation, '/rnws/outline': describeSource }),
);

/** @param {import('./requests.cjs').RequestContext} context */
async function handleCoverageRequest({ request, response, config }) {
  const handleBody = ENDPOINTS.get(request.url);
  if (!handleBody || request.method !== 'POST' || request.headers['user-agent'] !== 'rnws') return false;
  // A middleware of some CLI versions has already read the body.
  const rawBody = Reflect.get(request, 'rawBody');
  const body = JSON.stringify(handleBody(rawBody ? JSON.parse(rawBody) : await readJsonBody(request), config));
  response.writeHead(200, { 'Content-Type': 'application/json', 'X-Rnws-Preload': '1' }).end(body);
  return true;
}

/** @param {DeltaCalculator} calculator */
function trackCalculator(calculator) {
  const { end } = calculator;
  calculator.end = () => {
    calculators.delete(calculator);
    end.call(calculator);
  };
  calculators.add(calculator);
  return calculator;
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (file.endsWith('/metro/src/DeltaBundler/Transformer.js')) {
    wrapDefaultExport(loadedModule, {
      construct(Transformer, args, target) {
        requireFromMetro = (name) => loadedModule.require(name);
        return wrapTransformer(Reflect.construct(Transformer, args, target), args[0]);
      },
    });
  } else if (file.endsWith('/metro/src/DeltaBundler/DeltaCalculator.js')) {
    wrapDefaultExport(loadedModule, { construct: (...args) => trackCalculator(Reflect.construct(...args)) });
  }
}

module.exports = { adaptModule, handleCoverageRequest };
