// Selects the Metro that an app connects to at launch.

/** @import { Device } from "./device.js" */
/** @import { Package } from "./packages.js" */

export const COMPILED_PORT = 8081;
export const EMULATOR_HOST = '10.0.2.2';

/**
 * Returns the string entries of an app's default shared preferences.
 * @type {(device: Device, app: Package) => Record<string, string>}
 */
export function readPreferences({ files }, { home, id }) {
  const path = `${home}/shared_prefs/${id}_preferences.xml`;
  const xml = String(files.read(`${path}.bak`) ?? files.read(path) ?? '');
  const [, map = ''] = /<map>(.*)<\/map>\s*$/s.exec(xml) ?? [];
  return Object.fromEntries(
    [...map.matchAll(/<string name="(.*?)">([^<]*)</g)].map(([, name, value]) => [name, value]),
  );
}

/** @param {string | null | undefined} text */
const parseUrl = (text) => (text && URL.canParse(text) ? new URL(text) : undefined);

/**
 * Returns the Metro address in an Expo Go or development client link, or undefined for other links.
 * @type {(app: Package, link: string | undefined) => URL | undefined}
 */
export function parseMetroFromLink(app, link) {
  const url = parseUrl(link);
  if (app.host === 'expo-go') return url && parseUrl(`http://${url.host}`);
  if (app.host !== 'dev-client' || url?.host !== 'expo-development-client') return undefined;
  return parseUrl(url.searchParams.get('url'));
}

/**
 * Returns undefined for Expo Go and for a development client with no previous Metro: both show their launcher screen.
 * @type {(device: Device, app: Package) => URL | undefined}
 */
export function getDefaultMetro(device, app) {
  if (app.host !== 'bare') return app.host === 'dev-client' ? app.lastMetro : undefined;
  const compiledAddress = `${device.options.emulator ? EMULATOR_HOST : 'localhost'}:${COMPILED_PORT}`;
  return parseUrl(`http://${readPreferences(device, app).debug_http_host || compiledAddress}`);
}
