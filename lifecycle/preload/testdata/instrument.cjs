// Transforms functions.tsx with the Metro config of the current directory, instruments and runs it, and prints a report.
// Usage: node instrument.cjs VARIANT..., where a variant is PLATFORM or PLATFORM+compiler.
const assert = require('node:assert');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const vm = require('node:vm');
const { decodeMap } = require('../mappings.cjs');
const { createOutline } = require('../outline.cjs');
const { insertProbes } = require('../probes.cjs');

const root = process.cwd();
const requireFromApp = createRequire(path.join(root, 'package.json'));
const requireFromMetro = createRequire(requireFromApp.resolve('metro/package.json'));
const parser = requireFromMetro('@babel/parser');
const sourcePath = path.join(__dirname, 'functions.tsx');
const source = fs.readFileSync(sourcePath, 'utf8');

async function transform(variant) {
  const [platform, compiler] = variant.split('+');
  const isExpo = 'expo' in requireFromApp('./package.json').dependencies;
  const config = requireFromApp(isExpo ? 'expo/metro-config' : '@react-native/metro-config').getDefaultConfig(root);
  const { getTransformOptions, ...transformerConfig } = config.transformer;
  const customTransformOptions = { __proto__: null, engine: 'hermes', reactCompiler: compiler && 'true' };
  const options = { platform, dev: true, hot: true, minify: false, type: 'module', customTransformOptions };
  Object.assign(options, (await getTransformOptions()).transform, { inlinePlatform: true });
  if (isExpo) options.unstable_transformProfile = 'hermes-stable';
  const worker = requireFromMetro(config.transformerPath);
  const { output } = await worker.transform(transformerConfig, root, path.relative(root, sourcePath), Buffer.from(source), options);
  return output[0].data;
}

async function runModule(code) {
  const createElement = (_type, { children, total }) => ({ children, total });
  const stub = {
    ...{ memo: (component) => component, useCallback: (callback) => callback, useMemo: (compute) => compute() },
    ...{ useState: (value) => [value, () => {}], useAnimatedStyle: () => ({}), jsxDEV: createElement, jsx: createElement },
    c: (size) => Array(size).fill(Symbol.for('react.memo_cache_sentinel')),
  };
  const load = (_id, name) => (name.startsWith('@babel/runtime') ? requireFromApp(name) : stub);
  const module = { exports: {} };
  const context = vm.createContext({ __DEV__: true, $RefreshReg$() {} });
  // Fast Refresh calls each signature's function and reads each export.
  context.$RefreshSig$ = () => (type, _key, _reset, listHooks) => (listHooks?.(), type);
  const global = vm.runInContext('globalThis.global = globalThis', context);
  context.__d = (factory) => factory(global, load, load, load, module, module.exports, []);
  vm.runInContext(code, context);
  Object.values(module.exports);
  return { result: JSON.stringify(await module.exports.run()), hits: global.__rnwsCoverage?.hits };
}

async function createReport(variant) {
  const { code, map } = await transform(variant);
  const outline = createOutline(parser, source, 'functions.tsx');
  const { mappings, encode } = decodeMap(map, requireFromMetro);
  const instrumented = insertProbes(parser, { name: 'functions.tsx', hash: 'hash', code, mappings, outline });
  if (process.env.PRINT_CODE) console.error(instrumented.code);

  const [lines, instrumentedLines] = [code.split('\n'), instrumented.code.split('\n')];
  assert.equal(instrumentedLines.length, lines.length);
  const newMappings = decodeMap(encode(instrumented.columns), requireFromMetro).mappings;
  assert.equal(newMappings.length, mappings.length);
  mappings.forEach(([line, column, ...sourceFields], index) => {
    assert.equal(instrumentedLines[line - 1][newMappings[index][1]], lines[line - 1][column]);
    assert.deepEqual(newMappings[index].slice(2), sourceFields);
  });

  const { result, hits } = await runModule(instrumented.code);
  assert.equal(result, (await runModule(code)).result);
  const toLines = (indexes) => Array.from(indexes, (index) => outline[index].line).sort((a, b) => a - b);
  const executed = toLines(hits.map(({ index }) => index).filter(Boolean));
  return { executed, unprobed: toLines(instrumented.unprobed), worklets: toLines(instrumented.worklets) };
}

(async () => {
  const reports = {};
  for (const variant of process.argv.slice(2)) reports[variant] = await createReport(variant);
  console.log(JSON.stringify(reports));
})();
