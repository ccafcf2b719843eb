// The control commands of the device. Any other command is forwarded to an app's JavaScript.
import { FIRST_APP_UID, SYSTEM_SERVER } from './device.js';
import { EMULATOR_HOST, readPreferences } from './metro-choice.js';
import { LAN_HOST, resolveRoute } from './network.js';

/** @import { Device } from "./device.js" */

/**
 * @typedef {object} DeviceCommand
 * @property {string} do
 * @property {string} [app]
 * @property {number} [port]
 * @property {string} [text]
 * @property {string} [tag]
 * @property {string} [level]
 * @property {boolean} [native]
 * @property {boolean} [hold]
 * @property {string} [permission]
 * @property {number} [ms]
 */

const OTHER_APP = { uid: FIRST_APP_UID + 77, pid: 3000 };

/** @type {(device: Device, id: string | undefined) => import("./app-process.js").AppProcess} */
function getRunningApp(device, id) {
  const process = id ? device.running.get(id) : device.foregroundApp;
  if (!process) throw new Error(id ? `${id} is not running` : 'no app is in the foreground');
  return process;
}

/**
 * Returns the identity for a log entry: the app with this id, OTHER_APP if it is not installed, or the foreground app
 * if id is omitted.
 */
function getLogWriter(/** @type {Device} */ device, /** @type {string | undefined} */ id) {
  if (id && !device.packages.has(id)) return { id, ...OTHER_APP };
  const { app, uid, pid } = getRunningApp(device, id);
  return { id: app.id, uid, pid };
}

/** @type {(device: Device, command: DeviceCommand) => Promise<void>} */
function simulateCrash(device, { app, native, text = 'simulated crash' }) {
  const { id, ...writer } = getLogWriter(device, app);
  if (native) {
    device.log.write(writer, 'F', 'libc', `Fatal signal 6 (SIGABRT), code -1 (SI_QUEUE) in tid ${writer.pid}`, 'crash');
    // A separate process writes the crash report, one log entry per line.
    const lines = [
      '*** *** *** ***',
      `pid: ${writer.pid}, name: main  >>> ${id} <<<`,
      `Abort message: '${text}'`,
      'backtrace:',
    ];
    for (const line of lines) device.log.write({ ...writer, pid: writer.pid + 5000 }, 'F', 'DEBUG', line, 'crash');
  } else {
    const header = `FATAL EXCEPTION: main\nProcess: ${id}, PID: ${writer.pid}`;
    const trace = `java.lang.RuntimeException: ${text}\n\tat ${id}.MainActivity.onCreate(MainActivity.kt:12)`;
    device.log.write(writer, 'E', 'AndroidRuntime', `${header}\n${trace}`, 'crash');
  }
  return device.stop(id);
}

/** @type {(device: Device, command: DeviceCommand) => void} */
function simulateAnr(device, { app }) {
  const { id, pid } = getLogWriter(device, app);
  const text = `ANR in ${id} (${id}/.MainActivity)\nPID: ${pid}\nReason: Input dispatching timed out`;
  device.log.write(SYSTEM_SERVER, 'E', 'ActivityManager', text, 'system');
}

/** @type {(device: Device, command: DeviceCommand) => void} */
function openApp(device, { app, port }) {
  const installedApp = app ? device.packages.get(app) : [...device.packages.values()][0];
  if (!installedApp) throw new Error(`app ${app} is not installed`);
  const host = device.options.emulator ? EMULATOR_HOST : LAN_HOST;
  device.open(installedApp, { metro: port ? new URL(`http://${host}:${port}`) : undefined });
}

/** @param {Device} device */
function getState(device) {
  const apps = [...device.packages.values()].map((app) => {
    const { pid = 0, metro, urls = [], keys = [], extras = {} } = device.running.get(app.id) ?? {};
    const metroPort = (metro && resolveRoute(device, metro)?.port) ?? 0;
    const persistentState = { prefs: readPreferences(device, app), granted: [...app.granted] };
    return [app.id, { pid, metro: metro?.host ?? '', metroPort, urls, keys, extras, ...persistentState }];
  });
  return {
    bootId: device.bootId,
    front: device.foregroundApp?.app.id ?? '',
    apps: Object.fromEntries(apps),
    reverses: Object.fromEntries(device.reversePorts),
    files: device.files.paths,
  };
}

/** @type {(device: Device, command: DeviceCommand) => unknown} */
export function performOnDevice(device, command) {
  switch (command.do) {
    case 'state':
      return getState(device);
    case 'open':
      return openApp(device, command);
    case 'crash':
      return simulateCrash(device, command);
    case 'anr':
      return simulateAnr(device, command);
    case 'log':
      return device.log.write(
        getLogWriter(device, command.app),
        command.level ?? 'I',
        command.tag ?? 'Native',
        command.text ?? '',
      );
    case 'ask-permission': {
      const { app, permission = 'android.permission.CAMERA' } = command;
      device.windows.permissionPrompt = { app: getRunningApp(device, app).app.id, permission };
      return;
    }
    case 'drop-input':
      device.windows.isDroppingInput = command.hold ?? false;
      return;
    case 'restless':
      device.windows.isNeverIdle = command.hold ?? false;
      return;
    case 'limit-recording':
      device.windows.recordingLimitMs = command.ms ?? 0;
      return;
    case 'reboot':
      return device.reboot(command.hold ?? false);
    case 'wifi':
      return device.serveAdb(0);
    case 'drop-adb':
      device.isUnplugged = command.hold ?? false;
      return device.dropAdb();
    case 'resume':
      device.isUnplugged = false;
      return void device.properties.set('sys.boot_completed', '1');
    default:
      return getRunningApp(device, command.app).sendCommand(command);
  }
}
