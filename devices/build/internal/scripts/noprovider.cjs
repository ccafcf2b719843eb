// Preloaded into expo run:ios, which has no option to skip the project's buildCacheProvider. rnws has already queried
// the provider, or has found that its response cannot be trusted. The CLI still uploads its build.

const { existsSync } = require('node:fs');
const path = require('node:path');
const { findNestedPackage } = require('./project.cjs');

const cliDirectory = findNestedPackage(process.cwd(), 'expo', '@expo/cli');
const modulePath = cliDirectory && path.join(cliDirectory, 'build/src/utils/build-cache-providers/index.js');
if (modulePath && existsSync(modulePath)) {
  const providers = require(modulePath);
  // The module's exports are read-only, so the entire object is replaced.
  Object.assign(require.cache[modulePath] ?? {}, { exports: { ...providers, resolveBuildCache: async () => null } });
}
