// Lists the functions of a source file with fingerprints of their code. A fingerprint ignores formatting, comments,
// types and the content of nested functions, so it changes only with the function's own behavior.
const crypto = require('node:crypto');
const { isFunction, parseProgram } = require('./syntax.cjs');

/** @typedef {import('./syntax.cjs').Node} Node */

/**
 * The Function type of lifecycle/metro/coverage.go. An outline lists them in pre-order, after the top-level code.
 * @typedef {object} OutlineFunction
 * @property {string} name
 * @property {number} line
 * @property {number} parent The index of the enclosing function; -1 for the top-level code.
 * @property {string} fingerprint
 * @property {string} logicFingerprint Also ignores the declarations, properties and attributes that only define a function.
 * @property {Node} [node]
 */

const IGNORED_KEYS = new Set([
  ...['start', 'end', 'loc', 'extra', 'shorthand', 'sourceType', 'interpreter', 'importKind', 'exportKind'],
  ...['typeAnnotation', 'returnType', 'typeParameters', 'typeArguments', 'superTypeParameters', 'superTypeArguments'],
  ...['implements', 'predicate', 'variance', 'accessibility', 'readonly', 'override', 'definite', 'abstract'],
]);
const TYPE_DECLARATION =
  /^(TS(Interface|TypeAlias)Declaration|TSIndexSignature|(TS)?Declare[A-Z]\w+|TypeAlias|OpaqueType|InterfaceDeclaration)$/;
const TYPE_CAST = /^(TS(As|Satisfies|NonNull|Instantiation)Expression|TSTypeAssertion|TypeCastExpression)$/;
const CLASS_FIELD = /^Class(Private)?Property$/;
const NAME_PRESERVING_CALLEES = ['useCallback', 'memo', 'forwardRef'];

/** @param {string} text */
const hashText = (text) => crypto.createHash('sha1').update(text).digest('base64url').slice(0, 16);

/** @param {string} text Returns it without the whitespace that JSX removes. */
const normalizeJsxText = (text) =>
  text
    .split(/[ \t]*[\r\n][ \t\r\n]*/)
    .filter(Boolean)
    .join(' ');

/** @param {Node} node */
function hasNoRuntimeEffect(node) {
  return (
    TYPE_DECLARATION.test(node.type) ||
    node.declare === true ||
    /^type/.test(node.importKind ?? node.exportKind ?? '') ||
    node.type === 'EmptyStatement' ||
    node.expression?.type === 'JSXEmptyExpression' ||
    (node.type === 'JSXText' && normalizeJsxText(node.value) === '')
  );
}

/** @param {Node} node An instance field's initializer runs with the constructor, not with the class's definition. */
const isFieldInitializer = (node) =>
  CLASS_FIELD.test(node.type) && !node.static && !!node.value && !isFunction(node.value);

/** @param {Node} node */
function isFunctionDefinition(node) {
  if (node.type === 'VariableDeclaration')
    return node.declarations.every((/** @type {Node} */ d) => isFunction(d.init));
  if (node.type === 'JSXAttribute') return isFunction(node.value?.expression);
  if (node.type.endsWith('Property')) return isFunction(node.value);
  return isFunction(node) && !node.type.endsWith('Expression');
}

/**
 * Returns the last identifier of a key, a callee or an assignment target, or ''.
 * @param {Node | null | undefined} node
 * @returns {string}
 */
function getIdentifier(node) {
  if (!node) return '';
  const name = node.name ?? node.value;
  return typeof name === 'string' ? name : getIdentifier(node.property ?? node.id);
}

/**
 * Returns the name that node gives to a function in it.
 * @param {Node} node
 * @param {string} inheritedName The name that node's parent gives.
 */
function getChildName(node, inheritedName) {
  if (node.type === 'JSXExpressionContainer') return inheritedName;
  if (node.type === 'JSXAttribute') return getIdentifier(node.name);
  if (node.type === 'ExportDefaultDeclaration') return 'default export';
  if (!node.callee) return getIdentifier(node.key ?? node.id ?? node.left);
  const callee = getIdentifier(node.callee);
  return (NAME_PRESERVING_CALLEES.includes(callee) && inheritedName) || `${callee} callback`.trim();
}

/**
 * Returns the outline of a source file, whose first entry is the top-level code. Throws if source cannot be parsed.
 * @param {import('./syntax.cjs').Parser} parser
 * @param {string} source
 * @param {string} file
 */
function createOutline(parser, source, file) {
  if (file.endsWith('.json')) {
    const fingerprint = hashText(JSON.stringify(JSON.parse(source.trim() || 'null')));
    return [{ name: 'top-level code', line: 1, parent: -1, fingerprint, logicFingerprint: fingerprint }];
  }
  /** @type {OutlineFunction[]} */
  const outline = [];

  /** @typedef {{ index: number, tokens: string[], logicTokens: string[] }} Output */

  /**
   * @param {Node} node
   * @param {string} name
   * @param {number} parent
   */
  function addFunction(node, name, parent) {
    const entry = { name, line: node.loc.start.line, parent, fingerprint: '', logicFingerprint: '', node };
    /** @type {Output} */
    const output = { index: outline.push(entry) - 1, tokens: [], logicTokens: [] };
    serializeFields(node, '', output);
    entry.fingerprint = hashText(output.tokens.join('\0'));
    entry.logicFingerprint = hashText(output.logicTokens.join('\0'));
  }

  /** @type {(token: string, output: Output) => void} */
  function addToken(token, output) {
    output.tokens.push(token);
    output.logicTokens.push(token);
  }

  /** @type {(node: Node, childName: string, output: Output) => void} */
  function serializeFields(node, childName, output) {
    for (const [key, value] of Object.entries(node)) {
      const isOptionalType = key === 'optional' && !node.type.endsWith('Expression');
      if (IGNORED_KEYS.has(key) || isOptionalType || value === false || value === null) continue;
      addToken(`${key}(`, output);
      for (const item of Array.isArray(value) ? value : [value]) {
        if (typeof item?.type === 'string') serializeNode(item, childName, output);
        else addToken(JSON.stringify(node.type === 'JSXText' ? normalizeJsxText(item) : item), output);
      }
      addToken(')', output);
    }
  }

  /** @type {(node: Node, name: string, parentOutput: Output) => void} */
  function serializeNode(node, name, parentOutput) {
    if (hasNoRuntimeEffect(node)) return;
    if (TYPE_CAST.test(node.type)) return serializeNode(node.expression, name, parentOutput);
    const output = isFunctionDefinition(node) ? { ...parentOutput, logicTokens: [] } : parentOutput;
    if (!isFunction(node) && !isFieldInitializer(node)) return serializeFields(node, getChildName(node, name), output);
    const functionName = (getIdentifier(node.id ?? node.key) || name || 'anonymous function').slice(0, 80);
    addToken(`function ${functionName}`, output);
    addFunction(node, functionName, output.index);
  }

  addFunction(parseProgram(parser, source, file), 'top-level code', -1);
  return outline;
}

module.exports = { createOutline };
