import { randomUUID } from 'node:crypto';
import { createServer } from 'node:net';
import { writeEvent } from '../device/report.js';
import { Transport } from './adbd.js';
import { AppProcess } from './app-process.js';
import { Windows } from './display/windows.js';
import { Files } from './files.js';
import { Log } from './logcat.js';
import { getDefaultMetro, parseMetroFromLink } from './metro-choice.js';
import { listen, serveNetwork } from './network.js';
import { LOCAL_NETWORK, Package } from './packages.js';
import { findService } from './services.js';
import { SystemSettings } from './settings.js';

/** @import { Socket } from "node:net" */
/** @import { DeviceOptions } from "./main.js" */

export const SYSTEM_SERVER = { uid: 1000, pid: 600 };
export const FIRST_APP_UID = 10000;

/** An Android device: its apps, their processes, its log, and its connection to an adb server. */
export class Device {
  files = new Files();
  settings = new SystemSettings();
  /** @type {Windows} */
  windows = new Windows(this);
  networkPort = 0;
  /** @type {Map<string, Package>} */
  packages = new Map();
  /** @type {Map<string, AppProcess>} */
  running = new Map();
  /** Undefined while the launcher is in the foreground. @type {AppProcess | undefined} */
  foregroundApp;
  /** The connection through which ports were last reversed. @type {Transport | undefined} */
  transport;
  /** @type {Set<Transport>} */
  #transports = new Set();
  /** While set, the adb server cannot reach the device. */
  isUnplugged = false;
  #lastUid = FIRST_APP_UID + 200;
  #lastPid = 4000;

  /** @param {DeviceOptions} options */
  constructor(options) {
    this.options = options;
    this.bootId = options.bootId;
    this.log = new Log(options.clockOffsetMs);
    this.properties = new Map([
      ['ro.product.model', options.name.split(' - ')[0]],
      ['ro.build.version.release', '15'],
      ['ro.build.version.sdk', String(options.apiLevel)],
      ['sys.boot_completed', '1'],
    ]);
    if (options.emulator) this.properties.set('ro.boot.qemu', '1');
    if (options.avd) this.properties.set('ro.boot.qemu.avd_name', options.avd);
    for (const app of options.installed) this.install(app);
  }

  async start() {
    this.networkPort = await serveNetwork(this);
    const port = await this.serveAdb(this.options.adbPort);
    // adb identifies a USB device by its serial number.
    if (!this.options.emulator) this.properties.set('ro.serialno', `127.0.0.1:${port}`);
    writeEvent({ event: 'listening', port });
  }

  /** Listens on port for the adb server. A new connection replaces the previous one. @param {number} port */
  serveAdb(port) {
    /** @type {Transport | undefined} */
    let currentTransport;
    const adbd = createServer({ noDelay: true }, (socket) => {
      if (this.isUnplugged) return void socket.destroy();
      currentTransport?.drop();
      currentTransport = this.#accept(socket);
    });
    return listen(adbd, port);
  }

  /** @returns {Map<string, string>} */
  get reversePorts() {
    return this.transport?.reversePorts ?? new Map();
  }

  /** @param {Socket} socket */
  #accept(socket) {
    const model = this.properties.get('ro.product.model');
    /** @type {Transport} */
    const transport = new Transport(socket, {
      banner: `device::ro.product.name=phone;ro.product.model=${model};ro.product.device=phone;features=shell_v2`,
      isAuthorized: !this.options.unauthorized,
      findService: (name) => {
        if (name.startsWith('reverse:forward:')) this.transport = transport;
        return findService(this, name);
      },
    });
    this.#transports.add(transport);
    return transport.on('close', () => {
      this.#transports.delete(transport);
      if (this.transport === transport) this.transport = undefined;
    });
  }

  dropAdb() {
    for (const transport of this.#transports) transport.drop();
    this.transport = undefined;
  }

  /**
   * Installs an app. A reinstall retains the uid and the data.
   * @param {import('./packages.js').PackageDescription} app
   */
  install(app) {
    const installedApp = new Package(app, this.packages.get(app.id)?.uid ?? ++this.#lastUid, this.options.apiLevel);
    this.packages.set(app.id, installedApp);
    this.files.createDirectory(installedApp.home);
  }

  /**
   * Moves an app to the foreground. A running app stays on its Metro unless the request specifies another.
   * @param {Package} app
   * @param {{url?: string, extras?: Record<string, string>, metro?: URL}} request
   */
  open(app, { url, extras = {}, metro = parseMetroFromLink(app, url) }) {
    let process = this.running.get(app.id);
    const selectedMetro = metro ?? (process ? undefined : getDefaultMetro(this, app));
    if (!process) {
      process = new AppProcess(this, app, ++this.#lastPid);
      process.extras = extras;
      this.running.set(app.id, process);
      const text = `Start proc ${process.pid}:${app.id}/u0a${app.uid - FIRST_APP_UID} for next-top-activity {${app.activity}}`;
      this.log.write(SYSTEM_SERVER, 'I', 'ActivityManager', text, 'system');
      this.log.write(process, 'D', 'SoLoader', 'init start');
    }
    this.foregroundApp = process;
    if (url) process.urls.push(url);
    const isDeepLink = url && (!metro || url.includes(`//${process.metro?.host}/--/`));
    if (isDeepLink && process.hasBooted) {
      // The app's JavaScript does not handle Expo Go links, so Metro's address is removed from the link.
      process.sendCommand({ do: 'input', events: [{ url: url.replace(/\/\/[^/]*\/--\//, '//') }] }).catch(() => {});
    } else if (selectedMetro) {
      app.lastMetro = selectedMetro;
      this.#loadBundle(process, selectedMetro);
    }
  }

  /**
   * A debug build prompts for local network access first, and loads the bundle whether or not it is granted.
   * @param {AppProcess} process @param {URL} metro
   */
  #loadBundle(process, metro) {
    const { id, runtimePermissions, granted } = process.app;
    if (!runtimePermissions.includes(LOCAL_NETWORK) || granted.has(LOCAL_NETWORK)) return process.load(metro);
    const onAnswered = () => this.running.get(id) === process && process.load(metro);
    this.windows.permissionPrompt = { app: id, permission: LOCAL_NETWORK, onAnswered };
  }

  /** @param {string} id */
  async stop(id) {
    const process = this.running.get(id);
    this.running.delete(id);
    if (this.foregroundApp === process) this.foregroundApp = undefined;
    await process?.kill();
  }

  /** @param {boolean} isBootIncomplete */
  async reboot(isBootIncomplete) {
    this.dropAdb();
    this.bootId = randomUUID();
    this.log.entries = [];
    this.settings.testProviders.clear();
    this.properties.set('sys.boot_completed', isBootIncomplete ? '' : '1');
    await Promise.all([...this.running.keys()].map((id) => this.stop(id)));
  }
}
