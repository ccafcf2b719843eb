// Runtime.evaluate and Runtime.callFunctionOn. Both ignore awaitPromise.
import { CdpError, INTERNAL_ERROR, INVALID_REQUEST, Violation } from '../cdp/errors.js';
import { app, CompileError, evaluateFromDebugger } from './realm.js';

/** @import { Value } from "../messages.js" */
/** @import { RemoteObjects, RemoteOptions } from "./objects.js" */

const NO_POSITION = { columnNumber: 0, exceptionId: 0, lineNumber: 0 };

/**
 * @param {RemoteObjects} objects
 * @param {Record<string, Value>} params
 */
export function evaluateExpression(objects, params) {
  return captureResult(objects, params, () => evaluateFromDebugger(params.expression));
}

/**
 * @param {RemoteObjects} objects
 * @param {Record<string, Value>} params
 */
export function callFunctionOn(objects, params) {
  const { objectId, executionContextId, functionDeclaration } = params;
  if ((objectId === undefined) === (executionContextId === undefined)) {
    throw new CdpError(INVALID_REQUEST, 'The request must specify either object id or execution context id.');
  }
  const receiver = objectId === undefined ? app : resolveObjectId(objects, objectId);
  const args = (params.arguments ?? []).map((/** @type {Value} */ argument) => resolveArgument(objects, argument));
  let callee;
  try {
    // Like Hermes, this adds no line break before the closing parenthesis, so a trailing line comment is a syntax
    // error.
    callee = evaluateFromDebugger(`(${functionDeclaration})`);
  } catch {
    throw new CdpError(INTERNAL_ERROR, 'Failed to prepare function call');
  }
  return captureResult(objects, params, () => Reflect.apply(callee, receiver, args));
}

/**
 * @param {RemoteObjects} objects
 * @param {string} id
 */
function resolveObjectId(objects, id) {
  if (objects.has(id)) return objects.get(id).value;
  throw new Violation(
    `Runtime.callFunctionOn names the released or unknown object ${id}: Hermes would never respond, and throw in the app`,
  );
}

/**
 * @param {RemoteObjects} objects
 * @param {{value?: unknown, objectId?: string, unserializableValue?: string}} argument
 */
function resolveArgument(objects, { value, objectId, unserializableValue }) {
  if (value !== undefined) return app.JSON.parse(JSON.stringify(value));
  if (objectId !== undefined) return resolveObjectId(objects, objectId);
  if (unserializableValue === undefined) throw new CdpError(INVALID_REQUEST, 'unknown payload for CallParam');
  return /^-?\d+n$/.test(unserializableValue) ? BigInt(unserializableValue.slice(0, -1)) : Number(unserializableValue);
}

/**
 * @param {RemoteObjects} objects
 * @param {RemoteOptions} options
 * @param {() => unknown} evaluate
 */
export function captureResult(objects, options, evaluate) {
  try {
    return { result: objects.toRemoteObject(evaluate(), options) };
  } catch (/** @type {Value} */ thrown) {
    if (thrown instanceof Violation) throw thrown;
    if (thrown instanceof CompileError) {
      return { exceptionDetails: { ...NO_POSITION, text: thrown.message }, result: { type: '' } };
    }
    const describeThrown = () =>
      objects.toRemoteObject(thrown, { objectGroup: options.objectGroup, generatePreview: true });
    const message = Object(thrown) === thrown ? (thrown.message ?? 'No message') : thrown;
    const text = `${String(message)}\n${thrown?.stack ?? 'No stack'}`;
    return { exceptionDetails: { ...NO_POSITION, exception: describeThrown(), text }, result: describeThrown() };
  }
}
