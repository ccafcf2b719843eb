// Starts a phone process against a mock Metro, which implements the inspector proxy's side of the device protocol.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { WebSocketServer } from 'ws';
import { createMockBundle } from './mock-bundle.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const RESPONSE_TIMEOUT_MS = 30_000;

/** Stores received items in order, and lets a test wait for one. */
class MessageQueue extends EventEmitter {
  items = [];

  add(item) {
    this.items.push(item);
    this.emit('item');
  }

  /** Waits for the nth item that matches. */
  async find(predicate, nth = 1) {
    const signal = AbortSignal.timeout(RESPONSE_TIMEOUT_MS);
    while (this.items.filter(predicate).length < nth) {
      await once(this, 'item', { signal }).catch(() => {
        throw new Error(
          `timed out waiting for item ${nth} that matches ${predicate}; last item: ${inspect(this.items.at(-1))}`,
        );
      });
    }
    return this.items.filter(predicate)[nth - 1];
  }
}

class Debugger extends MessageQueue {
  #lastId = 0;

  constructor(device, sessionId) {
    super();
    this.sendEvent = (event, payload) => device.send(JSON.stringify({ event, payload: { sessionId, ...payload } }));
    device.on('message', (data) => {
      const { event, payload } = JSON.parse(data);
      if (event === 'wrappedEvent' && payload.sessionId === sessionId) this.add(JSON.parse(payload.wrappedEvent));
    });
    this.sendEvent('connect');
  }

  sendRaw(message) {
    this.sendEvent('wrappedEvent', { wrappedEvent: JSON.stringify(message) });
  }

  /** Sends a request without waiting for its reply. */
  send(method, params) {
    this.sendRaw({ id: ++this.#lastId, method, params });
    return this.#lastId;
  }

  call(method, params) {
    const id = this.send(method, params);
    return this.find((message) => message.id === id);
  }

  async evaluate(expression, options = { returnByValue: true }) {
    return (await this.call('Runtime.evaluate', { expression, ...options })).result;
  }

  getEvents(method) {
    return this.items.filter((message) => message.method === method).map((message) => message.params);
  }

  /** The app's console messages, without React Native's notice to debuggers. */
  get consoleMessages() {
    return this.getEvents('Runtime.consoleAPICalled').filter((params) => !params.context);
  }
}

async function startMetro(t, app) {
  const sockets = new MessageQueue();
  const server = createServer((request, response) => {
    if (request.url === '/') return response.end(app.manifest ? JSON.stringify(app.manifest) : '<html>');
    if (!request.url.startsWith(app.entry ?? '/index.bundle')) return response.writeHead(404).end('{}');
    if (app.buildError) return response.writeHead(500).end(JSON.stringify({ message: app.buildError }));
    response.end(createMockBundle(app));
  });
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    const { pathname, searchParams } = new URL(request.url, 'ws://metro');
    sockets.add({ socket, path: pathname, query: Object.fromEntries(searchParams) });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return {
    port: server.address().port,
    sockets,
    waitForSocket: (path, nth) => sockets.find((entry) => entry.path === path, nth),
  };
}

/** Starts a phone for the mock app, which the test can change between loads. */
export async function startPhone(t, flags = [], app = {}) {
  const metro = await startMetro(t, app);
  const child = spawn(process.execPath, [MAIN, '--port', metro.port, '--control', ...flags], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close');
  t.after(() => child.kill());
  const output = new MessageQueue();
  createInterface({ input: child.stdout }).on('line', (line) => output.add(JSON.parse(line)));
  let lastId = 0;

  return {
    child,
    exited,
    metro,
    waitForEvent: (name, nth) => output.find((line) => line.event === name, nth),
    control(action, fields) {
      const id = ++lastId;
      child.stdin.write(`${JSON.stringify({ id, do: action, ...fields })}\n`);
      return output.find((line) => line.id === id);
    },
    async attach() {
      const { socket } = await metro.waitForSocket('/inspector/device');
      return new Debugger(socket, `session-${++lastId}`);
    },
    async getPage() {
      const { socket } = await metro.waitForSocket('/inspector/device');
      socket.send(JSON.stringify({ event: 'getPages' }));
      return JSON.parse((await once(socket, 'message'))[0]).payload[0];
    },
  };
}

export async function startAttachedPhone(t, flags, app) {
  const phone = await startPhone(t, flags, app);
  await phone.waitForEvent('booted');
  return { phone, cdp: await phone.attach() };
}
