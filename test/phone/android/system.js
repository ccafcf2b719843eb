// The network and log that an app's process inherits from the Android device. A phone started with --port has no
// device.
import { writeSync } from 'node:fs';
import { Agent } from 'node:http';
import { connect } from 'node:net';

export const LOG_FD = 3;

/** @type {{networkPort: number, metroHost: string} | undefined} */
export const system = JSON.parse(process.env.PHONE_SYSTEM ?? 'null') ?? undefined;

/** Makes connections through the device's network. */
export const deviceAgent =
  system &&
  Object.assign(new Agent(), {
    /** @param {{host?: string | null, port?: number | string | null}} address */
    createConnection({ host, port }) {
      const socket = connect({ port: system.networkPort, host: '127.0.0.1', noDelay: true });
      socket.write(`${host}:${port}\n`);
      return socket;
    },
  });

/**
 * @param {string} text
 * @param {number} level 0 to 3, from debug to error.
 */
export function writeLog(text, level) {
  if (system || process.env.PHONE_LOG) writeSync(LOG_FD, `${JSON.stringify([level, text])}\n`);
}
