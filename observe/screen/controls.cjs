// Lists the JSX elements that accept input, using the project's Babel parser. Reads {files, props} from stdin and
// writes {controls, unparsedFiles} to stdout.
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');

/** Resolves @babel/parser. A strict package manager exposes it only to the packages that depend on it. */
function findParser() {
  const projectRequire = createRequire(path.resolve('package.json'));
  const dependencyChains = [
    [],
    ['@babel/core'],
    ['expo', '@expo/metro-config', '@babel/core'],
    ['react-native', 'babel-jest', '@babel/core'],
  ];
  for (const chain of dependencyChains) {
    try {
      return chain.reduce(
        (parentRequire, name) => createRequire(parentRequire.resolve(`${name}/package.json`)),
        projectRequire,
      )('@babel/parser');
    } catch (_resolveError) {
      // Try the next dependency chain.
    }
  }
  throw new Error('cannot resolve @babel/parser from the project');
}

/** @type {{files: string[], props: string[]}} */
const { files, props } = JSON.parse(fs.readFileSync(0, 'utf8'));
const parser = findParser();
/** @type {object[]} */
const controls = [];
/** @type {string[]} */
const unparsedFiles = [];

/** @param {string} file */
function readControls(file) {
  const code = fs.readFileSync(file, 'utf8');
  if (!props.some((name) => code.includes(name))) return;
  const plugins = ['jsx', 'decorators-legacy', file.endsWith('.tsx') ? 'typescript' : 'flow'];
  const pendingNodes = [parser.parse(code, { sourceType: 'unambiguous', errorRecovery: true, plugins }).program];
  while (pendingNodes.length) {
    const node = pendingNodes.pop();
    for (const key in node)
      if (key !== 'loc' && node[key] && typeof node[key] === 'object') pendingNodes.push(node[key]);
    if (node.type !== 'JSXOpeningElement') continue;
    const attributes = new Map(
      node.attributes.map((/** @type {any} */ attribute) => [attribute.name?.name, attribute.value]),
    );
    if (!props.some((name) => attributes.has(name))) continue;
    const name = code.slice(node.name.start, node.name.end);
    const testID = /** @type {any} */ (attributes.get('testID'))?.value;
    controls.push({ file, line: node.loc.start.line, endLine: node.loc.end.line, name, testID });
  }
}

for (const file of files.filter((name) => /\.(jsx?|tsx)$/.test(name))) {
  try {
    readControls(file);
  } catch (_parseError) {
    unparsedFiles.push(file);
  }
}
process.stdout.write(JSON.stringify({ controls, unparsedFiles }));
