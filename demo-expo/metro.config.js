// Only the network lab needs this file: Metro serves its fixture, since every device that
// runs the demo can reach Metro. rnws itself needs no Metro configuration.
const { getDefaultConfig } = require('expo/metro-config');

const MAX_DELAY_MS = 10000;

/**
 * Serves /fixture/delay/MILLISECONDS and /fixture/status/CODE.
 * @param {import('node:http').IncomingMessage} request
 * @param {import('node:http').ServerResponse} response
 * @returns {boolean} Whether the request was for the fixture.
 */
function serveFixture(request, response) {
  const match = /^\/fixture\/(?:delay\/(\d+)|status\/([2-5]\d\d))(?:\?|$)/.exec(request.url ?? '');
  if (!match) return false;
  const delay = Math.min(Number(match[1] ?? 0), MAX_DELAY_MS);
  const status = Number(match[2] ?? 200);
  const body = JSON.stringify({ message: status < 400 ? 'The coffee is ready' : 'The machine is being cleaned' });
  const headers = { 'content-type': 'application/json', 'content-length': body.length, 'cache-control': 'no-store' };
  setTimeout(() => response.writeHead(status, headers).end(body), delay);
  return true;
}

const config = getDefaultConfig(__dirname);

config.server.enhanceMiddleware = (metro) => (request, response, next) =>
  serveFixture(request, response) || metro(request, response, next);

module.exports = config;
