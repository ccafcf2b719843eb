// Queries the project's Expo buildCacheProvider for a build.

const path = require('node:path');
const { createConfigLoader, findFingerprintTool, getProviderSetting, requireFromProject } = require('./project.cjs');

/**
 * @param {import('./project.cjs').Project} project
 * @param {{variant: string, ambiguousHashes: string[]}} options The provider is not queried for one of ambiguousHashes.
 * @returns {Promise<{hash?: string, path?: string}>}
 */
module.exports = async function resolveProviderBuild({ root, platform }, { variant, ambiguousHashes }) {
  const setting = getProviderSetting(createConfigLoader(root)().exp);
  // Expo CLI would add a missing eas-build-cache-provider to package.json, which rnws must not change.
  const pluginModule = requireFromProject(root, setting === 'eas' ? 'eas-build-cache-provider' : setting.plugin);
  const plugin = pluginModule.default ?? pluginModule;
  const pluginOptions = setting === 'eas' ? {} : setting.options;
  const variantOption = { [platform === 'android' ? 'variant' : 'scheme']: variant || undefined };
  const runOptions = { buildCache: true, install: true, bundler: false, ...variantOption };
  const request = { projectRoot: root, platform, runOptions };

  const hash = plugin.calculateFingerprintHash
    ? await plugin.calculateFingerprintHash(request, pluginOptions)
    : (await require(findFingerprintTool(root) ?? '@expo/fingerprint').createFingerprintAsync(root)).hash;
  if (!hash || ambiguousHashes.includes(hash)) return { hash: hash ?? undefined };
  const resolveBuild = plugin.resolveBuildCache ?? plugin.resolveRemoteBuildCache;
  const buildPath = await resolveBuild.call(plugin, { ...request, fingerprintHash: hash }, pluginOptions);
  return { hash, path: buildPath ? path.resolve(root, buildPath) : undefined };
};
