// Installed apps, and the package manager's commands.
import { randomBytes } from 'node:crypto';
import { parseIntent } from './activities.js';
import { defineSubcommands, Failure, resolvePath } from './shell.js';

/** @import { Device } from "./device.js" */
/** @import { Program } from "./shell.js" */

export const HOSTS = ['bare', 'dev-client', 'expo-go', 'release'];

const SYSTEM_PACKAGES = ['android', 'com.android.settings'];
const INTERNET = 'android.permission.INTERNET';
export const LOCAL_NETWORK = 'android.permission.ACCESS_LOCAL_NETWORK';
const LOCAL_NETWORK_API_LEVEL = 37;
const RUNTIME_PERMISSIONS = [
  'CAMERA',
  'RECORD_AUDIO',
  'POST_NOTIFICATIONS',
  'ACCESS_FINE_LOCATION',
  'ACCESS_COARSE_LOCATION',
].map((name) => `android.permission.${name}`);

/** @typedef {{id: string, host: string, scheme?: string, version?: string, apk?: Buffer}} PackageDescription */

const createRandomName = () => `${randomBytes(16).toString('base64url')}==`;

export class Package {
  /** @type {Set<string>} */
  granted = new Set();
  /** The Metro that a development build opened last. @type {URL | undefined} */
  lastMetro;
  /** The app's language tags, separated by commas. */
  locales = '';

  /** @param {PackageDescription} app @param {number} uid @param {number} apiLevel */
  constructor({ id, host, scheme, version, apk }, uid, apiLevel) {
    this.id = id;
    this.version = version;
    this.apk = apk ?? Buffer.from(id);
    this.apkPath = `/data/app/~~${createRandomName()}/${id}-${createRandomName()}/base.apk`;
    this.host = host;
    this.scheme = host === 'expo-go' ? 'exp' : scheme;
    this.uid = uid;
    this.home = `/data/data/${id}`;
    this.activity = `${id}/.MainActivity`;
    const requestsLocalNetwork = apiLevel >= LOCAL_NETWORK_API_LEVEL && host !== 'release';
    this.runtimePermissions = [...RUNTIME_PERMISSIONS, ...(requestsLocalNetwork ? [LOCAL_NETWORK] : [])];
  }

  /** An app without a scheme accepts every URL except http, https and exp. @param {string} url */
  canOpenUrl(url) {
    return this.scheme ? url.startsWith(`${this.scheme}:`) : !/^(https?|exp):/.test(url);
  }
}

/** @type {(device: Device, id: string) => Package} */
function requirePackage(device, id) {
  const app = device.packages.get(id);
  if (!app) throw new Failure(`Failure [package not found]\nError: package not found`);
  return app;
}

/** @type {(isGranted: boolean) => Program} */
const setPermission =
  (isGranted) =>
  async ([id, name], { device }) => {
    const { granted, runtimePermissions } = requirePackage(device, id);
    if (name === INTERNET) {
      throw new Failure(
        `java.lang.SecurityException: Permission ${name} requested by ${id} is not a changeable permission type`,
        255,
      );
    }
    if (isGranted && runtimePermissions.includes(name)) granted.add(name);
    if (!isGranted && granted.delete(name)) await device.stop(id);
  };

/** @type {Program} */
function printLauncherActivity(args, { device, print }) {
  const app = device.packages.get(parseIntent(args).id ?? '');
  print(app ? `priority=0 preferredOrder=0 match=0x108000 isDefault=false\n${app.activity}\n` : 'No activity found\n');
}

export const pm = defineSubcommands('pm', {
  grant: setPermission(true),
  revoke: setPermission(false),
  'clear-permission-flags': ([id], { device }) => void requirePackage(device, id),
  'resolve-activity': printLauncherActivity,
  'query-activities': printLauncherActivity,

  list: defineSubcommands('pm list', {
    packages(args, { device, print }) {
      const filter = args.find((arg) => !arg.startsWith('-')) ?? '';
      for (const id of [...(args.includes('-3') ? [] : SYSTEM_PACKAGES), ...device.packages.keys()]) {
        if (id.includes(filter)) print(`package:${id}\n`);
      }
    },
  }),

  path([id], { device, print }) {
    const app = device.packages.get(id);
    return app ? print(`package:${app.apkPath}\n`) : 1;
  },

  /** The phone's APKs are ZIP files with an uncompressed manifest in plain text. */
  async install(args, context) {
    const apk = context.device.files.read(resolvePath(args.at(-1) ?? '', context));
    const manifestPattern = /<manifest package="([\w.]+)" host="([\w-]+)"(?: version="([\w.]+)")?/;
    const [, id, host, version] = manifestPattern.exec(apk?.toString('latin1') ?? '') ?? [];
    if (!HOSTS.includes(host)) throw new Failure('Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse the package]');
    const installedVersion = context.device.packages.get(id)?.version;
    // -d permits a downgrade only of a debuggable app, which Expo Go is not.
    if (host === 'expo-go' && Number.parseInt(version, 10) < Number.parseInt(installedVersion ?? '0', 10)) {
      throw new Failure('Failure [INSTALL_FAILED_VERSION_DOWNGRADE]');
    }
    await context.device.stop(id);
    context.device.install({ id, host, version, apk });
    context.print('Success\n');
  },

  async clear(args, { device, print }) {
    const app = requirePackage(device, args.at(-1) ?? '');
    await device.stop(app.id);
    device.files.removeTree(app.home);
    device.files.createDirectory(app.home);
    app.granted.clear();
    app.lastMetro = undefined;
    print('Success\n');
  },

  async uninstall(args, { device, print }) {
    const { id, home } = requirePackage(device, args.at(-1) ?? '');
    await device.stop(id);
    device.packages.delete(id);
    device.files.removeTree(home);
    print('Success\n');
  },
});

/** @type {Program} */
export function dumpPackage([id], { device, print }) {
  const app = device.packages.get(id);
  if (!app) return print(`Unable to find package: ${id}\n`);
  const lines = [
    'Packages:',
    `  Package [${id}] (5d1c2e0):`,
    `    appId=${app.uid}`,
    ...(app.version ? [`    versionName=${app.version}`] : []),
    '    requested permissions:',
    ...[INTERNET, ...app.runtimePermissions].map((name) => `      ${name}`),
    '    install permissions:',
    `      ${INTERNET}: granted=true`,
    '    User 0: ceDataInode=4242 installed=true',
    '      runtime permissions:',
    ...app.runtimePermissions.map((name) => `        ${name}: granted=${app.granted.has(name)}, flags=[ ]`),
  ];
  print(`${lines.join('\n')}\n`);
}
