// The app's global scope: a V8 context without Node's globals that emulates Hermes.
import vm from 'node:vm';
import { workerData } from 'node:worker_threads';
import { applyLegacyBehavior, findCompileError, removeBlockScopes } from './legacy.js';
import { registerSource } from './positions.js';
import { useHermesStacks } from './stack.js';

/** @import { Launch, Value } from "../messages.js" */

const SURROGATE = /[\ud800-\udfff]/;

export const { isLegacy } = /** @type {Launch} */ (workerData);

/** The app's `globalThis`. @type {Value} */
export const app = vm.createContext(vm.constants.DONT_CONTEXTIFY);

// An indirect eval scopes declarations as Hermes does: `var` persists, `let` and `const` do not.
const globalEval = app.eval;

useHermesStacks(app.Error);
delete app.WebAssembly;
Object.assign(app, { TextEncoder, TextDecoder, atob, btoa });
if (isLegacy) applyLegacyBehavior(app);

/** A compile error. The message is Hermes's complete report. */
export class CompileError extends Error {
  /**
   * @param {number} line
   * @param {number} column
   * @param {string} reason
   */
  constructor(line, column, reason) {
    super(`Compiling JS failed: ${line}:${column}:${reason}, sourceURL: `);
  }
}

/**
 * @param {string} code
 * @returns {Value}
 */
export function evaluate(code) {
  try {
    return globalEval(code);
  } catch (error) {
    throw (error instanceof app.SyntaxError && findSyntaxError(code)) || error;
  }
}

/**
 * Evaluates code received over CDP. Hermes's decoder corrupts every character outside the BMP.
 * @param {string} code
 */
export function evaluateFromDebugger(code) {
  const surrogateIndex = code.search(SURROGATE);
  if (surrogateIndex < 0) return evaluate(isLegacy ? compileAsLegacy(code) : code);
  const lines = code.slice(0, surrogateIndex).split('\n');
  const column = Buffer.byteLength(lines[lines.length - 1]) + 1;
  throw new CompileError(
    lines.length,
    column,
    `Invalid UTF-8 code point 0x${code.charCodeAt(surrogateIndex).toString(16)}`,
  );
}

/** @param {string} code */
function compileAsLegacy(code) {
  const compileError = findCompileError(code);
  if (compileError) throw new CompileError(compileError.line, compileError.column, compileError.reason);
  return removeBlockScopes(code);
}

/**
 * @param {string} code
 * @param {string} url
 */
export function runScript(code, url) {
  registerSource(url, code);
  vm.runInContext(code, app, { filename: url, displayErrors: false });
}

/**
 * Returns a CompileError if code does not parse, to distinguish that from a SyntaxError thrown at run time.
 * @param {string} code
 */
function findSyntaxError(code) {
  try {
    new vm.Script(code, { filename: 'source' });
    return undefined;
  } catch (error) {
    // Node reports the position only in the stack text: "source:LINE", the source line, and a caret under the column.
    const { stack = '', message } = /** @type {Error} */ (error);
    const [location, , caret = ''] = stack.split('\n');
    const column = /^\s*/.exec(caret)?.[0].length ?? 0;
    return new CompileError(Number(location.split(':')[1]), column + 1, message);
  }
}
