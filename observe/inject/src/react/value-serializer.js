import { serialize } from '../core/serialize.js';
import { truncateText } from '../core/values.js';
import { getTypeName } from './components.js';
import { reportSecureFields } from './secure-fields.js';

const MAX_SHORTENED_STRING_LENGTH = 400;

/**
 * Reports the secure fields, and returns a function that serializes app values without React's internals. If a value is
 * too large, long strings are truncated first and then the deepest levels, so that its structure remains.
 * @param {boolean} runsAppCode
 */
export function createValueSerializer(runsAppCode) {
  reportSecureFields();
  /** @param {any} value */
  function replaceReactInternals(value) {
    if (!value || typeof value !== 'object') return value;
    try {
      if (typeof value.$$typeof === 'symbol' && 'props' in value) return `<${getTypeName(value.type) || 'Fragment'} />`;
      const isFiber = 'memoizedProps' in value && 'stateNode' in value;
      return isFiber || 'nodeType' in value || '__nativeTag' in value || '_nativeTag' in value ? '[View]' : value;
    } catch (_error) {
      return value;
    }
  }
  /** @param {unknown} input */
  function shortenValue(input) {
    const value = replaceReactInternals(input);
    const excessLength = typeof value === 'string' ? value.length - MAX_SHORTENED_STRING_LENGTH : 0;
    return excessLength > 50
      ? `${truncateText(value, MAX_SHORTENED_STRING_LENGTH)} [${excessLength} more characters]`
      : value;
  }
  /** @param {unknown} value @param {number} maxDepth @param {number} maxLength */
  return (value, maxDepth, maxLength) => {
    let result = serialize(value, { maxDepth, maxLength, runsAppCode, replace: replaceReactInternals });
    if (typeof value === 'string') return result;
    for (let depth = maxDepth; depth > 0 && result.json.length > maxLength; depth = Math.min(depth - 1, 5))
      result = {
        json: serialize(value, { maxDepth: depth, maxLength, runsAppCode, replace: shortenValue }).json,
        truncated: true,
      };
    return result;
  };
}
