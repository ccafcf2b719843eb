// The native module of XMLHttpRequest, which React Native's fetch also uses.
import { sendHttpRequest } from '../loopback.js';
import { readBlob, storeBlob } from './blobs.js';
import { RESOURCE, reportEntry } from './performance.js';
import { emitDeviceEvent } from './tasks.js';

/** @import { BlobHandle } from "./blobs.js" */

/** @typedef {{string?: string, base64?: string, blob?: BlobHandle, formData?: unknown, uri?: string}} Body */

/** @type {Map<number, AbortController>} */
const pendingRequests = new Map();

/** @param {Body} body */
function encodeBody(body) {
  if (body.formData || body.uri) throw new Error('the simulated phone cannot send form data or files');
  if (body.blob) return readBlob(body.blob);
  return body.base64 === undefined ? body.string : Buffer.from(body.base64, 'base64');
}

/**
 * @param {Buffer} bytes
 * @param {string} responseType
 */
function decodeBody(bytes, responseType) {
  if (responseType === 'blob') return storeBlob(bytes);
  return bytes.toString(responseType === 'base64' ? 'base64' : 'utf8');
}

/**
 * @param {string} method
 * @param {string} url
 * @param {number} id
 * @param {[string, string][]} headers
 * @param {Body | null} body
 * @param {string} responseType
 * @param {boolean} _incremental
 * @param {number} timeoutMs
 */
async function sendRequest(method, url, id, headers, body, responseType, _incremental, timeoutMs) {
  const controller = new AbortController();
  const timeoutTimer = timeoutMs > 0 ? setTimeout(() => controller.abort(), timeoutMs) : undefined;
  pendingRequests.set(id, controller);
  const startTime = performance.now();
  // The app registers its listeners for the request id only after this call returns.
  await null;
  try {
    const { signal } = controller;
    const response = await sendHttpRequest(url, {
      method,
      headers: Object.fromEntries(headers),
      body: encodeBody(body ?? {}),
      signal,
    });
    const timing = { name: url, entryType: RESOURCE, startTime, duration: performance.now() - startTime };
    reportEntry({ ...timing, responseStatus: response.status, decodedBodySize: response.body.length });
    emitDeviceEvent('didReceiveNetworkResponse', [id, response.status, response.headers, response.url]);
    emitDeviceEvent('didReceiveNetworkData', [id, decodeBody(response.body, responseType)]);
    emitDeviceEvent('didCompleteNetworkResponse', [id, null]);
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    const timedOut = controller.signal.aborted;
    if (pendingRequests.has(id)) emitDeviceEvent('didCompleteNetworkResponse', [id, message, timedOut]);
  } finally {
    clearTimeout(timeoutTimer);
    pendingRequests.delete(id);
  }
}

export const Networking = {
  sendRequest,
  /** @param {number} id */
  abortRequest(id) {
    pendingRequests.get(id)?.abort();
    pendingRequests.delete(id);
  },
};
