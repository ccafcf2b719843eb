import { EventEmitter, once } from 'node:events';
import { WebSocket } from 'ws';
import { deviceAgent } from '../android/system.js';
import { METRO_HOST } from '../loopback.js';

const REDIAL_MS = 500;
const CONGESTED_BYTES = 4 << 20;

/** A WebSocket to Metro that reconnects whenever it closes. Emits `open`, `message` (parsed JSON) and `close`. */
export class ReconnectingSocket extends EventEmitter {
  /** @type {WebSocket | undefined} */
  #socket;

  /**
   * @param {number} port
   * @param {string} path
   * @param {Record<string, string>} query
   */
  dial(port, path, query) {
    const url = `ws://${METRO_HOST}:${port}${path}?${new URLSearchParams(query).toString().replaceAll('+', '%20')}`;
    this.#socket = new WebSocket(url, { perMessageDeflate: false, agent: deviceAgent })
      .on('open', () => this.emit('open'))
      .on('message', (data) => this.emit('message', JSON.parse(data.toString())))
      // Every error is followed by a close.
      .on('error', () => {})
      .on('close', () => {
        this.emit('close');
        setTimeout(() => this.dial(port, path, query), REDIAL_MS);
      });
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  get isCongested() {
    return this.isOpen && (this.#socket?.bufferedAmount ?? 0) > CONGESTED_BYTES;
  }

  async waitUntilOpen() {
    if (!this.isOpen) await once(this, 'open');
  }

  /** @param {object} message */
  send(message) {
    if (this.isOpen) this.#socket?.send(JSON.stringify(message));
  }

  drop() {
    this.#socket?.terminate();
  }
}
