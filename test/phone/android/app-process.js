import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { reportViolation, writeEvent } from '../device/report.js';
import { LOG_FD } from './system.js';

/** @import { ChildProcess } from "node:child_process" */
/** @import { Readable } from "node:stream" */
/** @import { Value } from "../messages.js" */
/** @import { Device } from "./device.js" */
/** @import { Package } from "./packages.js" */

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

/** A running app. Its React Native runs in a separate process, so that a force-stop is as abrupt as on Android. */
export class AppProcess {
  /** The Metro address that the app loads its bundle from, if any. @type {URL | undefined} */
  metro;
  /** The URLs that the app was opened with. @type {string[]} */
  urls = [];
  /** @type {string[]} */
  keys = [];
  /** The extras of the intent that started the app. @type {Record<string, string>} */
  extras = {};
  hasBooted = false;
  isKeyboardShown = false;
  #device;
  /** @type {ChildProcess | undefined} */
  #child;
  #lastCommandId = 0;
  /** @type {Map<number, (reply: {result?: unknown, error?: string}) => void>} */
  #commands = new Map();

  /** @param {Device} device @param {Package} app @param {number} pid */
  constructor(device, app, pid) {
    this.#device = device;
    this.app = app;
    this.uid = app.uid;
    this.pid = pid;
  }

  /** @param {URL} metro */
  load(metro) {
    this.kill();
    this.metro = metro;
    const { options, networkPort, log } = this.#device;
    const identityArgs = ['--app', this.app.id, '--name', options.name, '--android-id', options.androidId];
    const child = spawn(
      process.execPath,
      [MAIN, '--port', metro.port || '80', '--control', ...identityArgs, ...options.appFlags],
      {
        stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
        env: { ...process.env, PHONE_SYSTEM: JSON.stringify({ networkPort, metroHost: metro.hostname }) },
      },
    );
    this.#child = child;
    child.stdin?.on('error', () => {});
    /** @type {(fd: number, onLine: (line: Value) => void) => void} */
    const readLines = (fd, onLine) =>
      void createInterface({ input: /** @type {Readable} */ (child.stdio[fd]) }).on('line', (line) => {
        // A killed process can leave an incomplete line.
        if (this.#child === child) onLine(JSON.parse(line));
      });
    readLines(1, (line) => this.#handleOutput(line));
    readLines(LOG_FD, ([level, text]) => log.write(this, 'DIWE'[level] ?? 'I', 'ReactNativeJS', text));
    child.on('close', () => this.#child === child && this.#device.stop(this.app.id));
  }

  /** @param {Value} line */
  #handleOutput(line) {
    if (line.event === 'violation') return reportViolation(line.message);
    if (line.event === 'window') return this.#onWindowChange(line.change);
    if (line.event === 'booted') this.#onBooted();
    if (line.event) return writeEvent({ ...line, app: this.app.id });
    this.#commands.get(line.id)?.(line);
    this.#commands.delete(line.id);
  }

  /** A new JavaScript context starts in portrait with the keyboard hidden, so the current rotation is sent again. */
  #onBooted() {
    this.hasBooted = true;
    this.isKeyboardShown = false;
    if (this.#device.windows.isLandscape)
      this.sendCommand({ do: 'input', events: [{ landscape: true }] }).catch(() => {});
  }

  /** @param {string} change */
  #onWindowChange(change) {
    this.isKeyboardShown = change === 'keyboard-shown';
    if (change === 'left' && this.#device.foregroundApp === this) this.#device.foregroundApp = undefined;
  }

  /** @param {object} command */
  sendCommand(command) {
    if (!this.#child) throw new Error(`${this.app.id} has loaded no JavaScript`);
    const id = ++this.#lastCommandId;
    this.#child.stdin?.write(`${JSON.stringify({ ...command, id })}\n`);
    return new Promise((resolve, reject) =>
      this.#commands.set(id, ({ result, error }) => (error === undefined ? resolve(result) : reject(new Error(error)))),
    );
  }

  async kill() {
    const child = this.#child;
    this.#child = undefined;
    this.hasBooted = false;
    this.isKeyboardShown = false;
    for (const respond of this.#commands.values()) respond({ error: 'the app was stopped' });
    this.#commands.clear();
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }
}
