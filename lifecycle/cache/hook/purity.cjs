// Static analysis of Babel plugin code. A function can access external state only through global variables and
// modules, so code that uses only PURE_GLOBALS depends only on its source and its arguments.

const fs = require('node:fs');
const { createRequire, isBuiltin } = require('node:module');
const { isKnownPlugin } = require('./plugins.cjs');

/** @typedef {import('./inputs.cjs').Inputs} Inputs */

const MAX_FILE_COUNT = 50;

const PURE_GLOBALS = new Set(
  `Array BigInt Boolean Error Infinity JSON Map Math NaN Number Object Proxy RangeError Reflect RegExp Set String Symbol
   SyntaxError TypeError WeakMap WeakSet arguments console decodeURIComponent encodeURIComponent exports isFinite isNaN
   module parseFloat parseInt undefined`.split(/\s+/),
);

// Properties of Babel's objects and of pure globals that expose paths, files or random numbers.
const IMPURE_PROPERTY =
  /^(filename|filenameRelative|sourceFileName|dirname|cwd|root|projectRoot|paths|require|random|transformFile\w*)$/;

/**
 * Returns the name of the property that a member expression or a pattern's property reads, if it is constant.
 * @param {any} node
 */
function getPropertyName(node) {
  const key = node?.property ?? node?.key;
  return node?.computed ? key?.value : (key?.name ?? key?.value);
}

/**
 * Returns the first input of one file that cannot be digested, or else the modules that it imports.
 * @param {Inputs} inputs Receives the environment variables that the file reads by name.
 * @param {string} file
 * @param {any} babel
 */
function analyzeFile(inputs, file, babel) {
  const options = { configFile: false, babelrc: false, browserslistConfigFile: false, sourceType: 'unambiguous' };
  let externalInput = '';
  /** @type {string[]} */
  const specifiers = [];

  /** @param {any} reference The Babel path of a global variable. */
  function checkGlobal({ node, parent, parentPath }) {
    const member = parent.object === node ? getPropertyName(parent) : undefined;
    if (node.name === 'require') {
      const specifier = (member === 'resolve' ? parentPath.parent : parent).arguments?.[0]?.value;
      if (typeof specifier !== 'string') externalInput ||= 'a computed require';
      else if (!member) specifiers.push(specifier);
    } else if (node.name === 'process') {
      const isLookup = member === 'env' && parentPath.parent.object === parent;
      const variable = isLookup ? getPropertyName(parentPath.parent) : undefined;
      if (variable) inputs.add('environment of a Babel plugin', JSON.stringify([variable, process.env[variable]]));
      else externalInput ||= member ? `process.${member}` : 'process';
    } else if (!PURE_GLOBALS.has(node.name)) {
      externalInput ||= node.name;
    }
  }

  /** @param {any} access The Babel path of a member expression or of an object's property. */
  function checkProperty({ node, parent }) {
    const name = String(getPropertyName(node));
    if (parent.type === 'ObjectExpression' && node.key) return;
    if (IMPURE_PROPERTY.test(name)) externalInput ||= name;
  }

  /** @param {any} declaration The Babel path of a function. */
  function checkPluginParameters(declaration) {
    // Babel passes the config's directory as the third argument of the function that returns the visitor.
    if (declaration.node.params.length < 3) return;
    babel.types.traverseFast(declaration.node.body, (/** @type {any} */ node) => {
      if (getPropertyName(node) === 'visitor') externalInput ||= 'dirname';
    });
  }

  babel.traverse(babel.parseSync(fs.readFileSync(file, 'utf8'), options), {
    ReferencedIdentifier(/** @type {any} */ reference) {
      if (!reference.scope.getBinding(reference.node.name)) checkGlobal(reference);
    },
    'MemberExpression|OptionalMemberExpression|ObjectProperty': checkProperty,
    Function: checkPluginParameters,
    'ImportDeclaration|ExportNamedDeclaration|ExportAllDeclaration'(/** @type {any} */ { node }) {
      if (node.source) specifiers.push(node.source.value);
    },
    'Import|MetaProperty'() {
      externalInput ||= 'import() or import.meta';
    },
  });
  return { externalInput, specifiers };
}

/**
 * Returns the first input of a module or of its imports that cannot be digested, or '' if there is none.
 * @param {Inputs} inputs Receives the files and the environment variables that the code reads.
 * @param {string} entryFile
 * @param {any} babel
 */
function findExternalInput(inputs, entryFile, babel) {
  const files = new Set([entryFile]);
  for (const file of files) {
    if (files.size > MAX_FILE_COUNT) return `more than ${MAX_FILE_COUNT} modules`;
    inputs.addFile(file);
    if (file.endsWith('.json') || isKnownPlugin(file)) continue;
    const { externalInput, specifiers } = analyzeFile(inputs, file, babel);
    const builtin = specifiers.find((specifier) => isBuiltin(specifier) && !/^(node:)?assert$/.test(specifier));
    if (builtin || externalInput) return builtin ? `the module ${builtin}` : externalInput;
    for (const specifier of specifiers) {
      if (!isBuiltin(specifier)) files.add(createRequire(file).resolve(specifier));
    }
  }
  return '';
}

module.exports = { findExternalInput };
