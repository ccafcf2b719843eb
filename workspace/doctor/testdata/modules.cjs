// Writes the paths of the modules that Metro bundles for an app.
// Usage: node modules.cjs REPO APP OUTPUT, from a directory where Metro is installed.
const fs = require('node:fs');
const path = require('node:path');
const Metro = require('metro');

async function main() {
  const [repo, app, output] = process.argv.slice(2);
  const config = Metro.mergeConfig(await Metro.loadConfig({ cwd: app }), {
    projectRoot: app,
    watchFolders: [repo, __dirname],
    maxWorkers: 1,
    resolver: { useWatchman: false },
  });
  const graph = await Metro.buildGraph(config, {
    entries: [path.join(app, 'index.js')],
    platform: 'android',
    dev: true,
  });
  fs.writeFileSync(output, JSON.stringify([...graph.dependencies.keys()]));
}

main();
