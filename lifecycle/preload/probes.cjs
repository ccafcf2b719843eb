// Inserts a probe for each source function into a module's transformed code. Babel's plugins, such as React Compiler,
// Fast Refresh and worklets, have already run and never see a probe. No line is added, so only columns need remapping.
const { isFunction, parseProgram, traverse } = require('./syntax.cjs');

/** @typedef {import('./syntax.cjs').Node} Node */
/** @typedef {import('./syntax.cjs').Position} Position */
/** @typedef {import('./mappings.cjs').Mapping} Mapping */
/** @typedef {import('./outline.cjs').OutlineFunction} OutlineFunction */
/** @typedef {{ offset: number, text: string }} Insertion */

/**
 * @typedef {object} Site A node of the transformed code that runs only if a source function runs.
 * @property {number} index The source function's index in the outline.
 * @property {Node} node A function's body, or an expression.
 * @property {boolean} isWorklet
 * @property {boolean} [startsStatement]
 */

// An expression of these types keeps its meaning inside a sequence expression. Identifiers and member expressions are
// excluded because plugins copy them, with their positions, out of their function.
const ANCHOR_TYPE =
  /^((Call|New|Object|Array|Binary|Logical|Conditional|Unary|Assignment)Expression|(Numeric|String|Boolean|Null)Literal)$/;
const LINE_BREAK = /\r\n?|[\n\u2028\u2029]/g;

/** @param {Position} position */
const formatPosition = ({ line, column }) => `${line}:${column}`;

/** @param {Node} node @param {Node | undefined} parent */
const isInvokedImmediately = (node, parent) => parent?.callee === node;

/**
 * Indexes the source by position. A key of anchors is a position, optionally followed by a node type.
 * @param {OutlineFunction[]} outline
 */
function indexSource(outline) {
  const indexByNode = new Map(outline.map(({ node }, index) => [node, index]));
  /** @type {Map<string, { index: number, isInvoked: boolean }>} By each position that identifies the function. */
  const functions = new Map();
  /** @type {Map<string, number>} The innermost function that contains the node. */
  const anchors = new Map();
  const program = outline[0]?.node;
  if (!program) return { functions, anchors };
  traverse(program, 0, (node, parent, ownerIndex) => {
    const position = formatPosition(node.loc.start);
    const index = indexByNode.get(node);
    const isName = parent?.id === node || parent?.key === node;
    if (!isName && node !== program) {
      anchors.set(position, ownerIndex);
      anchors.set(`${position} ${node.type.startsWith('JSX') ? 'CallExpression' : node.type}`, ownerIndex);
    }
    if (index && isFunction(node)) {
      const entry = { index, isInvoked: isInvokedImmediately(node, parent) };
      functions.set(position, entry);
      // An arrow function that loses its parentheses starts with its parameter.
      if (node.params.length === 1) functions.set(formatPosition(node.params[0].loc.start), entry);
      if (node.body.type === 'BlockStatement') functions.set(formatPosition(node.body.loc.start), entry);
    }
    return index ?? ownerIndex;
  });
  return { functions, anchors };
}

/**
 * Returns the sites of each source function: the bodies of its transformed functions or, if a compiler has inlined or
 * regenerated it, its expressions.
 * @param {Node} factory The function that wraps the module.
 * @param {Mapping[]} mappings
 * @param {OutlineFunction[]} outline
 */
function findSites(factory, mappings, outline) {
  const { functions, anchors } = indexSource(outline);
  const sourcePositions = new Map(
    mappings.map(([line, column, sourceLine, sourceColumn]) => [`${line}:${column}`, `${sourceLine}:${sourceColumn}`]),
  );
  /** @param {Node} node */
  const getSourcePosition = (node) => sourcePositions.get(formatPosition(node.loc.start)) ?? '';

  /** @type {Site[]} */
  const bodySites = [];
  /** @type {Site[]} */
  const expressionSites = [];
  let statementOffset = -1;
  traverse(factory.body, false, (node, parent, isWorklet) => {
    if (node.type === 'ExpressionStatement') statementOffset = node.start;
    if (isFunction(node)) {
      const blockPosition = node.body.type === 'BlockStatement' ? getSourcePosition(node.body) : '';
      const match = functions.get(blockPosition) ?? functions.get(getSourcePosition(node));
      // A generated wrapper, as around an async function or a worklet, runs when the function is defined.
      if (match && match.isInvoked === isInvokedImmediately(node, parent)) {
        bodySites.push({ index: match.index, node: node.body, isWorklet });
      }
      return isWorklet || isWorkletFactory(node);
    }
    const position = getSourcePosition(node);
    const isAnchor = ANCHOR_TYPE.test(node.type) && parent?.key !== node;
    const isReturned = parent?.type === 'ReturnStatement' && node.type !== 'ClassExpression';
    const index = isReturned ? anchors.get(position) : isAnchor && anchors.get(`${position} ${node.type}`);
    if (index) expressionSites.push({ index, node, isWorklet, startsStatement: node.start === statementOffset });
    return isWorklet;
  });
  const indexesWithBody = new Set(bodySites.map(({ index }) => index));
  return [...bodySites, ...expressionSites.filter(({ index }) => !indexesWithBody.has(index))];
}

/** @param {Node} node */
function isWorkletFactory({ body }) {
  /** @type {Node[]} */
  const statements = body.type === 'BlockStatement' ? body.body : [];
  return statements.some(({ expression }) => expression?.left?.property?.name === '__workletHash');
}

/** @param {Node} block Its directives must stay first. */
const getFirstStatementOffset = (block) => block.directives.at(-1)?.end ?? block.start + 1;

/**
 * A probe reads a property, whose getter runs once. Code that the app evaluates elsewhere has no such variable.
 * @param {number} index
 */
const createProbe = (index) => `typeof __rnwsProbes=="object"&&__rnwsProbes[${index}]`;

/**
 * The result must match probePattern in observe/sourcemap/async.go.
 * @param {number} index
 */
const createProbeStatement = (index) => `;${createProbe(index)};`;

/**
 * Returns the statements that define a module's probes and report its top-level code. Legacy Hermes compiles them, and
 * observe/inject/src/coverage/hits.js reads the registry.
 * @param {string} globalName The factory's parameter for the global object. The module may shadow any other name.
 * @param {{ name: string, hash: string, count: number }} module
 */
function createHeader(globalName, { name, hash, count }) {
  const escapedName = JSON.stringify(name).replace(
    /[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return [
    'try{var __rnwsProbes=(function(host){',
    'var define=host.Object.defineProperty,probes={};',
    'var registry=host.__rnwsCoverage||define(host,"__rnwsCoverage",{value:{hits:[]},configurable:true}).__rnwsCoverage;',
    'function add(index){define(probes,index,{configurable:true,get:function(){',
    'define(probes,index,{value:true});',
    `registry.hits.push({file:${escapedName},hash:"${hash}",index:index});`,
    'try{registry.onHit&&registry.onHit()}catch(_){}',
    '}})}',
    `for(var index=0;index<${count};index++)add(index);`,
    `return probes})(${globalName})}catch(_){}${createProbe(0)};`,
  ].join('');
}

/**
 * Returns the code with the insertions, and the new generated column of each mapping.
 * @param {string} code
 * @param {Mapping[]} mappings Sorted by generated position.
 * @param {Insertion[]} insertions Those at the same offset are applied in order.
 */
function applyInsertions(code, mappings, insertions) {
  insertions.sort((a, b) => a.offset - b.offset);
  const lineOffsets = [0, ...Array.from(code.matchAll(LINE_BREAK), (match) => match.index + match[0].length)];
  /** @type {Map<number, Insertion[]>} By line, with columns as offsets. */
  const insertionsByLine = new Map();
  let instrumentedCode = '';
  let copiedLength = 0;
  let line = 1;
  for (const { offset, text } of insertions) {
    instrumentedCode += code.slice(copiedLength, offset) + text;
    copiedLength = offset;
    while ((lineOffsets[line] ?? Infinity) <= offset) line++;
    const lineInsertions = insertionsByLine.get(line) ?? [];
    lineInsertions.push({ offset: offset - (lineOffsets[line - 1] ?? 0), text });
    insertionsByLine.set(line, lineInsertions);
  }
  const columns = mappings.map(([line, column]) =>
    (insertionsByLine.get(line) ?? []).reduce(
      (sum, { offset, text }) => sum + (offset <= column ? text.length : 0),
      column,
    ),
  );
  return { code: instrumentedCode + code.slice(copiedLength), columns };
}

/**
 * Returns the instrumented code, the new columns of mappings, and the indexes of the functions that can run without a
 * hit. Throws if code is not a Metro module.
 * @param {import('./syntax.cjs').Parser} parser
 * @param {{ name: string, hash: string, code: string, mappings: Mapping[], outline: OutlineFunction[] }} module
 */
function insertProbes(parser, { name, hash, code, mappings, outline }) {
  /** @type {Node | undefined} */
  const factory = parseProgram(parser, code, 'module.js').body.at(-1)?.expression?.arguments?.[0];
  if (factory?.type !== 'FunctionExpression' || factory.params[0]?.name !== 'global') {
    throw new Error("its transformed code is not in Metro's module format");
  }
  const sites = findSites(factory, mappings, outline);
  const header = createHeader(factory.params[0].name, { name, hash, count: outline.length });
  const insertions = [{ offset: getFirstStatementOffset(factory.body), text: header }];
  for (const { index, node, startsStatement } of sites) {
    if (node.type === 'BlockStatement') {
      insertions.push({ offset: getFirstStatementOffset(node), text: createProbeStatement(index) });
    } else if (startsStatement) {
      // A parenthesis would continue a previous statement that has no semicolon.
      insertions.push({ offset: node.start, text: `${createProbe(index)},` });
    } else {
      insertions.push({ offset: node.start, text: ` (${createProbe(index)},` }, { offset: node.end, text: ')' });
    }
  }
  const probedIndexes = new Set([0, ...sites.map(({ index }) => index)]);
  return {
    ...applyInsertions(code, mappings, insertions),
    unprobed: [...outline.keys()].filter((index) => !probedIndexes.has(index)),
    worklets: [...new Set(sites.filter(({ isWorklet }) => isWorklet).map(({ index }) => index))],
  };
}

module.exports = { createProbeStatement, insertProbes };
