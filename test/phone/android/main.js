// Parses the command line for the Android device mode (--adb-port).
import { randomBytes, randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { serveControl } from '../device/control.js';
import { performOnDevice } from './control.js';
import { Device } from './device.js';
import { HOSTS } from './packages.js';

/** @import { Flags } from "../main.js" */
/** @typedef {ReturnType<typeof readDeviceOptions>} DeviceOptions */

/** @type {(flag: string, text: string) => number} */
function parsePort(flag, text) {
  if (!/^\d+$/.test(text) || Number(text) > 65535)
    throw new Error(`--${flag} must be a port from 0 to 65535, got ${text}`);
  return Number(text);
}

/** @param {string} text */
function parseInstalledApp(text) {
  const [id, host, scheme] = text.split(':');
  if (!HOSTS.includes(host))
    throw new Error(`--installed must be ID:HOST[:SCHEME] with HOST one of ${HOSTS.join(', ')}, got ${text}`);
  return { id, host, scheme };
}

/** @param {Flags} appFlags The flags of the standalone mode, which are passed on to the device's apps. */
function readDeviceOptions(appFlags) {
  const { values } = parseArgs({
    options: {
      ...appFlags,
      'adb-port': { type: 'string', default: '' },
      'android-id': { type: 'string', default: randomBytes(8).toString('hex') },
      'boot-id': { type: 'string', default: randomUUID() },
      installed: { type: 'string', default: '' },
      'api-level': { type: 'string', default: '35' },
      samsung: { type: 'boolean', default: false },
      emulator: { type: 'boolean', default: false },
      avd: { type: 'string' },
      'host-8081': { type: 'string', default: '0' },
      'clock-offset': { type: 'string', default: '0' },
      unauthorized: { type: 'boolean', default: false },
    },
  });
  if (values.port || values.app)
    throw new Error('--port and --app cannot be combined with --adb-port; use --installed');
  if (Number.isNaN(Number(values['clock-offset'])))
    throw new Error(`--clock-offset must be a number of seconds, got ${values['clock-offset']}`);
  return {
    adbPort: parsePort('adb-port', values['adb-port']),
    name: values.name,
    androidId: values['android-id'],
    bootId: values['boot-id'],
    installed: values.installed.split(',').filter(Boolean).map(parseInstalledApp),
    emulator: values.emulator || values.avd !== undefined,
    apiLevel: Number(values['api-level']),
    isSamsung: values.samsung,
    avd: values.avd,
    host8081: parsePort('host-8081', values['host-8081']),
    clockOffsetMs: Number(values['clock-offset']) * 1000,
    unauthorized: values.unauthorized,
    control: values.control,
    appFlags: Object.entries(values).flatMap(([flag, value]) =>
      flag in appFlags && value === true ? [`--${flag}`] : [],
    ),
  };
}

/** @param {Flags} appFlags */
export async function startDevice(appFlags) {
  const device = new Device(readDeviceOptions(appFlags));
  await device.start();
  if (device.options.control) serveControl((command) => performOnDevice(device, command));
}
