// The shell commands of the system services that store device settings.
import { defineSubcommands, Failure } from './shell.js';

/** @import { Program } from "./shell.js" */

export class SystemSettings {
  nightMode = 'no';
  isAirplaneModeOn = false;
  /** The shell's mode of the MOCK_LOCATION app op. */
  mockLocationMode = 'default';
  /** The test providers, each with its last coordinates. @type {Map<string, number[] | undefined>} */
  testProviders = new Map();
  /** The paths that the media scanner has indexed. @type {Set<string>} */
  mediaPaths = new Set();
}

/** @type {(args: string[], option: string) => string | undefined} */
const getOption = (args, option) => (args.includes(option) ? args[args.indexOf(option) + 1] : undefined);

/** @type {(action: (providers: SystemSettings['testProviders'], name: string, args: string[]) => unknown) => Program} */
const defineProviderCommand =
  (action) =>
  ([name, ...args], { device: { settings } }) => {
    if (settings.mockLocationMode !== 'allow') {
      throw new Failure('java.lang.SecurityException: android from uid 2000 not allowed to perform MOCK_LOCATION', 255);
    }
    action(settings.testProviders, name, args);
  };

/** @type {(providers: SystemSettings['testProviders'], name: string) => void} */
function requireTestProvider(providers, name) {
  if (providers.has(name)) return;
  throw new Failure(`java.lang.IllegalArgumentException: ${name} provider is not a test provider`, 255);
}

/** The services of `cmd`. @type {Record<string, Program>} */
export const SETTINGS_SERVICES = {
  uimode: defineSubcommands('uimode', {
    night([mode], { device: { settings }, print }) {
      settings.nightMode = mode ?? settings.nightMode;
      print(`Night mode: ${settings.nightMode}\n`);
    },
  }),

  connectivity: defineSubcommands('connectivity', {
    'airplane-mode'([action], { device: { settings }, print }) {
      if (action) settings.isAirplaneModeOn = action === 'enable';
      else print(settings.isAirplaneModeOn ? 'enabled\n' : 'disabled\n');
    },
  }),

  locale: defineSubcommands('locale', {
    'get-app-locales'([id], { device, print }) {
      const app = device.packages.get(id);
      print(app ? `Locales for ${id} for user 0 are [${app.locales}]\n` : `Unknown package ${id} for userId 0\n`);
    },
    'set-app-locales'([id, ...args], { device, print }) {
      const app = device.packages.get(id);
      if (app) app.locales = getOption(args, '--locales') ?? '';
      else print(`Unknown package ${id} for userId 0\n`);
    },
  }),

  location: defineSubcommands('location', {
    'is-location-enabled': (_, { print }) => print('true\n'),
    providers: defineSubcommands('location providers', {
      'add-test-provider': defineProviderCommand((providers, name) => providers.set(name, undefined)),
      'remove-test-provider': defineProviderCommand((providers, name) => providers.delete(name)),
      'set-test-provider-enabled': defineProviderCommand(requireTestProvider),
      'set-test-provider-location': defineProviderCommand((providers, name, args) => {
        requireTestProvider(providers, name);
        providers.set(name, getOption(args, '--location')?.split(',').map(Number));
      }),
    }),
  }),
};

/** @type {(args: string[]) => string} */
const parseMediaPath = (args) => /^_data='([^']*)'$/.exec(getOption(args, '--where') ?? '')?.[1] ?? '';

/** @type {Record<string, Program>} */
export const SETTINGS_PROGRAMS = {
  /** Simulates only the shell's MOCK_LOCATION. */
  appops: defineSubcommands('appops', {
    get(_, { device: { settings }, print }) {
      const mode = settings.mockLocationMode;
      print(mode === 'default' ? 'No operations.\nDefault mode: deny\n' : `MOCK_LOCATION: ${mode}\n`);
    },
    set([, , mode], { device: { settings } }) {
      settings.mockLocationMode = mode;
    },
  }),

  /** Simulates only the media store's files, selected by path. */
  content: defineSubcommands('content', {
    query: (args, { device, print }) =>
      print(device.settings.mediaPaths.has(parseMediaPath(args)) ? 'Row: 0 _id=1000000018\n' : 'No result found.\n'),
    delete: (args, { device }) => void device.settings.mediaPaths.delete(parseMediaPath(args)),
  }),
};

/** Implements `am broadcast`. Only the media scanner has a receiver. @type {Program} */
export function sendBroadcast(args, { device, print }) {
  const path = getOption(args, '-d')?.replace(/^file:\/\//, '') ?? '';
  const isScanRequest = getOption(args, '-a') === 'android.intent.action.MEDIA_SCANNER_SCAN_FILE';
  if (isScanRequest && device.files.read(path)) device.settings.mediaPaths.add(path);
  print('Broadcast completed: result=0\n');
}

/** Implements `dumpsys location`. @type {Program} */
export function dumpLocation(_, { device, print }) {
  print('Location Manager State:\n  Location Providers:\n');
  for (const [name, coordinates] of device.settings.testProviders) {
    const text = coordinates?.map((degrees) => degrees.toFixed(6)).join(',');
    const location = text ? `Location[${name} ${text} hAcc=5.0 et=+18m mock]` : 'null';
    print(`    ${name} provider [mock]:\n      last location=${location}\n`);
  }
}
