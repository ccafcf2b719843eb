// Positions and function names as Hermes reports them. Lines and columns start at 0 here.

/** The text of each script, split into lines on first use. @type {Map<string, string | string[]>} */
const sources = new Map();

/**
 * @param {string} url
 * @param {string} code
 */
export function registerSource(url, code) {
  // V8 names a script by its sourceURL comment, if it has one.
  const comment = /^\/\/# sourceURL=(\S+)/.exec(code.slice(code.lastIndexOf('\n//# sourceURL=') + 1));
  sources.set(comment?.[1] ?? url, code);
}

/**
 * Returns '' for a script that is not registered.
 * @param {string} url
 * @param {number} line
 */
export function getLineText(url, line) {
  const source = sources.get(url);
  if (typeof source === 'string') sources.set(url, source.split('\n'));
  return sources.get(url)?.[line] ?? '';
}

/**
 * Converts V8's column. Hermes counts UTF-8 bytes, and locates a call at its parenthesis and a property at its dot.
 * @param {string} url
 * @param {number} line
 * @param {number} column
 */
export function toHermesColumn(url, line, column) {
  const text = getLineText(url, line);
  if (column >= text.length) return column;
  const callee = /^[\w$]+(?=\()/.exec(text.slice(column, column + 200))?.[0];
  const isProperty = text[column - 1] === '.' && text[column - 2] !== '.';
  return Buffer.byteLength(text.slice(0, callee ? column + callee.length : isProperty ? column - 1 : column));
}

/**
 * Hermes compiles the body of an async function as another function, with a prefix on its name.
 * @param {string} name '' for an anonymous function.
 * @param {string} url
 * @param {number} line The line on which the function starts.
 * @param {number} column
 */
export function toHermesName(name, url, line, column) {
  const text = getLineText(url, line);
  const isAsync =
    text.startsWith('async', column) ||
    /\basync (function ?)?[\w$]*$/.test(text.slice(Math.max(0, column - 80), column));
  return isAsync ? `?anon_0_${name}` : name || 'anonymous';
}
