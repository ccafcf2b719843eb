// Finds and downloads the app that a Metro serves.
import { METRO_HOST, sendHttpRequest } from '../loopback.js';

/** @import { Bundle, Value, Version } from "../messages.js" */

const BARE_ENTRY = '/index.bundle?platform=android&dev=true&lazy=true&minify=false&modulesOnly=false&runModule=true';

/**
 * Expo's manifest has the entry URL, which is also correct in a monorepo. A bare Metro serves HTML at that path.
 * @param {number} port
 * @returns {Promise<{url: string, expoConfig?: Value}>}
 */
export async function findApp(port) {
  const origin = `http://${METRO_HOST}:${port}`;
  const response = await sendHttpRequest(origin, {
    headers: { 'expo-platform': 'android', accept: 'application/json' },
  });
  const manifest = parseJson(response.body);
  if (!manifest?.launchAsset?.url) return { url: origin + BARE_ENTRY };

  // The manifest's host can be a LAN address, so only its path and query are used.
  const { pathname, search } = new URL(manifest.launchAsset.url);
  // A development build embeds the configuration without hostUri, which would otherwise appear in links.
  const expoConfig = { ...manifest.extra?.expoClient, hostUri: undefined };
  return { url: origin + pathname + search, expoConfig };
}

/**
 * @param {{url: string, expoConfig?: Value}} app
 * @returns {Promise<Bundle>}
 */
export async function downloadBundle(app) {
  const { status, body } = await sendHttpRequest(app.url);
  if (status !== 200) throw new Error(parseJson(body)?.message ?? `Metro responded with status ${status}: ${body}`);
  const code = body.toString();
  return { ...app, code, reactNative: parseReactNativeVersion(code) };
}

/**
 * Parses the bundle's React Native version, which the phone then reports as its native version.
 * @param {string} code
 * @returns {Version}
 */
function parseReactNativeVersion(code) {
  const end = code.indexOf('Libraries/Core/ReactNativeVersion.js");');
  const moduleSource = code.slice(code.lastIndexOf('__d(function', end), end);
  const [major, minor, patch] = ['major', 'minor', 'patch'].map((componentName) =>
    Number(new RegExp(`\\b${componentName}\\s*[:=]\\s*(\\d+)`).exec(moduleSource)?.[1]),
  );
  if (end < 0 || Number.isNaN(major + minor + patch))
    throw new Error('the bundle has no version in Libraries/Core/ReactNativeVersion.js');
  return { major, minor, patch };
}

/** @param {Buffer} body */
function parseJson(body) {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
