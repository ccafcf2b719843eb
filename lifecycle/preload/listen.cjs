// Controls how Metro listens on its port: on loopback only, and after a suspension on the socket that the supervisor
// has held. lifecycle/portholder/handover.go is the other side of that handover.

const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { readJSON } = require('./environment.cjs');

/**
 * @typedef {object} Offer
 * @property {number} port The held port.
 * @property {string} [socketPath] The Unix socket that sends the listening socket.
 * @property {number} [controlPort] On Windows, the loopback port that closes the listening socket.
 */

const LOOPBACK = '127.0.0.1';
// These paths must match listener.go.
const OFFER_FILE = path.join(__dirname, 'handover.json');
const STATE_FILE = path.join(__dirname, 'listener.json');
// Keep-alive probes close the socket of a device that has left the network.
const KEEP_ALIVE_DELAY_MS = 60_000;

/**
 * Returns the arguments of a listen call with another port and host.
 * @param {any[]} args
 * @param {number} port
 */
function replaceWithLoopback([portOrOptions, ...otherArgs], port) {
  if (typeof portOrOptions === 'object') return [{ ...portOrOptions, port, host: LOOPBACK }, ...otherArgs];
  return [port, LOOPBACK, ...otherArgs.filter((arg) => typeof arg === 'number' || typeof arg === 'function')];
}

/**
 * Returns a pipe that can receive a socket, or undefined. Node's public API has such a pipe only for a child process.
 * @returns {{ pendingHandle?: object } | undefined}
 */
function createIpcPipe() {
  try {
    const { Pipe, constants } = Reflect.get(process, 'binding')('pipe_wrap');
    return new Pipe(constants.IPC);
  } catch {
    return undefined;
  }
}

/**
 * Calls onReleased once the supervisor no longer accepts connections on the held port. Without a handle, the port is free.
 * @param {Offer} offer
 * @param {(handle: object | undefined) => void} onReleased
 */
function requestHandover({ socketPath, controlPort = 0 }, onReleased) {
  const pipe = socketPath ? createIpcPipe() : undefined;
  const control = new net.Socket(/** @type {net.SocketConstructorOpts} */ ({ handle: pipe, manualStart: true }));
  /** @type {object | undefined} */
  let handle;
  control.once('data', () => {
    handle = pipe?.pendingHandle;
    control.end();
  });
  control.on('error', () => {}); // the supervisor has exited, which has freed the port
  control.on('close', () => onReleased(handle));
  control.connect(socketPath ? { path: socketPath } : { port: controlPort, host: LOOPBACK });
}

/**
 * Stores the number of Fast Refresh clients in STATE_FILE. Metro's inspector does not list a page in a user's own
 * browser.
 * @param {net.Server} server
 */
function reportClients(server) {
  let refreshClientCount = 0;
  /** @param {number} change */
  const writeState = (change) => {
    refreshClientCount += change;
    try {
      fs.writeFileSync(`${STATE_FILE}.tmp`, JSON.stringify({ pid: process.pid, refreshClientCount }));
      fs.renameSync(`${STATE_FILE}.tmp`, STATE_FILE);
    } catch (error) {
      console.error(`rnws cannot record Metro's clients: ${error}`);
    }
  };
  writeState(0);
  // An upgrade listener would make a server without WebSocket support accept upgrades.
  server.emit = new Proxy(server.emit, {
    apply(emit, emitter, args) {
      const [event, request, socket] = args;
      if (event === 'upgrade' && /^\/hot\b/.test(request.url)) {
        socket.setKeepAlive(true, KEEP_ALIVE_DELAY_MS).once('close', () => writeState(-1));
        writeState(1);
      }
      return Reflect.apply(emit, emitter, args);
    },
  });
}

/** @param {import('./index.cjs').Settings} settings */
function setUpProcess({ port, lan }) {
  net.Server.prototype.listen = new Proxy(net.Server.prototype.listen, {
    apply(listen, server, args) {
      if (Number(typeof args[0] === 'object' ? args[0]?.port : args[0]) !== port) {
        return Reflect.apply(listen, server, args);
      }
      /** @type {Offer | undefined} */
      const offer = readJSON(OFFER_FILE);
      const isHeld = offer?.port === port;
      // Both CLIs and Metro test whether the port is free with a plain TCP server, which must succeed for a held port.
      const isProbe = server.constructor === net.Server;
      if (isProbe && isHeld) return Reflect.apply(listen, server, replaceWithLoopback(args, 0));
      if (!isProbe) server.once('listening', () => reportClients(server));

      // Expo 54 listens on all interfaces even with --localhost.
      const bindArgs = lan ? args : replaceWithLoopback(args, port);
      if (!isHeld) return Reflect.apply(listen, server, bindArgs);
      requestHandover(offer, (handle) => {
        Reflect.apply(listen, server, handle ? [handle, ...args.filter((arg) => typeof arg === 'function')] : bindArgs);
      });
      return server;
    },
  });
}

module.exports = { setUpProcess };
