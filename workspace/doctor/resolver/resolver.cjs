// Resolves imports with the project's own Metro and Metro config. resolver.go runs it in the app's directory.
// Each line on stdin is a batch of requests. Each response is a file, because the config may write to stdout.

const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const readline = require('node:readline');

/**
 * @typedef {object} Options
 * @property {boolean} expo
 * @property {string} config The Metro config that the start command names, or ''.
 * @property {string[] | null} watchFolders
 */

/** @typedef {{ file: string, imports: string[] | null, transform: boolean, installed: boolean }} Request */
/** @typedef {{ specifier: string, files: string[] }} Resolution No files means that the import is unresolved. */

const PLATFORMS = ['android', 'ios'];

/** @type {Options} */
const options = JSON.parse(process.argv[2] ?? '');
const projectRoot = process.cwd();

/** @param {{ results?: Resolution[][], error?: string }} response */
function writeResponse(response) {
  const file = path.join(__dirname, 'response.json');
  fs.writeFileSync(`${file}.tmp`, JSON.stringify(response));
  fs.renameSync(`${file}.tmp`, file);
}

/**
 * Resolves each package in names from the previous one, if possible, and returns the last one's directory.
 * @param {string[]} names
 */
function findPackage(...names) {
  let directory = projectRoot;
  for (const name of names) {
    try {
      directory = path.dirname(require.resolve(`${name}/package.json`, { paths: [directory] }));
    } catch {
      if (name === names.at(-1)) throw new Error(`the package ${name} is not installed`);
    }
  }
  return directory;
}

/** Loads the config as `expo start` does, so that it includes Expo's resolvers. */
async function loadExpoConfig(/** @type {() => unknown} */ getMetroBundler) {
  const cliDirectory = findPackage('expo', '@expo/cli');
  const requireFromCli = createRequire(path.join(cliDirectory, 'build/src/start/server/metro/index.js'));
  requireFromCli('@expo/env').load(projectRoot, { silent: true });
  const { exp } = requireFromCli('@expo/config').getConfig(projectRoot, { skipSDKVersionRequirement: true });
  const { loadMetroConfigAsync } = requireFromCli('./instantiateMetro.js');
  const { config } = await loadMetroConfigAsync(projectRoot, {}, { exp, isExporting: false, getMetroBundler });

  // Newer versions replace Metro's file map with one that also reads files outside the watch folders.
  const fileMapForkPath = path.join(cliDirectory, 'build/src/start/server/metro/createFileMap-fork.js');
  const replaceFileMap = fs.existsSync(fileMapForkPath) ? require(fileMapForkPath).replaceMetroFileMap : undefined;
  return { config, metro: findPackage('expo', '@expo/cli', '@expo/metro', 'metro'), replaceFileMap };
}

async function loadBareConfig() {
  const metro = findPackage('react-native', '@react-native/community-cli-plugin', 'metro');
  const { loadConfig } = createRequire(path.join(metro, 'package.json'))('metro-config');
  const config = await loadConfig({ cwd: projectRoot, config: options.config || undefined });
  const platforms = [...new Set([...config.resolver.platforms, ...PLATFORMS, 'native'])];
  return { config: { ...config, resolver: { ...config.resolver, platforms } }, metro, replaceFileMap: undefined };
}

/**
 * Creates a bundler that does not watch files, and writes no cache outside this directory.
 * @param {{ config: any, metro: string, replaceFileMap?: (createMetroStub: () => unknown) => Promise<unknown> }} loadedConfig
 */
async function createBundler({ config, metro, replaceFileMap }) {
  /** @type {any} */
  let bundler;
  const createMetroStub = () => {
    const bundlerModule = require(path.join(metro, 'src/Bundler.js'));
    const overrides = {
      cacheStores: [],
      fileMapCacheDirectory: __dirname,
      maxWorkers: 1,
      reporter: { update() {} },
      resolver: { ...config.resolver, useWatchman: false },
      watchFolders: [...new Set([config.projectRoot, ...config.watchFolders, ...(options.watchFolders ?? [])])],
    };
    bundler = new (bundlerModule.default ?? bundlerModule)({ ...config, ...overrides }, { watch: false });
    return { metro: { getBundler: () => ({ getBundler: () => bundler }) } };
  };
  await (replaceFileMap ? replaceFileMap(createMetroStub) : createMetroStub());
  return bundler;
}

/** @param {any} error */
function isResolutionError(error) {
  return /^(UnableToResolve|FailedToResolve|PackageResolution|InvalidPackage)/.test(error?.constructor?.name ?? '');
}

/**
 * @param {any} graph Metro's DependencyGraph.
 * @param {string} file
 * @param {any} dependency As Metro's transformer returns it.
 * @returns {Resolution}
 */
function resolveDependency(graph, file, dependency) {
  const { contextParams } = dependency.data;
  if (contextParams) {
    const filter = new RegExp(contextParams.filter.pattern, contextParams.filter.flags);
    const directory = path.resolve(file, '..', dependency.name);
    return { specifier: '', files: [...graph.matchFilesWithContext(directory, { ...contextParams, filter })] };
  }
  const filePlatform = PLATFORMS.find((platform) => path.basename(file).includes(`.${platform}.`));
  const files = (filePlatform ? [filePlatform] : PLATFORMS).flatMap((platform) => {
    try {
      return graph.resolveDependency(file, dependency, platform, { dev: true, customResolverOptions: {} }).filePath;
    } catch (error) {
      if (isResolutionError(error) || dependency.data.isOptional) return [];
      throw new Error(`resolving "${dependency.name}" from ${file}: ${/** @type {any} */ (error)?.message ?? error}`);
    }
  });
  return { specifier: dependency.name, files: [...new Set(files)] };
}

/**
 * Resolves the imports that were scanned from the source. If that fails, it transforms the file,
 * because Babel may rewrite or remove an import.
 * @param {any} bundler
 * @param {Request} request
 * @returns {Promise<Resolution[]>}
 */
async function resolveFile(bundler, { file, imports, transform, installed }) {
  const graph = await bundler.getDependencyGraph();
  const isSource = !file.endsWith('.json');
  if (!transform) {
    try {
      const resolutions = (imports ?? []).map((name) => resolveDependency(graph, file, { name, data: { locs: [] } }));
      if (installed || !isSource || resolutions.every(({ files }) => files.length > 0)) return resolutions;
    } catch (error) {
      if (!isSource) throw error;
    }
  }
  const transformOptions = {
    type: 'module',
    dev: true,
    minify: false,
    platform: 'android',
    inlinePlatform: false,
    customTransformOptions: { engine: 'hermes' },
    unstable_transformProfile: 'hermes-stable',
  };
  /** @type {{ dependencies: any[] }} */
  const { dependencies } = await bundler.transformFile(file, transformOptions, fs.readFileSync(file));
  return dependencies.flatMap((dependency) => {
    const resolution = resolveDependency(graph, file, dependency);
    const isRequired = !dependency.data.isOptional && !dependency.data.contextParams;
    return resolution.files.length > 0 || isRequired ? [resolution] : [];
  });
}

async function serveRequests() {
  const input = readline.createInterface({ input: process.stdin }).on('close', () => process.exit());
  const lines = input[Symbol.asyncIterator]();
  /** @type {any} */
  let bundler;
  const loadedConfig = await (options.expo ? loadExpoConfig(() => bundler) : loadBareConfig());
  writeResponse({});
  for await (const line of lines) {
    bundler ??= await createBundler(loadedConfig);
    const results = [];
    for (const request of JSON.parse(line)) results.push(await resolveFile(bundler, request));
    writeResponse({ results });
  }
}

serveRequests().catch((error) => {
  const messages = [error?.message ?? String(error), error?.cause?.message].filter(Boolean);
  writeResponse({ error: (messages[0].includes(messages[1]) ? messages[0] : messages.join(': ')) || 'an empty error' });
});
