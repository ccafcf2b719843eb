// All connections of the phone and its app use this module, which restricts them to loopback.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { deviceAgent, system } from './android/system.js';

export const LOOPBACK = '127.0.0.1';
export const METRO_HOST = system?.metroHost ?? LOOPBACK;

// 10.0.2.2 is the Android emulator's alias for the host machine.
const HOST_ADDRESSES = new Set([LOOPBACK, 'localhost', '10.0.2.2']);
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MAX_REDIRECTS = 20;

/** @param {string | URL} address */
export function resolveLoopbackUrl(address) {
  const url = new URL(address);
  // With an Android device, android/network.js routes each address.
  if (deviceAgent) return url;
  if (!HOST_ADDRESSES.has(url.hostname)) {
    throw new Error(`Unable to resolve host "${url.hostname}": the simulated phone reaches only ${LOOPBACK}`);
  }
  url.hostname = LOOPBACK;
  return url;
}

/**
 * @typedef {object} Request
 * @property {string} [method]
 * @property {Record<string, string>} [headers]
 * @property {Uint8Array | string} [body]
 * @property {AbortSignal} [signal]
 * @property {boolean} [manualRedirect] Return a redirect instead of following it.
 *
 * @typedef {object} Response
 * @property {number} status
 * @property {string} statusText
 * @property {Record<string, string>} headers
 * @property {Buffer} body
 * @property {string} url
 * @property {boolean} redirected
 */

/**
 * @param {string} url
 * @param {Request} [options]
 * @param {number} [redirectCount] The number of redirects followed so far.
 * @returns {Promise<Response>}
 */
export async function sendHttpRequest(url, options = {}, redirectCount = 0) {
  const { method, headers, signal } = options;
  const outgoing = http.request(resolveLoopbackUrl(url), { method, headers, signal, agent: deviceAgent ?? false });
  // The response also reports an error that occurs while the body is read.
  outgoing.on('error', () => {});
  const [incoming] = /** @type {[http.IncomingMessage]} */ (await once(outgoing.end(options.body), 'response'));
  const status = incoming.statusCode ?? 0;
  const body = await buffer(incoming);

  if (REDIRECTS.has(status) && incoming.headers.location && !options.manualRedirect) {
    if (redirectCount === MAX_REDIRECTS) throw new Error(`${url}: more than ${MAX_REDIRECTS} redirects`);
    const redirectOptions = status >= 307 ? options : { headers, signal };
    return sendHttpRequest(new URL(incoming.headers.location, url).href, redirectOptions, redirectCount + 1);
  }
  return {
    status,
    statusText: incoming.statusMessage ?? '',
    headers: Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)])),
    body,
    url,
    redirected: redirectCount > 0,
  };
}
