// The differences of Hermes before V1: missing built-ins, and the compilation of evaluated code.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';

/** @import { Value } from "../messages.js" */

const BINARY_PATHS = { linux: 'linux64-bin/hermes', darwin: 'osx-bin/hermes', win32: 'win64-bin/hermes.exe' };
/** Hermes 0.12 rejects the same syntax as the last legacy Hermes, and also named groups and property escapes. */
const LATER_SYNTAX = /^Invalid regular expression: (Quantifier has nothing to repeat|Invalid escape)/;
/**
 * Metro transforms modules for the app's engine, so they are not validated. Other statements can precede __d on its
 * line.
 */
const METRO_MODULE = /^.*\b__d\(function/;

/**
 * @param {string} code
 * @param {string[]} flags
 */
function runCompiler(code, flags) {
  const program = createRequire(import.meta.url).resolve(
    `hermes-engine-cli/${Reflect.get(BINARY_PATHS, process.platform)}`,
  );
  const result = spawnSync(program, ['-w', ...flags, '-'], { input: code, encoding: 'utf8', maxBuffer: Infinity });
  if (result.error) throw result.error;
  return result;
}

/**
 * Returns the first error that the real Hermes compiler reports for code.
 * @param {string} code
 * @returns {{line: number, column: number, reason: string} | undefined}
 */
export function findCompileError(code) {
  const { stderr } = runCompiler(code, ['-dump-ir']);
  const match = [...stderr.matchAll(/^<stdin>:(\d+):(\d+): error: (.*)/gm)].find(
    (error) => !LATER_SYNTAX.test(error[3]),
  );
  return match && { line: Number(match[1]), column: Number(match[2]), reason: match[3] };
}

/**
 * Rewrites let and const inside functions to var, as legacy Hermes treats them: closures in a loop share one variable,
 * and a block's declaration overwrites the outer one.
 * @param {string} code
 */
export function removeBlockScopes(code) {
  if (!/\b(let|const)\b/.test(code)) return code;
  const bytes = Buffer.from(code);
  /** @type {Set<number>} The offsets of declarations without an initializer, which reset their variable. */
  const resetOffsets = new Set();
  /** @type {(node: Value, isInFunction: boolean, key?: string) => void} */
  const visitNode = (node, isInFunction, key) => {
    if (node?.type === 'VariableDeclaration' && isInFunction && node.kind !== 'var') {
      bytes.write('var'.padEnd(node.kind.length), node.range[0]);
      for (const { init, range } of node.declarations) if (!init && key !== 'left') resetOffsets.add(range[1]);
    }
    for (const [name, child] of Object.entries(typeof node === 'object' && node ? node : {})) {
      visitNode(child, isInFunction || /Function/.test(node.type), name);
    }
  };
  const { stdout } = runCompiler(code, ['-dump-ast', '-dump-source-location=range', '-pretty=false']);
  visitNode(JSON.parse(stdout || 'null'), false);
  const splitOffsets = [0, ...[...resetOffsets].sort((a, b) => a - b)];
  return splitOffsets.map((start, index) => bytes.toString('utf8', start, splitOffsets[index + 1])).join('=void 0');
}

/** @param {Value} app */
export function applyLegacyBehavior(app) {
  delete app.FinalizationRegistry;
  delete app.TextDecoder;
  delete app.Object.groupBy;
  delete app.Array.prototype.toSorted;
  delete app.String.prototype.toWellFormed;
  delete app.Promise.withResolvers;

  // A well-known symbol cannot be deleted.
  const { asyncIterator: _asyncIterator, ...members } = Object.getOwnPropertyDescriptors(app.Symbol);
  app.Symbol = Object.defineProperties(app.Symbol.bind(), members);

  app.Function.prototype.toString = function () {
    return `function ${this.name}(${Array.from({ length: this.length }, (_, index) => `a${index}`).join(', ')}) { [bytecode] }`;
  };

  /** @param {string} code */
  const validateSyntax = (code) => {
    const compileError = findCompileError(code);
    if (compileError) throw new app.SyntaxError(`${compileError.line}:${compileError.column}:${compileError.reason}`);
  };
  const { eval: globalEval } = app;
  app.eval = (/** @type {unknown} */ code) => {
    if (typeof code !== 'string' || METRO_MODULE.test(code.trimStart())) return globalEval(code);
    validateSyntax(code);
    return globalEval(removeBlockScopes(code));
  };
  /** @param {Value} target @param {unknown[]} constructorArgs */
  const compile = (target, constructorArgs) => {
    validateSyntax(`(function(${constructorArgs.slice(0, -1)}){${constructorArgs.at(-1) ?? ''}\n})`);
    return target(...constructorArgs);
  };
  app.Function = new Proxy(app.Function, {
    construct: compile,
    apply: (target, _, constructorArgs) => compile(target, constructorArgs),
  });
}
