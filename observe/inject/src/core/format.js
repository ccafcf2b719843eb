import { formatError, isError, serialize } from './serialize.js';
import { state, toJSON } from './state.js';

/** @type {SerializeLimits} */
const MESSAGE_LIMITS = { maxDepth: 16, maxLength: 65536, runsAppCode: false };

/** @param {unknown} value */
function formatValue(value) {
  if (typeof value === 'string') return value;
  if (typeof value !== 'function' && (typeof value !== 'object' || value === null)) return String(value);
  if (isError(value) && Object.keys(value).length === 0 && !('cause' in value)) return formatError(value);
  return serialize(value, MESSAGE_LIMITS).json;
}

/**
 * Returns the text of a console call, with format directives such as %s substituted.
 * @param {ArrayLike<unknown>} args
 */
export function formatMessage(args) {
  let argIndex = Math.min(args.length, 1);
  let text = argIndex ? formatValue(args[0]) : '';
  if (args.length > 1 && typeof args[0] === 'string' && text.includes('%')) {
    text = text.replace(/%[sdifoOc%]/g, (directive) => {
      if (directive === '%%') return '%';
      if (argIndex >= args.length) return directive;
      const substitution = args[argIndex++];
      return directive === '%c' ? '' : formatValue(substitution);
    });
  }
  for (; argIndex < args.length && text.length < MESSAGE_LIMITS.maxLength; argIndex++)
    text += ` ${formatValue(args[argIndex])}`;
  if (argIndex < args.length) text += ` ... [${args.length - argIndex} more arguments]`;

  // The limit is doubled to leave space for the truncation placeholders inside values.
  const maxLength = 2 * MESSAGE_LIMITS.maxLength;
  return text.length > maxLength ? `${text.slice(0, maxLength)}... [${text.length - maxLength} more characters]` : text;
}

/**
 * Formats console messages that precede the installation. A numeric argument is an index into state.replayObjects.
 * @type {NonNullable<State['formatReplay']>}
 */
export function formatReplay(messages, objectCount) {
  const objects = state.replayObjects || [];
  state.replayObjects = undefined;
  if (objects.length !== objectCount) return '[]';
  return toJSON(
    messages.map((args) => formatMessage(args.map((arg) => (typeof arg === 'number' ? objects[arg] : arg)))),
  );
}
