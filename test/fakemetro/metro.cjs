// A fake Metro CLI with configurable failures. It reads its behavior from fakemetro.json in the working directory;
// fakemetro.go documents the fields.

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const http = require('node:http');
const { createRequire } = require('node:module');
const path = require('node:path');
const { pipeline } = require('node:stream');
const { text } = require('node:stream/consumers');

/**
 * @typedef {object} Behavior
 * @property {string} [fail]
 * @property {string} [status]
 * @property {string} [header]
 * @property {string} [root]
 * @property {boolean} [waitsForRelease]
 * @property {boolean} [ignoresSignals]
 * @property {string[]} [children]
 * @property {string} [inspector]
 */

const behaviorFile = path.resolve('fakemetro.json');
/** @type {Behavior} */
const behavior = JSON.parse(fs.readFileSync(behaviorFile, 'utf8'));
const args = process.argv.slice(2);

/**
 * Returns the value of the flag's last occurrence, as the real CLIs do.
 * @param {string} name
 */
const getOption = (name) => (args.includes(name) ? args[args.lastIndexOf(name) + 1] : undefined);

/** @param {http.ServerResponse} response */
function serveStatus(response) {
  const root = behavior.root || process.cwd();
  if (behavior.status === 'silent') return;
  if (behavior.status === 'web') return response.end('<html>Welcome</html>');
  if (behavior.status === '500') return response.writeHead(500).end();
  if (behavior.header !== 'absent') {
    const headerValue = behavior.header === 'cut' ? new URL(`file:///${root}`).pathname.slice(1) : encodeURI(root);
    response.setHeader('X-React-Native-Project-Root', headerValue);
  }
  response.end('packager-status:running');
}

/**
 * @param {http.IncomingMessage} request
 * @param {http.ServerResponse} response
 */
async function handleRequest(request, response) {
  switch (request.url) {
    case '/status':
      return serveStatus(response);
    case '/json/list':
      return response.end('[]');
    case '/reload':
      return response.end('OK');
    case '/fake/stdout':
    case '/fake/stderr':
      fs.writeSync(request.url === '/fake/stdout' ? 1 : 2, await text(request));
      return response.end();
    case '/fake/exit':
      console.error('fake Metro was told to exit');
      return response.end(() => process.exit(7));
    default:
      if (request.url?.startsWith('/index.map') && fs.existsSync('index.map')) {
        return pipeline(fs.createReadStream('index.map'), response, () => {});
      }
      return response.writeHead(404).end();
  }
}

/** Returns a minimal bundle that test/phone can run, in place of React Native. Its fiber tree has one text. */
const createBundle = () => `
  var __BUNDLE_START_TIME__ = nativePerformanceNow();
  var __d = function () {}, __r = function () {};
  __d(function () {
    exports.version = { major: 0, minor: 86, patch: 1 };
  },0,[],"node_modules/react-native/Libraries/Core/ReactNativeVersion.js");
  var ErrorUtils = { reportFatalError: function () {} };
  var RN$AppRegistry = { getAppKeys: function () { return ['main']; }, runApplication: function () {} };
  var queueMicrotask = function (task) { Promise.resolve().then(task); };
  var toDebugger = console.log;
  console.log = function (text) { nativeLoggingHook(text, 1); toDebugger(text); };
  var App = function () {};
  var __ReactRefresh = { getFamilyByType: function (type) { return type === App; } };
  var fiberRoot = { pendingLanes: 0 };
  var createFiber = function (tag, type, props, child) {
    var fiber = { tag: tag, type: type, key: null, memoizedProps: props, stateNode: tag === 3 ? fiberRoot : {}, child: child };
    if (child) child.return = fiber;
    return fiber;
  };
  fiberRoot.current = createFiber(3, null, null, createFiber(0, App, {}, createFiber(5, 'RCTText', {}, createFiber(6, null, 'Hello'))));
  var __REACT_DEVTOOLS_GLOBAL_HOOK__ = { renderers: new Map([[1, {}]]), getFiberRoots: function () { return new Set([fiberRoot]); } };
  var API_URL = ${JSON.stringify(process.env.API_URL ?? '')};
  var PROJECT = ${JSON.stringify(path.basename(process.cwd()))};`;

/**
 * Creates a server for the bundle and for the inspector proxy of an installed app.
 * @param {string} app
 * @param {number} port
 */
function createInspectedServer(app, port) {
  const requireFromApp = createRequire(path.join(app, 'package.json'));
  const { middleware, websocketEndpoints } = requireFromApp('@react-native/dev-middleware').createDevMiddleware({
    serverBaseUrl: `http://127.0.0.1:${port}`,
    unstable_experiments: { enableStandaloneFuseboxShell: false }, // the shell would be downloaded
  });
  const endpoints = { ...websocketEndpoints, '/message': new (requireFromApp('ws').Server)({ noServer: true }) };
  const server = http.createServer((request, response) => {
    if (!request.url?.startsWith('/index.bundle'))
      return middleware(request, response, () => handleRequest(request, response));
    fs.write(1, 'Served the bundle\n', () => response.end(createBundle()));
  });
  return server.on('upgrade', (request, socket, head) => {
    const endpoint = endpoints[request.url?.split('?')[0] ?? ''];
    if (!endpoint) return socket.destroy();
    endpoint.handleUpgrade(request, socket, head, (/** @type {unknown} */ ws) =>
      endpoint.emit('connection', ws, request),
    );
  });
}

/** @param {string} program */
function startChild(program) {
  const child = spawn(program, ['-e', 'setTimeout(() => {}, 600_000)'], { detached: true, stdio: 'ignore' });
  child.unref();
  return child.pid;
}

function listen() {
  const port = Number(getOption('--port') ?? process.env.RCT_METRO_PORT ?? 8081);
  const server = behavior.inspector
    ? createInspectedServer(behavior.inspector, port)
    : http.createServer(handleRequest);
  server.on('error', () => {
    console.log(`A dev server is already running on port ${port}.`);
    process.exit(0); // as the community CLI does
  });
  server.listen(port, getOption('--host'), () => console.log(`Fake Metro is on port ${port}`));
}

if (behavior.ignoresSignals) {
  process.on('SIGTERM', () => {});
  process.on('SIGINT', () => {});
}
const children = (behavior.children ?? []).map(startChild);
fs.appendFileSync('fakemetro.starts', `${JSON.stringify({ pid: process.pid, args, env: process.env, children })}\n`);
if (behavior.fail) throw new Error(behavior.fail);

// Exits if the test was killed: when the project directory is deleted, or after maxUptimeSeconds.
const maxUptimeSeconds = behavior.inspector ? 7200 : 600;
let wasMissing = false;
setInterval(() => {
  const isMissing = !fs.existsSync(behaviorFile); // also true briefly while a test replaces the directory
  if ((isMissing && wasMissing) || process.uptime() > maxUptimeSeconds) process.exit(1);
  wasMissing = isMissing;
}, 1000);

(function listenOnceReleased() {
  if (behavior.waitsForRelease && !fs.existsSync('fakemetro.release')) setTimeout(listenOnceReleased, 10);
  else listen();
})();
