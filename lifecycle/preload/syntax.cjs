// Parses JavaScript with the project's Babel parser, and traverses the syntax tree.

/** @typedef {{ type: string, start: number, end: number, loc: { start: Position }, [key: string]: any }} Node */
/** @typedef {{ line: number, column: number }} Position The line is 1-based, and the column 0-based. */
/** @typedef {{ parse(code: string, options: object): { program: Node } }} Parser The exports of `@babel/parser`. */

const FUNCTION_TYPE =
  /^(FunctionDeclaration|FunctionExpression|ArrowFunctionExpression|(Object|Class|ClassPrivate)Method)$/;

/**
 * Throws a SyntaxError if code cannot be parsed.
 * @param {Parser} parser
 * @param {string} code
 * @param {string} file Its extension selects the language.
 */
function parseProgram(parser, code, file) {
  const languagePlugins = /\.[cm]?ts$/.test(file)
    ? ['typescript']
    : [file.endsWith('.tsx') ? 'typescript' : 'flow', 'jsx'];
  const plugins = [...languagePlugins, 'decorators-legacy', 'exportDefaultFrom'];
  return parser.parse(code, { sourceType: 'unambiguous', errorRecovery: true, attachComment: false, plugins }).program;
}

/** @param {Node | null | undefined} node */
const isFunction = (node) => FUNCTION_TYPE.test(node?.type ?? '');

/**
 * Calls visit for node and its descendants, in pre-order. The value that visit returns is the context of the children.
 * @template Context
 * @param {Node} node
 * @param {Context} context
 * @param {(node: Node, parent: Node | undefined, context: Context) => Context} visit
 * @param {Node} [parent]
 */
function traverse(node, context, visit, parent) {
  const childContext = visit(node, parent, context);
  for (const value of Object.values(node)) {
    for (const child of Array.isArray(value) ? value : [value]) {
      if (typeof child?.type === 'string') traverse(child, childContext, visit, node);
    }
  }
}

module.exports = { isFunction, parseProgram, traverse };
