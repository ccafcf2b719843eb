// The encoding of method results. The Go side is evaluator.go.

import { formatMessage } from './format.js';
import { formatError, isError, serialize } from './serialize.js';
import { toJSON } from './state.js';
import { truncateText } from './values.js';

/** @type {SerializeLimits} */
const REPLY_LIMITS = { maxDepth: 64, maxLength: 1024 * 1024, runsAppCode: true };

/**
 * A result that the method has already encoded. It is exempt from REPLY_LIMITS, so the method must bound its size.
 * @param {string} json
 */
export function RawJSON(json) {
  this.json = json;
}

/**
 * An expected failure of a method, which the Go side converts to an error.
 * @param {{kind: string, message: string, next: string, choices: string[]}} details
 */
function MethodFailure(details) {
  this.details = details;
}

/**
 * Encodes the result of a method other than evaluate. Such a result contains only JSON types.
 * @param {unknown} result
 */
export function encodeResult(result) {
  if (result instanceof RawJSON) return `{"type":"object","value":${result.json}}`;
  if (result instanceof MethodFailure) return `{"type":"failure","value":${toJSON(result.details)}}`;
  const json = toJSON(result ?? null);
  if (json.length > REPLY_LIMITS.maxLength) return `{"type":"${typeof result}","value":null,"truncated":true}`;
  return `{"type":"${typeof result}","value":${json}}`;
}

/**
 * Encodes the result of evaluate, which can be any value.
 * @param {unknown} value
 */
export function encodeAppValue(value) {
  if (value === undefined) return '{"type":"undefined","value":null}';
  const { json, truncated } = serialize(value, REPLY_LIMITS);
  return `{"type":"${typeof value}","value":${json},"truncated":${truncated}}`;
}

/** @param {unknown} thrown */
export function encodeThrown(thrown) {
  return `{"thrown":${toJSON(formatMessage([isError(thrown) ? formatError(thrown) : thrown]) || '""')}}`;
}

/**
 * Returns the result of a method that failed for an expected reason.
 * @param {'notFound' | 'ambiguous' | 'invalid' | 'ignored'} kind
 * @param {string} message
 * @param {string} next The step that the error suggests to the user.
 * @param {string[]} [choices]
 */
export function createFailure(kind, message, next, choices = []) {
  return new MethodFailure({
    kind,
    message,
    next,
    choices: choices.slice(0, 30).map((choice) => truncateText(choice, 200)),
  });
}
