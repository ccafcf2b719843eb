// Loaded into every Node process of a start command. Each patch applies only to one specific port, program or module,
// so other processes are unaffected.

const { toPosixPath } = require('./modules.cjs');

/**
 * @typedef {object} Settings
 * @property {number} port
 * @property {boolean} lan
 * @property {boolean} resetCache
 * @property {string[]} [watchFolders]
 * @property {string} watching The marker file to create after the watch folders are added to Metro's config.
 * @property {string} platform The file that receives the platform of the last requested bundle.
 * @property {string} cacheHook The module that receives Metro's evaluated config for cache seeding.
 * @property {string} prelude A file with the statements to add to development bundles.
 * @property {string[]} [placeholderVariables] Names of the configured variables whose values differ between worktrees.
 * @property {string[]} shared Names of programs that belong to the user. A trailing * matches any suffix.
 * @property {Record<string, string>} restore The user's original values of the variables that rnws sets; "" means unset.
 */

/**
 * @typedef {object} Patch
 * @property {(settings: Settings) => void} [setUpProcess] Runs before the process's own code.
 * @property {(loadedModule: NodeJS.Module, file: string, settings: Settings) => void} [adaptModule] Runs after each module loads.
 */

if (process.env.RNWS_METRO) {
  /** @type {Settings} */
  const settings = JSON.parse(process.env.RNWS_METRO);
  /** @type {Patch[]} */
  const patches = [
    require('./start.cjs'), // arguments
    require('./listen.cjs'), // the address, and the handover of a held port
    require('./output.cjs'), // terminal output
    require('./stacks.cjs'), // the text of a logged stack
    require('./prelude.cjs'), // the script in each bundle
    require('./inspector.cjs'), // early debugger sessions
    require('./config.cjs'), // watch folders and cache stores
    require('./workers.cjs'), // the number of transform workers
    require('./placeholders.cjs'), // variables that differ between worktrees
    require('./revisions.cjs'), // snapshots of module graphs
    require('./hashes.cjs'), // the source of each module
    require('./coverage.cjs'), // probes in changed files
    require('./bundles.cjs'), // stamps and source maps of served bundles
    require('./updates.cjs'), // Fast Refresh
    require('./builds.cjs'), // outcomes of builds
    require('./versions.cjs'), // source maps of Fast Refresh updates
    require('./requests.cjs'), // HTTP endpoints
  ];
  for (const patch of patches) patch.setUpProcess?.(settings);

  const loadJavaScript = require.extensions['.js'];
  require.extensions['.js'] = (loadedModule, file) => {
    loadJavaScript(loadedModule, file);
    const posixPath = toPosixPath(file);
    for (const patch of patches) patch.adaptModule?.(loadedModule, posixPath, settings);
  };
}
