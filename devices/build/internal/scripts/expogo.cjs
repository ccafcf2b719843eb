// Obtains the Expo Go for a project's SDK with the project's own Expo CLI.

const { existsSync, readdirSync } = require('node:fs');
const path = require('node:path');
const { findNestedPackage } = require('./project.cjs');

const CACHE_DIRECTORIES = { android: 'android-apk-cache', ios: 'ios-simulator-app-cache' };

/**
 * Returns the newest download whose major version is sdkVersion, as in Expo-Go-57.0.2.apk.
 * @param {string} directory
 * @param {number} sdkVersion
 */
function findDownload(directory, sdkVersion) {
  const pattern = new RegExp(`-${sdkVersion}\\.\\d+\\.\\d+.*\\.(apk|app)$`);
  const names = existsSync(directory) ? readdirSync(directory).filter((name) => pattern.test(name)) : [];
  const newestName = names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
  return newestName && path.join(directory, newestName);
}

/**
 * @param {import('./project.cjs').Project} project
 * @param {{sdkVersion: number}} options
 * @returns {Promise<string>} The path of the APK or the app bundle.
 */
module.exports = async function obtainExpoGo({ root, platform }, { sdkVersion }) {
  const cliDirectory = findNestedPackage(root, 'expo', '@expo/cli');
  if (!cliDirectory) throw new Error(`@expo/cli is not installed for ${root}`);
  /** @param {string} name */
  const requireFromCLI = (name) => require(path.join(cliDirectory, 'build/src', name));
  try {
    if (requireFromCLI('utils/env.js').env.EXPO_OFFLINE) throw new Error('EXPO_OFFLINE is set');
    const { downloadExpoGoAsync } = requireFromCLI('utils/downloadExpoGoAsync.js');
    return await downloadExpoGoAsync(platform, { sdkVersion: `${sdkVersion}.0.0` });
  } catch (error) {
    // The CLI needs Expo's server even to find a file that it has already downloaded.
    const expoHome = requireFromCLI('api/user/UserSettings.js').getExpoHomeDirectory();
    const download = findDownload(path.join(expoHome, CACHE_DIRECTORIES[platform]), sdkVersion);
    if (!download) throw error;
    return download;
  }
};
