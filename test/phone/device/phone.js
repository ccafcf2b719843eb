import { setTimeout as sleep } from 'node:timers/promises';
import { downloadBundle, findApp } from './bundle.js';
import { Inspector } from './inspector.js';
import { JsThread } from './js-thread.js';
import { ReconnectingSocket } from './reconnecting-socket.js';
import { reportViolation, writeEvent } from './report.js';

/** @import { Options } from "../main.js" */
/** @import { AppEvent, Bundle, Command, Version } from "../messages.js" */

const DEFAULT_APP_ID = 'com.example.app';
const RETRY_MS = 500;

/** The native side of the app. It loads and reloads the JavaScript, and persists across reloads. */
export class Phone {
  /** Undefined from the start of a reload until the new bundle is downloaded. @type {JsThread | undefined} */
  thread;
  /** @type {Version | undefined} */
  reactNative;
  /** Zero for a bare app. */
  expoSdk = 0;
  #lastContextId = 0;
  /** Resolves with the reason if the latest load failed. @type {Promise<Error | undefined>} */
  #loading;
  /** Resolves once the latest load has a thread, or has failed. @type {Promise<unknown>} */
  #started = Promise.resolve();

  /** @param {Options} options */
  constructor(options) {
    this.options = options;
    this.appId = options.app ?? DEFAULT_APP_ID;
    this.inspector = new Inspector(this);
    this.#loading = this.#load();
    new ReconnectingSocket()
      .on('message', (message) => message.method === 'reload' && this.requestReload())
      .dial(options.port, '/message', { device: options.name, clientid: 'BridgelessDevSupportManager' });
  }

  requestReload() {
    this.#loading = this.#load();
  }

  async reload() {
    this.requestReload();
    await this.#waitForBootedThread();
  }

  /** @param {Command} command */
  async sendCommand(command) {
    return (await this.#waitForBootedThread()).sendCommand(command);
  }

  /** @returns {Promise<JsThread>} */
  async #waitForBootedThread() {
    const loading = this.#loading;
    const loadError = await loading;
    if (loading !== this.#loading) return this.#waitForBootedThread();
    if (!this.thread) throw loadError;
    return this.thread;
  }

  async #load() {
    // Loads are serialized, but do not wait for the previous boot, so that a reload recovers an app that never
    // finishes booting.
    const threadStarted = this.#started.then(() => this.#replaceThread());
    this.#started = threadStarted.catch(() => {});
    try {
      if (await (await threadStarted).booted) writeEvent({ event: 'booted' });
    } catch (error) {
      const loadError = /** @type {Error} */ (error);
      writeEvent({ event: 'bundle-error', message: loadError.message });
      return loadError;
    }
  }

  async #replaceThread() {
    const previousThread = this.thread;
    this.thread = undefined;
    if (previousThread) {
      await previousThread.stop();
      for (const session of this.inspector.sessions) session.onContextDestroyed(previousThread.contextId);
    }

    const bundle = await this.#fetchBundle().finally(() => this.inspector.onAppIdentified());
    const { sessions } = this.inspector;
    this.thread = new JsThread(
      {
        bundle,
        contextId: ++this.#lastContextId,
        bindings: sessions.flatMap((session) => [...session.bindings]),
        listeners: sessions.filter((session) => session.runtimeEnabled).map((session) => session.id),
        debuggers: sessions.map((session) => ({ session: session.id, requests: session.debugger.requests })),
        isLegacy: this.options.legacyHermes,
        hasInterruptFault: this.options.interruptFault,
      },
      { onEvent: (event) => this.#onAppEvent(event), isCongested: () => this.inspector.isCongested },
    );
    for (const session of sessions) session.onContextCreated();
    return this.thread;
  }

  /** Waits for a Metro that is not listening yet. @returns {Promise<Bundle>} */
  async #fetchBundle() {
    for (;;) {
      try {
        const app = await findApp(this.options.port);
        this.appId = this.options.app ?? app.expoConfig?.android?.package ?? DEFAULT_APP_ID;
        this.expoSdk = Number.parseInt(app.expoConfig?.sdkVersion ?? '0', 10);
        if (this.options.interruptFault) await this.inspector.connectEarly();
        const bundle = await downloadBundle(app);
        this.reactNative = bundle.reactNative;
        return bundle;
      } catch (error) {
        const { code } = /** @type {NodeJS.ErrnoException} */ (error);
        if (code !== 'ECONNREFUSED' && code !== 'ECONNRESET') throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  /** @param {AppEvent} event */
  #onAppEvent(event) {
    switch (event.type) {
      case 'cdp':
        return this.inspector.sessions.find((session) => session.id === event.session)?.sendText(event.text);
      case 'binding-called':
        for (const session of this.inspector.sessions) session.onBindingCalled(event.name, event.text);
        return;
      case 'violation':
        return reportViolation(event.message);
      case 'window':
        return writeEvent({ event: 'window', change: event.change });
      case 'reload':
        return this.requestReload();
    }
  }
}
