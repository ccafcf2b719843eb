import { globals } from './state.js';

/** @param {string} body */
function canCompile(body) {
  try {
    globals.Function(body);
    return true;
  } catch (_syntaxError) {
    return false;
  }
}

/** @param {string} body */
function wrapInAsyncFunction(body) {
  return `(async function(){${body}\n})()`;
}

/** @param {string} body */
function canCompileAsAsyncBody(body) {
  return canCompile(wrapInAsyncFunction(body));
}

/**
 * Whether one top-level statement ends with `head` and the next begins with `tail`, with or without a semicolon.
 * @param {string} head
 * @param {string} tail
 */
function isStatementBoundary(head, tail) {
  const mayContinue = /^(?:[([`]|\+(?!\+)|-(?!-)|\/(?![/*]))/.test(tail.replace(/^(\s|\/\/.*|\/\*[\s\S]*?\*\/)*/, ''));
  const isInComment = canCompileAsAsyncBody(`${head}@`);
  // No statement starts with "*", so it compiles only as the continuation of an expression.
  return !isInComment && canCompileAsAsyncBody(head) && !(mayContinue && canCompileAsAsyncBody(`${head}\n*0`));
}

/**
 * Rewrites an async function body to return the value of its last statement, if that is an expression.
 * @param {string} body
 */
function addReturnStatement(body) {
  const maxAttempts = 500;
  const trimmedBody = body.replace(/;\s*(\/\/.*\s*|\/\*([^*]|\*(?!\/))*\*\/\s*)*$/, '');
  const code = canCompileAsAsyncBody(trimmedBody) ? trimmedBody : body;
  let attemptCount = 0;
  for (let index = code.length - 1; index > 0 && attemptCount < maxAttempts; index--) {
    if (!';}\n'.includes(code.charAt(index - 1))) continue;
    attemptCount++;
    const head = code.slice(0, index);
    const tail = code.slice(index);
    const rewrittenBody = `${head}\n;return (${tail}\n)`;
    if (!canCompileAsAsyncBody(rewrittenBody) || !isStatementBoundary(head, tail)) continue;
    return /^\s*((async\s+)?function|class)\b/.test(tail) ? body : rewrittenBody;
  }
  return body;
}

/**
 * Wraps code with a top-level await in an async function that returns the value of its last statement.
 * @param {string} code
 */
function wrapTopLevelAwait(code) {
  const expressionBody = `return (${code.replace(/;\s*(\/\/[^\n'"`]*)?$/, '')}\n)`;
  if (canCompileAsAsyncBody(expressionBody)) return wrapInAsyncFunction(expressionBody);
  return canCompileAsAsyncBody(code) ? wrapInAsyncFunction(addReturnStatement(code)) : undefined;
}

/**
 * Throws a clear message for an async arrow function on legacy Hermes, whose own syntax error does not name the cause.
 * @param {string} code
 */
function rejectAsyncArrow(code) {
  if (/\basync\b(?! *function)/.test(code) && code.includes('=>') && !canCompile('async()=>0') && !canCompile(code))
    throw 'This version of Hermes has no async arrows: write async function () {} instead';
}

/**
 * Runs `code` as a console does: {a: 1} is an object rather than a block, and top-level await works. The form is chosen
 * only by compiling, so nothing runs twice.
 * @param {string} code
 */
export function evaluateCode(code) {
  const expression = code.replace(/;$/, '');
  // Outside an async function, "await (x)" compiles as a call and "await [x]" as an index.
  const hasTopLevelAwait =
    /\bawait\b/.test(code) && !canCompile(code.replace(/\bawait(?=\s*[([`+\-/\n])/g, 'await 0+ '));
  const asyncSource = hasTopLevelAwait && wrapTopLevelAwait(code);
  if (asyncSource) return globals.eval(asyncSource);
  rejectAsyncArrow(code);
  const parenthesizedExpression = `(${expression}\n)`;
  return globals.eval(code.startsWith('{') && canCompile(parenthesizedExpression) ? parenthesizedExpression : code);
}
