// Converts values to CDP remote objects, as Hermes does.
import { types } from 'node:util';
import { Violation } from '../cdp/errors.js';
import { getPromiseFields } from './promises.js';
import { app } from './realm.js';

/** @import { Value } from "../messages.js" */

const PREVIEW_PROPERTIES = 10;
const PREVIEW_ERROR_BYTES = 99;

/**
 * Returns a remote object without its id, preview or contents.
 * @param {Value} value
 * @returns {Record<string, Value>}
 */
export function describeValue(value) {
  switch (typeof value) {
    case 'undefined':
      return { type: 'undefined' };
    case 'boolean':
      return { type: 'boolean', value };
    case 'string':
      return { type: 'string', value: value.toWellFormed() };
    case 'number':
      return describeNumber(value);
    case 'bigint':
      return { description: `${value}n`, type: '', unserializableValue: `${value}n` };
    case 'symbol':
      return { description: value.toString(), type: 'symbol' };
    case 'function': {
      const parameters = Array.from({ length: value.length }, (_, index) => `a${index}`).join(', ');
      return { description: `function ${value.name}(${parameters}) { [bytecode] }`, type: 'function', value: '' };
    }
    default:
      return describeObject(value);
  }
}

/** @param {number} value */
function describeNumber(value) {
  if (Number.isFinite(value) && !Object.is(value, -0)) return { type: 'number', value: Number(value.toFixed(6)) };
  const text = value === 0 ? '-0' : String(value);
  return { description: text, type: 'number', unserializableValue: text };
}

/** @param {Value} value */
function describeObject(value) {
  const type = 'object';
  if (value === null) return { subtype: 'null', type, value };
  if (!types.isProxy(value) && Array.isArray(value)) {
    return { className: 'Array', description: `Array(${value.length})`, subtype: 'array', type };
  }
  if (types.isNativeError(value)) {
    return { className: 'Error', description: String(value.stack).toWellFormed(), subtype: 'error', type };
  }
  return { className: 'Object', description: 'Object', type };
}

/**
 * Returns the object whose properties a debugger sees for value.
 * @param {Value} value
 */
export function getInspectedObject(value) {
  return types.isPromise(value) ? getPromiseFields(value) : value;
}

/**
 * Runs getters and Proxy traps, as Hermes does. An exception from a trap propagates to the caller.
 * @param {Value} value
 */
export function createPreview(value) {
  const { description, subtype, type } = describeValue(value);
  const object = getInspectedObject(value);
  let names = subtype === 'array' ? Object.keys(object) : Object.getOwnPropertyNames(object);
  if (subtype === 'error') names = [...names.filter((name) => name !== 'stack'), 'stack'];
  const properties = names.slice(0, PREVIEW_PROPERTIES).map((name) => previewProperty(object, name));
  return { description, overflow: names.length > PREVIEW_PROPERTIES, properties, subtype, type };
}

/**
 * @param {Value} object
 * @param {string} name
 */
function previewProperty(object, name) {
  let value;
  try {
    value = object[name];
  } catch {
    return { name, type: 'string', value: '(Exception)' };
  }
  const { type, subtype, description, value: primitive } = describeValue(value);
  if (subtype === 'error') return { name, subtype, type, value: truncateError(description) };
  return { name, subtype, type, value: type === 'function' ? '' : (description ?? String(primitive)) };
}

/** @param {string} stack */
function truncateError(stack) {
  const bytes = Buffer.from(stack);
  if (bytes.length <= PREVIEW_ERROR_BYTES + 1) return stack;
  const isInsideCharacter = (bytes[PREVIEW_ERROR_BYTES] & 0xc0) === 0x80;
  if (isInsideCharacter) {
    throw new Violation('the preview of a nested Error was truncated inside a character: Hermes would abort the app');
  }
  return `${bytes.subarray(0, PREVIEW_ERROR_BYTES)}…`;
}

/**
 * Returns the result of the app's JSON.stringify for object, parsed and with sorted keys.
 * @param {object} object
 */
export function serializeByValue(object) {
  const json = app.JSON.stringify(object, (/** @type {string} */ _key, /** @type {Value} */ value) =>
    getInspectedObject(value),
  );
  return JSON.parse(json ?? 'null', (_key, value) => {
    if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}
