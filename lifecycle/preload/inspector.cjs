// Lets rnws open its debugger session before a starting app runs its bundle. Opening a session interrupts running
// JavaScript, which can crash Hermes V1, and the inspector proxy by itself lists a device only after a second.

const net = require('node:net');
const { wrapDefaultExport } = require('./modules.cjs');

/** @typedef {import('node:http').ServerResponse} Response */
/** @typedef {import('node:events').EventEmitter & {send(text: string, callback: () => void): void}} DeviceSocket */

// These must match lifecycle/metro/devices.go.
const WATCH_PATH = '/rnws/devices';
const NO_DEVICES_LINE = 'none\n';

const POLL_INTERVAL_MS = 50;
const CONNECT_TIMEOUT_MS = 1000;

/** The open responses to WATCH_PATH. @type {Set<Response>} */
const watchers = new Set();
/** The devices that have just connected and have no debugger yet. @type {Map<object, {done: Promise<void>, finish: () => void}>} */
const newDevices = new Map();
let deviceSocketCount = 0;

function notifyWatchers() {
  for (const watcher of watchers) watcher.write(deviceSocketCount === 0 ? NO_DEVICES_LINE : '\n');
}

/** @param {Response} response */
function addWatcher(response) {
  response.writeHead(200, { 'cache-control': 'no-transform' });
  watchers.add(response);
  response.on('close', () => watchers.delete(response));
  notifyWatchers();
}

/** @param {net.Socket} socket */
function trackDeviceSocket(socket) {
  deviceSocketCount++;
  notifyWatchers();
  socket.once('close', () => {
    deviceSocketCount--;
    notifyWatchers();
  });
}

/**
 * Serves WATCH_PATH and counts the inspector's device sockets in the HTTP server on the port, whichever bundler owns it.
 * Without a device, the supervisor need not poll the target list.
 * @param {import('./index.cjs').Settings} settings
 */
function setUpProcess({ port }) {
  net.Server.prototype.emit = new Proxy(net.Server.prototype.emit, {
    apply(emit, server, args) {
      const [event, request, responseOrSocket] = args;
      if ((event === 'request' || event === 'upgrade') && request?.socket?.localPort === port) {
        if (event === 'request' && request.url === WATCH_PATH) {
          addWatcher(responseOrSocket);
          return true;
        }
        if (event === 'upgrade' && request.url.includes('/inspector/device')) trackDeviceSocket(responseOrSocket);
      }
      return Reflect.apply(emit, server, args);
    },
  });
}

/**
 * Polls a new device for its pages and notifies the watchers of each response, until a debugger connects to it.
 * @param {object} device
 * @param {DeviceSocket} socket
 */
function trackDevice(device, socket) {
  newDevices.get(device)?.finish();
  if (watchers.size === 0) return;
  const requestPages = () => socket.send('{"event":"getPages"}', () => {});
  let finish = () => {};
  /** @type {Promise<void>} */
  const done = new Promise((resolve) => {
    const pollTimer = setInterval(requestPages, POLL_INTERVAL_MS);
    const timeoutTimer = setTimeout(() => finish(), CONNECT_TIMEOUT_MS);
    finish = () => {
      clearInterval(pollTimer);
      clearTimeout(timeoutTimer);
      socket.off('message', notifyWatchers);
      newDevices.delete(device);
      resolve();
    };
  });
  newDevices.set(device, { done, finish });
  socket.on('message', notifyWatchers);
  requestPages();
}

/** @param {NodeJS.Module} loadedModule The inspector proxy's Device class. */
function adaptDevice(loadedModule) {
  const { prototype } = loadedModule.exports.default;
  const { dangerouslyRecreateDevice, handleDebuggerConnection } = prototype;
  prototype.dangerouslyRecreateDevice = function (/** @type {{socket: DeviceSocket}} */ options) {
    trackDevice(this, options.socket); // must precede the call, which reconnects the device's debuggers
    return dangerouslyRecreateDevice.call(this, options);
  };
  prototype.handleDebuggerConnection = function (/** @type {unknown[]} */ ...args) {
    const result = handleDebuggerConnection.apply(this, args);
    newDevices.get(this)?.finish();
    return result;
  };
  wrapDefaultExport(loadedModule, {
    construct(Device, args, target) {
      const device = Reflect.construct(Device, args, target);
      if (args[0]?.socket) trackDevice(device, args[0].socket);
      return device;
    },
  });
}

/**
 * Delays bundle requests until each new device has a debugger or has timed out.
 * @param {import('./requests.cjs').RequestContext} context
 */
async function handleInspectorRequest({ request }) {
  if (newDevices.size > 0 && /\.bundle\b/.test(request.url ?? '')) {
    await Promise.all([...newDevices.values()].map((device) => device.done));
  }
  return false;
}

/**
 * @param {NodeJS.Module} loadedModule
 * @param {string} file
 */
function adaptModule(loadedModule, file) {
  if (file.endsWith('/dev-middleware/dist/inspector-proxy/Device.js')) adaptDevice(loadedModule);
}

module.exports = { setUpProcess, adaptModule, handleInspectorRequest };
