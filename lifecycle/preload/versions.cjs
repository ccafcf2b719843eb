// Assigns a unique URL to each Fast Refresh update of an app's own module, and serves that version's code, source and
// source map under it. Metro uses one URL and maps only the latest version, but earlier ones remain in the app:
// in timers, in listeners and in the stacks that React retains. observe/sourcemap is the client.

const crypto = require('node:crypto');
const fs = require('node:fs');
const { toPosixPath, wrapDefaultExport } = require('./modules.cjs');

/** @typedef {{ path: string }} Module */
/** @typedef {{ module: [id: unknown, code: string], sourceURL?: string }} Update */
/** @typedef {{ code: string, source: string, module: Module }} Version */

const HMR_SERIALIZER_PATH =
  /\/(metro\/src\/DeltaBundler\/Serializers|@expo\/metro-config\/build\/serializer\/fork)\/hmrJSBundle\.js$/;
const MAX_VERSIONS = 1000;

/** @type {Map<string, Version>} By id, oldest first. */
const versions = new Map();

/**
 * @param {NodeJS.Module} serverModule Metro's Server.js.
 * @param {Module} module
 * @returns {string}
 */
function createSourceMap(serverModule, module) {
  const moduleExports = serverModule.require('./DeltaBundler/Serializers/sourceMapString');
  const options = { excludeSource: true, processModuleFilter: () => true, shouldAddToIgnoreList: () => false };
  return (moduleExports.sourceMapString ?? moduleExports)([module], options);
}

/**
 * @param {Update} update Changed in place.
 * @param {Module} module
 */
function recordVersion(update, module) {
  const [moduleId, code] = update.module;
  const isLibrary = toPosixPath(module.path).includes('/node_modules/');
  if (isLibrary || !update.sourceURL || !code.endsWith(`${update.sourceURL}\n`)) return;
  let source;
  try {
    source = fs.readFileSync(module.path, 'utf8');
  } catch {
    return; // a virtual module, such as that of require.context
  }
  const id = crypto.randomBytes(6).toString('hex');
  versions.set(id, { code, source, module });
  for (const oldId of [...versions.keys()].slice(0, -MAX_VERSIONS)) versions.delete(oldId);
  update.sourceURL += `&rnwsUpdate=${id}`;
  update.module = [moduleId, `${code.slice(0, -1)}&rnwsUpdate=${id}\n`];
}

/**
 * Serves /rnws-update/ID/PART, and returns false for any other request.
 * @param {import('./requests.cjs').RequestContext} context
 */
function handleVersionRequest({ request, response, serverModule }) {
  const [, id = '', part] = /^\/rnws-update\/(\w+)\/(code|source|map)$/.exec(request.url ?? '') ?? [];
  if (!part) return false;
  const version = versions.get(id);
  const body =
    version &&
    (part === 'map' ? createSourceMap(serverModule, version.module) : version[part === 'code' ? part : 'source']);
  response.writeHead(version ? 200 : 404, { 'Content-Type': 'text/plain; charset=utf-8' }).end(body);
  return true;
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (HMR_SERIALIZER_PATH.test(file)) {
    wrapDefaultExport(loadedModule, {
      apply(serialize, thisArg, args) {
        const [delta, , { createModuleId }] = args;
        const result = Reflect.apply(serialize, thisArg, args);
        /** @type {Module[]} */
        const modules = [...delta.added.values(), ...delta.modified.values()];
        const modulesById = new Map(modules.map((module) => [createModuleId(module.path), module]));
        for (const update of [...result.added, ...result.modified]) {
          const module = modulesById.get(update.module[0]);
          if (module) recordVersion(update, module);
        }
        return result;
      },
    });
  }
}

module.exports = { adaptModule, handleVersionRequest };
