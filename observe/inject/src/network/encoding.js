import { ignoreErrors } from '../core/ignore-errors.js';
import { globals } from '../core/state.js';

/** @param {string} text */
export function encodeByteString(text) {
  return unescape(encodeURIComponent(text));
}

/** @param {string} text @returns {Uint8Array} */
export function encodeUTF8(text) {
  if (globals.TextEncoder) return new globals.TextEncoder().encode(text);
  return Uint8Array.from(encodeByteString(text), (character) => character.charCodeAt(0));
}

/**
 * Returns undefined unless `text` is JSON.
 * @param {string} text
 */
export function parseJSONOrUndefined(text) {
  return ignoreErrors(() => JSON.parse(text));
}

/**
 * Returns a string with one character for each byte.
 * @param {Uint8Array} bytes
 */
export function toByteString(bytes) {
  const chunkLength = 8192;
  let text = '';
  for (let offset = 0; offset < bytes.length; offset += chunkLength) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(offset, offset + chunkLength));
  }
  return text;
}

/**
 * Decodes without TextDecoder, which on Hermes is missing or is a slow polyfill.
 * @param {string} text
 */
export function decodeByteString(text) {
  return /[\x80-\xff]/.test(text) ? decodeURIComponent(escape(text)) : text;
}
