import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { Session } from '../cdp/session.js';
import { ReconnectingSocket } from './reconnecting-socket.js';

/** @import { Phone } from "./phone.js" */

const PAGE_ID = '1';
const FIRST_MINOR_WITH_MANY_DEBUGGERS = 85;

/** The phone as a device of Metro's inspector proxy: one page, and a session for each debugger. */
export class Inspector {
  /** Every CDP method received so far. @type {string[]} */
  methods = [];
  #phone;
  #socket = new ReconnectingSocket();
  #shouldConnect;
  #canDial = false;
  #hasDialed = false;
  #lastSessionId = 0;
  /** Sessions by the proxy's session id, which single-debugger proxies omit. @type {Map<string | undefined, Session>} */
  #sessions = new Map();

  /** @param {Phone} phone */
  constructor(phone) {
    this.#phone = phone;
    this.#shouldConnect = !phone.options.holdInspector;
    this.#socket.on('message', ({ event, payload }) => this.#handleEvent(event, payload));
    this.#socket.on('close', () => {
      for (const sessionId of this.#sessions.keys()) this.#endSession(sessionId);
    });
  }

  get sessions() {
    return [...this.#sessions.values()];
  }

  get isCongested() {
    return this.#socket.isCongested;
  }

  /** Enables connecting to the proxy, which requires the app id. */
  onAppIdentified() {
    this.#canDial = true;
    this.#dialIfReady();
  }

  /** Connects before the bundle is requested, unless --hold-inspector is set. */
  async connectEarly() {
    this.onAppIdentified();
    if (this.#shouldConnect) await this.#socket.waitUntilOpen();
  }

  join() {
    this.#shouldConnect = true;
    this.#dialIfReady();
    return this.#socket.waitUntilOpen();
  }

  async redial() {
    if (!this.#socket.isOpen) throw new Error('the phone is not connected to the inspector');
    this.#socket.drop();
    await once(this.#socket, 'open');
  }

  #dialIfReady() {
    if (!this.#shouldConnect || !this.#canDial || this.#hasDialed) return;
    this.#hasDialed = true;
    const { appId, options } = this.#phone;
    const device = createHash('sha256').update(`android-${appId}-${options.androidId}-fusebox`).digest('hex');
    this.#socket.dial(options.port, '/inspector/device', {
      name: options.name,
      app: appId,
      device,
      profiling: 'false',
    });
  }

  /**
   * @param {string} event
   * @param {{sessionId?: string, wrappedEvent: string}} payload
   */
  #handleEvent(event, payload) {
    if (event === 'getPages') this.#socket.send({ event, payload: [this.#describePage()] });
    else if (event === 'connect') this.#startSession(payload.sessionId);
    else if (event === 'disconnect') this.#endSession(payload.sessionId);
    else if (event === 'wrappedEvent') this.#sessions.get(payload.sessionId)?.receive(payload.wrappedEvent);
  }

  #describePage() {
    const { appId, options, reactNative } = this.#phone;
    const supportsOneDebugger = reactNative?.major === 0 && reactNative.minor < FIRST_MINOR_WITH_MANY_DEBUGGERS;
    return {
      id: PAGE_ID,
      title: `${appId} (${options.name})`,
      description: 'React Native Bridgeless [C++ connection]',
      app: appId,
      capabilities: {
        nativePageReloads: true,
        nativeSourceCodeFetching: false,
        ...(supportsOneDebugger
          ? { prefersFuseboxFrontend: true }
          : { supportsMultipleDebuggers: !options.singleDebugger }),
      },
    };
  }

  /** @param {string | undefined} sessionId */
  #startSession(sessionId) {
    this.#endSession(sessionId);
    const session = new Session(++this.#lastSessionId, this.#phone, (wrappedEvent) =>
      this.#socket.send({ event: 'wrappedEvent', payload: { pageId: PAGE_ID, sessionId, wrappedEvent } }),
    );
    this.#sessions.set(sessionId, session);
  }

  /** @param {string | undefined} sessionId */
  #endSession(sessionId) {
    this.#sessions.get(sessionId)?.end();
    this.#sessions.delete(sessionId);
  }
}
