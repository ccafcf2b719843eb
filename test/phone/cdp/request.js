// Hermes responds to a request that it cannot parse with an error that has no id, so the caller never gets a response.
import { Violation } from './errors.js';

/** @import { CdpRequest, Value } from "../messages.js" */

/** @typedef {Record<string, string>} Schema Field names and their types. A type that ends in "?" is optional. */

/** @type {Schema} */
const RESULT_OPTIONS = {
  objectGroup: 'string?',
  silent: 'boolean?',
  returnByValue: 'boolean?',
  generatePreview: 'boolean?',
  userGesture: 'boolean?',
  awaitPromise: 'boolean?',
};

/** @type {Schema} */
const CALL_ARGUMENT = { objectId: 'string?', unserializableValue: 'string?' };

/** @type {Record<string, Schema>} */
const PARAMS = {
  'Runtime.evaluate': {
    expression: 'string',
    contextId: 'integer?',
    includeCommandLineAPI: 'boolean?',
    ...RESULT_OPTIONS,
  },
  'Runtime.callFunctionOn': {
    functionDeclaration: 'string',
    objectId: 'string?',
    executionContextId: 'integer?',
    arguments: 'array?',
    ...RESULT_OPTIONS,
  },
  'Runtime.getProperties': { objectId: 'string', ownProperties: 'boolean?', generatePreview: 'boolean?' },
  'Runtime.releaseObject': { objectId: 'string' },
  'Runtime.releaseObjectGroup': { objectGroup: 'string' },
  'Runtime.addBinding': { name: 'string' },
  'Runtime.removeBinding': { name: 'string' },
  'Debugger.setBreakpointByUrl': {
    lineNumber: 'integer',
    columnNumber: 'integer?',
    url: 'string?',
    condition: 'string?',
  },
  'Debugger.setBreakpoint': { location: 'object', condition: 'string?' },
  'Debugger.removeBreakpoint': { breakpointId: 'string' },
  'Debugger.evaluateOnCallFrame': { callFrameId: 'string', expression: 'string', ...RESULT_OPTIONS },
  'Debugger.setPauseOnExceptions': { state: 'string' },
  'Debugger.setBreakpointsActive': { active: 'boolean' },
  'Debugger.setBlackboxPatterns': { patterns: 'array' },
};

/**
 * @param {string} text
 * @returns {CdpRequest}
 */
export function parseCdpRequest(text) {
  const message = JSON.parse(text);
  validateFields('the request', message, { id: 'integer', method: 'string' });
  const { id, method } = message;
  if (id !== (id | 0)) throw new Violation(`the id ${id} of ${method} would be truncated to 32 bits in the response`);

  const params = message.params ?? {};
  validateFields(`the params of ${method}`, params, PARAMS[method] ?? {});
  if (method === 'Runtime.callFunctionOn') {
    for (const argument of params.arguments ?? []) validateFields(`an argument of ${method}`, argument, CALL_ARGUMENT);
  }
  return { id, method, params };
}

/**
 * @param {string} description
 * @param {Value} fields
 * @param {Schema} schema
 */
function validateFields(description, fields, schema) {
  if (getTypeName(fields) !== 'object')
    throw createNoResponseViolation(`${description} must be an object, not ${getTypeName(fields)}`);
  for (const [name, declaredType] of Object.entries(schema)) {
    const actual = getTypeName(fields[name]);
    const expected = declaredType.replace('?', '');
    if (actual === expected || (actual === 'missing' && expected !== declaredType)) continue;
    throw createNoResponseViolation(`"${name}" in ${description} is ${actual}, expected ${expected}`);
  }
}

/** @param {string} reason */
function createNoResponseViolation(reason) {
  return new Violation(`${reason}: Hermes would never respond`);
}

/** @param {unknown} value */
function getTypeName(value) {
  if (value === undefined) return 'missing';
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}
