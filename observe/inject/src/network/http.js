// URL and header helpers.

import { network } from './state.js';

/** Requests from React Native and Expo to Metro. They are neither recorded nor mocked. */
const TOOLING_URL_PATTERN =
  /^\w+:\/\/[^/]+\/((symbolicate|open-stack-frame|open-url|open-debugger)(\?|$)|_expo\/|.*\.bundle\?)/;

/**
 * Returns whether `pattern` matches a substring of `url`, case-insensitively. * matches any text.
 * @param {string} pattern
 * @param {string} url
 */
export function matchesURL(pattern, url) {
  const lowerURL = url.toLowerCase();
  let searchStart = 0;
  return pattern
    .toLowerCase()
    .split('*')
    .every((part) => {
      const matchIndex = lowerURL.indexOf(part, searchStart);
      searchStart = matchIndex + part.length;
      return matchIndex >= 0;
    });
}

/** @param {string} url */
export function isOnBodyAllowlist(url) {
  return network.settings.bodies.some((pattern) => matchesURL(pattern, url));
}

/** @param {string} url */
export function isAppRequest(url) {
  return /^https?:\/\//i.test(url) && !TOOLING_URL_PATTERN.test(url);
}

/** @param {HeaderList} headers @param {string} name */
export function getHeaderValue(headers, name) {
  return headers.find((header) => header[0].toLowerCase() === name)?.[1] || '';
}

/** @param {HeaderList} headers */
export function isTextual(headers) {
  return /^$|json|text|xml|urlencoded|graphql|javascript/i.test(getHeaderValue(headers, 'content-type'));
}
