// Updates the page's URL and its history entries after a restart of the dashboard, which changes the token.
import { getToken, renewToken, setToken } from './api.js';

// The token is in sessionStorage, which only this tab can read. Another tab can have the same origin and belong to
// another program: one that used the port earlier, or that listens on [::1]. The key is never stored.
const STORAGE_KEY = 'token';

/** @returns {Storage | undefined} Undefined if the browser's settings block storage. */
function getStorage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

/** Writes the current token to storage and to the current history entry. */
export function saveToken() {
  const token = getToken();
  if (getStorage()?.getItem(STORAGE_KEY) !== token) getStorage()?.setItem(STORAGE_KEY, token);
  const search = `?${new URLSearchParams({ token })}`;
  if (location.search !== search) history.replaceState(null, '', `/${search}${location.hash}`);
}

/** Returns the HTTP status of the page for token, or 0 if the server is unreachable. @param {string} token */
async function fetchStatus(token) {
  const response = await fetch(`/?${new URLSearchParams({ token })}`, { method: 'HEAD' }).catch(() => undefined);
  return response?.status ?? 0;
}

/**
 * Replaces an expired token with a computed one or, in a page that was loaded from an expired URL and so has no key,
 * with the stored one. Returns false if the server accepts neither.
 */
export async function restoreToken() {
  if ((await fetchStatus(getToken())) !== 401) return true;
  await renewToken();
  if ((await fetchStatus(getToken())) !== 401) return true;
  const storedToken = getStorage()?.getItem(STORAGE_KEY);
  if (!storedToken || (await fetchStatus(storedToken)) !== 200) return false;
  setToken(storedToken);
  return true;
}
