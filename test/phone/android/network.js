// The device's network. An app connects to this server and sends the destination address as the first line.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { LOOPBACK } from '../loopback.js';
import { COMPILED_PORT, EMULATOR_HOST } from './metro-choice.js';

/** @import { AddressInfo, Server, Socket } from "node:net" */
/** @import { Device } from "./device.js" */

/** The host machine's address on the device's Wi-Fi. It is reserved for documentation, and is never dialed. */
export const LAN_HOST = '192.0.2.1';

/** @type {(server: Server, port: number) => Promise<number>} */
export async function listen(server, port) {
  await once(server.listen(port, LOOPBACK), 'listening');
  return /** @type {AddressInfo} */ (server.address()).port;
}

/**
 * Resolves an address to a port of the host machine, and reports whether the route is an adb reverse.
 * @type {(device: Device, address: URL) => {port: number, isReversed: boolean} | undefined}
 */
export function resolveRoute({ reversePorts, options, settings }, address) {
  const { hostname } = address;
  const port = Number(address.port || 80);
  if (hostname === 'localhost' || hostname === LOOPBACK) {
    const [, hostPort] = /^tcp:(\d+)$/.exec(reversePorts.get(`tcp:${port}`) ?? '') ?? [];
    return hostPort ? { port: Number(hostPort), isReversed: true } : undefined;
  }
  if (settings.isAirplaneModeOn) return undefined;
  if (hostname !== LAN_HOST && !(hostname === EMULATOR_HOST && options.emulator)) return undefined;
  const hostPort = port === COMPILED_PORT ? options.host8081 : port;
  return hostPort ? { port: hostPort, isReversed: false } : undefined;
}

/** @type {(device: Device, socket: Socket, firstChunk: Buffer) => void} */
function forwardConnection(device, socket, firstChunk) {
  const lineEnd = firstChunk.indexOf('\n');
  const address = `http://${firstChunk.subarray(0, lineEnd)}`;
  // Other programs on the host can connect to this port and send any first line.
  const destination = URL.canParse(address) ? resolveRoute(device, new URL(address)) : undefined;
  const upstream = destination?.isReversed
    ? device.transport?.open(`tcp:${destination.port}`)
    : destination && connect(destination.port, LOOPBACK).setNoDelay();
  if (!upstream) return void socket.resetAndDestroy();
  upstream.write(firstChunk.subarray(lineEnd + 1));
  upstream.on('error', () => {}).on('close', () => socket.destroySoon());
  socket.on('close', () => upstream.end());
  socket.pipe(upstream).pipe(socket);
}

/**
 * @param {Device} device
 * @returns {Promise<number>} The port for the device's apps.
 */
export function serveNetwork(device) {
  const server = createServer({ noDelay: true }, (socket) =>
    socket
      .on('error', () => {})
      .once('data', (firstChunk) => forwardConnection(device, socket, Buffer.from(firstChunk))),
  );
  return listen(server, 0);
}
