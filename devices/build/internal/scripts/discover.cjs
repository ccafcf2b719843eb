// Lists the native inputs of a project. The supervisor hashes the files among them.

const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const { readFileSync } = require('node:fs');
const path = require('node:path');
const { evaluateConfig } = require('./config.cjs');
const { findFingerprintTool, findPackage, getProviderSetting } = require('./project.cjs');

/**
 * @typedef {import('./project.cjs').Project} Project
 * @typedef {{type: string, id?: string, contents?: string | Buffer, filePath?: string, reasons: string[]}} Source
 */

// The tool also identifies builds for EAS. A local build reads none of these sources, and the supervisor reads the
// native project, and the complete config, itself.
const OMITTED_REASONS = ['bareGitIgnore', 'easBuild', 'packageJson:scripts', 'bareNativeDir', 'expoConfig'];
// Autolinking covers the dependencies. Other fields can configure native code, as codegenConfig does.
const JAVASCRIPT_FIELD =
  /dependencies|^(scripts|overrides|resolutions|engines|packageManager|pnpm|workspaces|jest|prettier|eslintConfig|lint-staged)$/i;
const MODULE_MARKERS = ['package.json', 'expo-module.config.json', 'react-native.config.js'];

/** @param {string} directory */
const readManifest = (directory) =>
  JSON.parse(readFileSync(path.join(directory, 'package.json'), 'utf8').replace(/^\uFEFF/, ''));

/**
 * @param {Project} project
 * @param {string} toolDirectory
 * @returns {Promise<Source[]>}
 */
async function listToolSources({ root, platform }, toolDirectory) {
  const { sources } = await require(toolDirectory).createFingerprintAsync(root, {
    platforms: [platform],
    silent: true,
    // These override a project's looser settings, which suit over-the-air updates but not a build cache.
    preset: 'strict',
    sourceSkips: 0,
    nativeModuleSourceType: 'files',
    configPluginSourceType: 'files',
    fileHookTransform: (/** @type {unknown} */ _source, /** @type {unknown} */ chunk) => chunk,
    // With this pattern the tool lists each directory but does not read it. Its own hashes omit every nested
    // node_modules, which under pnpm is every native module.
    ignorePaths: ['**/'],
  });
  // The tool omits the sources of a step that fails.
  const requiredIds = ['rncoreAutolinkingConfig', ...(findPackage(root, 'expo') ? ['expoAutolinkingConfig'] : [])];
  for (const id of requiredIds) {
    if (!sources.some((/** @type {Source} */ source) => source.id?.startsWith(id))) {
      throw new Error(`autolinking failed: @expo/fingerprint returned no ${id}`);
    }
  }
  return sources.filter((/** @type {Source} */ source) => !source.reasons.every((r) => OMITTED_REASONS.includes(r)));
}

/**
 * Lists the autolinked modules of an app that lacks @expo/fingerprint, with the command that the tool would run.
 * @param {Project} project
 * @returns {Source[]}
 */
function listCommunitySources({ root, platform }) {
  const reactNative = findPackage(root, 'react-native');
  if (!reactNative) throw new Error(`react-native is not installed for ${root}`);
  const output = execFileSync(process.execPath, [path.join(reactNative, 'cli.js'), 'config'], {
    encoding: 'utf8',
    maxBuffer: 64 << 20,
  });
  /** @type {{name: string, root: string, platforms: Record<string, unknown>}[]} */
  const dependencies = Object.values(JSON.parse(output.slice(output.search(/^\{/m))).dependencies);
  const modules = dependencies.filter((dependency) => dependency.platforms[platform]);
  const linkedModules = modules.map(({ name, platforms }) => [name, platforms[platform]]);
  return [
    ...modules.map((dependency) => ({ type: 'dir', filePath: dependency.root, reasons: [] })),
    { type: 'contents', id: 'rncoreAutolinkingConfig', contents: JSON.stringify(linkedModules), reasons: [] },
    { type: 'contents', id: 'package:react-native', contents: JSON.stringify(readManifest(reactNative)), reasons: [] },
  ];
}

/**
 * Returns the paths whose creation or change makes a direct dependency a native module.
 * @param {Project} project
 * @param {any} manifest
 */
function listModuleMarkers({ root, platform }, manifest) {
  return Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).flatMap((name) => {
    const linkPath = path.join(root, 'node_modules', name);
    const directory = findPackage(root, name) ?? linkPath;
    const markers = [...MODULE_MARKERS, platform].map((marker) => path.join(directory, marker));
    return [path.join(linkPath, 'package.json'), ...markers];
  });
}

/** @param {Project} project */
module.exports = async function discoverInputs(project) {
  const { root, worktree } = project;
  const worktreeForms = [worktree, JSON.stringify(worktree).slice(1, -1), worktree.replaceAll('\\', '/')];
  /** @param {string} text */
  const removeWorktree = (text) => worktreeForms.reduce((result, form) => result.replaceAll(form, '<worktree>'), text);
  /** @param {unknown} text */
  const hashText = (text) =>
    createHash('sha256')
      .update(removeWorktree(String(text)))
      .digest('hex');

  // The config is evaluated first, because the tool loads some of the same modules.
  const { config, ...evaluation } = findPackage(root, 'expo') ? evaluateConfig(root) : { config: undefined };
  const toolDirectory = findFingerprintTool(root);
  const sources = toolDirectory ? await listToolSources(project, toolDirectory) : listCommunitySources(project);
  const manifest = readManifest(root);

  /** @type {Record<string, string>} */
  const digests = {
    'package.json': hashText(JSON.stringify(Object.entries(manifest).filter(([key]) => !JAVASCRIPT_FIELD.test(key)))),
  };
  // The tool sorts the config's arrays, but the order of plugins changes the native project.
  if (config) digests['the Expo config'] = hashText(JSON.stringify(config));
  if (toolDirectory) digests['the version of @expo/fingerprint'] = hashText(readManifest(toolDirectory).version);
  for (const { id, contents } of sources) {
    if (id === undefined) continue;
    const name = id.includes('AutolinkingConfig') ? 'the list of native modules' : removeWorktree(id);
    digests[name] = hashText(`${digests[name] ?? ''}${contents}`);
  }

  /** @param {string} type */
  const listPaths = (type) =>
    sources.filter((source) => source.type === type).map((source) => path.resolve(root, source.filePath ?? ''));
  /** @type {string[]} */
  const defaultIgnorePaths = (toolDirectory && require(toolDirectory).DEFAULT_IGNORE_PATHS) || [];
  return {
    ...evaluation,
    digests,
    files: [...listPaths('file'), ...listPaths('package')],
    directories: listPaths('dir'),
    reactNativeDirectory: findPackage(root, 'react-native'),
    moduleMarkers: listModuleMarkers(project, manifest),
    generatedPatterns: defaultIgnorePaths.filter((pattern) => /^\*\*\/node_modules\/[^*]/.test(pattern)),
    hasCodegen: Boolean(manifest.codegenConfig),
    hasProvider: Boolean(config && getProviderSetting(config)),
  };
};
