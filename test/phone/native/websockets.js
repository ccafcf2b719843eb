// The native module of the app's WebSocket, which Fast Refresh and console forwarding to Metro also use.
import { WebSocket } from 'ws';
import { deviceAgent } from '../android/system.js';
import { resolveLoopbackUrl } from '../loopback.js';
import { emitDeviceEvent } from './tasks.js';

/** @type {Map<number, WebSocket>} */
const sockets = new Map();

/**
 * @param {string} address
 * @param {string[] | null} protocols
 * @param {{headers?: Record<string, string>} | null} options
 * @param {number} id
 */
function connect(address, protocols, options, id) {
  /** @param {Error} error */
  const reportFailure = ({ message }) => {
    sockets.delete(id);
    emitDeviceEvent('websocketFailed', { id, message });
  };
  try {
    const url = resolveLoopbackUrl(address.replace(/^http/, 'ws'));
    const socket = new WebSocket(url, protocols ?? [], {
      origin: url.origin.replace(/^ws/, 'http'),
      headers: options?.headers,
      perMessageDeflate: false,
      agent: deviceAgent,
    })
      .on('open', () => emitDeviceEvent('websocketOpen', { id, protocol: socket.protocol }))
      .on('message', (data, isBinary) => {
        const type = isBinary ? 'binary' : 'text';
        emitDeviceEvent('websocketMessage', { id, type, data: data.toString(isBinary ? 'base64' : 'utf8') });
      })
      .on('error', reportFailure)
      .on('close', (code, reason) => {
        if (sockets.delete(id)) emitDeviceEvent('websocketClosed', { id, code, reason: reason.toString() });
      });
    sockets.set(id, socket);
  } catch (error) {
    setImmediate(reportFailure, /** @type {Error} */ (error));
  }
}

export const WebSocketModule = {
  connect,
  /** @type {(text: string, id: number) => void} */
  send: (text, id) => sockets.get(id)?.send(text),
  /** @type {(base64: string, id: number) => void} */
  sendBinary: (base64, id) => sockets.get(id)?.send(Buffer.from(base64, 'base64')),
  /** @type {(id: number) => void} */
  ping: (id) => sockets.get(id)?.ping(),
  /** @type {(code: number, reason: string, id: number) => void} */
  close: (code, reason, id) => sockets.get(id)?.close(code, reason),
};
