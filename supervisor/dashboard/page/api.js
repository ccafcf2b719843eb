let token = new URLSearchParams(location.search).get('token') ?? '';

export const getToken = () => token;

/** @param {string} value */
export function setToken(value) {
  token = value;
}

/** The latest values from the overview stream. */
export const server = { csrf: '', key: '' };

/** Computes the tokens for the server's current run, as token.go does. A token is valid for one run only. */
export async function renewToken() {
  const runId = await fetch('/run')
    .then((response) => (response.ok ? response.text() : ''))
    .catch(() => '');
  if (!server.key || token.startsWith(runId)) return;
  const encodeText = (/** @type {string} */ text) => new TextEncoder().encode(text);
  const key = await crypto.subtle.importKey('raw', encodeText(server.key), { name: 'HMAC', hash: 'SHA-256' }, false, [
    'sign',
  ]);
  const computeToken = async (/** @type {string} */ address) => {
    const signature = await crypto.subtle.sign('HMAC', key, encodeText(`${runId}@${address}`));
    return runId + Array.from(new Uint8Array(signature, 0, 12), (byte) => byte.toString(16).padStart(2, '0')).join('');
  };
  // The CSRF token is set first, so that it is current as soon as any stream can reconnect.
  server.csrf = await computeToken(`127.0.0.1:${location.port}/csrf`);
  token = await computeToken(`127.0.0.1:${location.port}`);
}

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/** @param {string} path @param {Query} query Empty values are omitted. */
export function buildUrl(path, query = {}) {
  const entries = Object.entries({ ...query, token }).filter(([, value]) => value);
  return `/api/${path}?${new URLSearchParams(entries.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * Waits for the delay, and then until the page is visible. Returns false if the signal is aborted.
 * @param {number} milliseconds @param {AbortSignal} signal
 */
export async function sleepUntilVisible(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  if (document.hidden && !signal.aborted) {
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  }
  return !signal.aborted;
}

/**
 * Keeps a socket open while the page is visible, until the signal is aborted.
 * @param {() => string} getUrl Called for each connection.
 * @param {AbortSignal} signal
 * @param {(message: any) => void} onMessage Receives parsed JSON or an ArrayBuffer.
 * @param {() => void} [onDisconnect]
 */
export async function subscribe(getUrl, signal, onMessage, onDisconnect) {
  for (let retryDelayMs = 0; await sleepUntilVisible(retryDelayMs, signal); retryDelayMs = 500) {
    const socket = new WebSocket(`ws://${location.host}${getUrl()}`);
    const listenerController = new AbortController();
    socket.binaryType = 'arraybuffer';
    socket.onmessage = ({ data }) => onMessage(typeof data === 'string' ? JSON.parse(data) : data);
    signal.addEventListener('abort', () => socket.close(), { signal: listenerController.signal });
    const closeIfHidden = () => {
      if (document.hidden) socket.close();
    };
    document.addEventListener('visibilitychange', closeIfHidden, { signal: listenerController.signal });
    await new Promise((resolve) => socket.addEventListener('close', resolve));
    listenerController.abort();
    if (!signal.aborted) onDisconnect?.();
  }
}

/**
 * Returns the response's JSON, or undefined if the request fails, which it can also do after the header has arrived.
 * @param {string} path @param {Query} [query]
 */
export const fetchJson = (path, query) =>
  fetch(buildUrl(path, query))
    .then((response) => (response.ok ? response.json() : undefined))
    .catch(() => undefined);

/** @param {string} project @param {Query} query @returns {Promise<RowPage | undefined>} */
export const fetchHistory = (project, query) => fetchJson(`${project}/events`, query);

/** @type {ApiError} */
const LOST_ERROR = { code: 'SUPERVISOR_LOST', message: 'The supervisor did not answer.', next: 'rnws status' };

/** @param {string} path @param {object} body @param {AbortSignal} [signal] */
const postJson = (path, body, signal) =>
  fetch(buildUrl(path), {
    method: 'POST',
    headers: { 'X-CSRF-Token': server.csrf },
    body: JSON.stringify(body),
    signal,
  });

/**
 * Sends a request that has no result, and returns its error, if any.
 * @param {string} path @param {object} body @returns {Promise<ApiError | undefined>}
 */
export async function postRequest(path, body) {
  try {
    const response = await postJson(path, body);
    return response.ok ? undefined : (await response.json()).error;
  } catch {
    return LOST_ERROR;
  }
}

/**
 * Calls a read operation and returns its last frame.
 * @param {TabContext} context @param {string} operation @param {{args?: object, json?: boolean}} options
 * @returns {Promise<Frame>}
 */
export async function callOperation({ project, device, signal }, operation, { args, json } = {}) {
  try {
    const response = await postJson(`${project}/call`, { operation, device, args, json }, signal);
    return await response.json();
  } catch {
    return { error: LOST_ERROR };
  }
}
