import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startAttachedPhone } from './harness.js';

test('Runtime.evaluate responds as Hermes does', async (t) => {
  const { cdp } = await startAttachedPhone(t, ['--lenient']);
  const evaluateValue = async (expression, options) => (await cdp.evaluate(expression, options)).result.value;

  await t.test('a bare number has six decimals, one in an object is exact', async () => {
    assert.deepEqual((await cdp.evaluate('Math.PI')).result, { type: 'number', value: Number(Math.PI.toFixed(6)) });
    assert.equal(await evaluateValue('1e-7'), 0);
    assert.deepEqual(await evaluateValue('[1e-7]'), [1e-7]);
    assert.equal((await cdp.evaluate('-0')).result.unserializableValue, '-0');
    assert.deepEqual((await cdp.evaluate('7n')).result, { description: '7n', type: '', unserializableValue: '7n' });
  });

  await t.test('an object by value goes through JSON, with its keys sorted', async () => {
    const value = await evaluateValue('({ z: { y: 1, x: 2 }, m: new Map([[1, 2]]), d: new Date(0), f() {} })');
    assert.equal(JSON.stringify(value), '{"d":"1970-01-01T00:00:00.000Z","m":{},"z":{"x":2,"y":1}}');
    assert.ok((await cdp.evaluate('var loop = {}; loop.loop = loop')).exceptionDetails.exception);
  });

  await t.test('a promise is not awaited, and shows its fields', async () => {
    const options = { returnByValue: true, awaitPromise: true };
    assert.deepEqual(await evaluateValue('new Promise(() => {})', options), { _A: null, _x: 0, _y: 0, _z: null });
    assert.deepEqual(await evaluateValue('(async () => [4])()', options), { _A: null, _x: 0, _y: 1, _z: [4] });
    assert.deepEqual(await evaluateValue('Promise.reject("no")', options), { _A: null, _x: 0, _y: 2, _z: 'no' });
  });

  await t.test('an emoji in code does not compile, but its escape does', async () => {
    const { result, exceptionDetails } = await cdp.evaluate('"é😀"');
    assert.deepEqual(result, { type: '' });
    assert.equal(exceptionDetails.text, 'Compiling JS failed: 1:4:Invalid UTF-8 code point 0xd83d, sourceURL: ');
    assert.equal(await evaluateValue('"é\\ud83d\\ude00"'), 'é😀');
    assert.equal(await evaluateValue('"a\\ud83d"'), 'a\ufffd');
  });

  await t.test('a syntax error has a position and no exception', async () => {
    const { result, exceptionDetails } = await cdp.evaluate('\n1 +* 2');
    assert.deepEqual(result, { type: '' });
    assert.match(exceptionDetails.text, /^Compiling JS failed: 2:4:/);
    assert.equal(exceptionDetails.exception, undefined);
    assert.ok((await cdp.evaluate('JSON.parse("{")')).exceptionDetails.exception);
  });

  await t.test('an exception returns its message and stack as text, and its value twice', async () => {
    const { result, exceptionDetails } = await cdp.evaluate('throw new TypeError("bad")');
    assert.match(exceptionDetails.text, /^bad\nTypeError: bad\n {4}at global \(:1:\d+\)$/);
    assert.equal(exceptionDetails.exception.className, 'Error');
    assert.equal(result.subtype, 'error');
    assert.equal((await cdp.evaluate('throw "oops"')).exceptionDetails.text, 'oops\nNo stack');
    assert.equal((await cdp.evaluate('throw {}')).exceptionDetails.text, 'No message\nNo stack');
  });

  await t.test('only var persists after an evaluate, and the globals of Node are absent', async () => {
    await cdp.evaluate('let a = 1; const b = 2; var c = 3');
    assert.equal(
      await evaluateValue('[typeof a, typeof b, c, typeof process].join()'),
      'undefined,undefined,3,undefined',
    );
  });

  await t.test('it waits until the app is idle', async () => {
    await cdp.evaluate(
      'var done; Promise.resolve().then(() => { for (var t = Date.now(); Date.now() - t < 100; ); done = true })',
    );
    assert.equal(await evaluateValue('done'), true);
  });

  await t.test('unknown methods and contexts are errors', async () => {
    for (const method of ['Runtime.awaitPromise', 'Profiler.enable', 'DOM.getDocument']) {
      assert.deepEqual((await cdp.call(method)).error, { code: -32601, message: `Unsupported method '${method}'` });
    }
    assert.equal((await cdp.call('Runtime.evaluate', { expression: '1', contextId: 9 })).error.code, -32600);
  });
});

test('Runtime.callFunctionOn has the rules of Hermes', async (t) => {
  const { cdp } = await startAttachedPhone(t, ['--lenient']);
  const { objectId } = (await cdp.evaluate('({ n: 1 })', {})).result;
  const callFunction = (functionDeclaration, params) =>
    cdp.call('Runtime.callFunctionOn', { functionDeclaration, objectId, returnByValue: true, ...params });

  assert.equal((await callFunction('function () {}')).error.message, 'Runtime domain not enabled');
  await cdp.call('Runtime.enable');

  const args = [{ value: '😀' }, { objectId }, { unserializableValue: '5n' }];
  const reply = await callFunction('function (a, b, c) { return [this.n, a, b === this, typeof c] }', {
    arguments: args,
  });
  assert.deepEqual(reply.result.result.value, [1, '😀', true, 'bigint']);

  assert.equal((await callFunction('function () {}', { executionContextId: 1 })).error.code, -32600);
  assert.equal((await callFunction('function () {}', { objectId: undefined })).error.code, -32600);
  assert.equal((await callFunction('function () {}', { arguments: [{}] })).error.code, -32600);
  assert.equal((await callFunction('function () {} // comment')).error.code, -32603);
  assert.equal((await callFunction('function () { return "😀" }')).error.code, -32603);

  const { result } = await cdp.call('Runtime.getProperties', { objectId, ownProperties: true });
  assert.deepEqual(
    result.result.map(({ name, value }) => [name, value.value]),
    [['n', 1]],
  );
});

test('--no-evaluate rejects Runtime.evaluate', async (t) => {
  const { cdp } = await startAttachedPhone(t, ['--no-evaluate']);
  assert.equal((await cdp.call('Runtime.evaluate', { expression: '1' })).error.code, -32601);
});

test('--legacy-hermes compiles code as Hermes before V1 does', async (t) => {
  const { cdp } = await startAttachedPhone(t, ['--lenient', '--legacy-hermes']);
  const evaluateValue = async (expression) => (await cdp.evaluate(expression)).result.value;

  const { exceptionDetails } = await cdp.evaluate('typeof (async()=>{await 1})().then');
  assert.equal(exceptionDetails.text, 'Compiling JS failed: 1:9:async functions are unsupported, sourceURL: ');
  for (const compile of ['eval', 'Function']) {
    assert.equal(await evaluateValue(`try { ${compile}('class A {}') } catch (error) { error.name }`), 'SyntaxError');
  }
  assert.equal(await evaluateValue('/(?<y>a)/.exec("a").groups.y'), 'a');

  const evaluateInFunction = (body) => evaluateValue(`(function () { ${body} })()`);
  assert.equal(await evaluateInFunction('var f = []; for (let i = 0; i < 3; i++) f.push(() => i); return f[0]()'), 3);
  assert.equal(await evaluateInFunction('const a = "é"; { let a = 2 } return a'), 2);
  assert.equal(
    await evaluateInFunction('var n = 0; for (const x of [1, 2]) { let a; n += a ?? x; a = 9 } return n'),
    3,
  );

  assert.deepEqual(await evaluateValue('Promise.resolve(7)'), { _h: 0, _i: 1, _j: 7, _k: null });
  assert.equal(await evaluateValue('Promise.resolve(7)._j'), 7);
  assert.equal(
    await evaluateValue('[typeof TextDecoder, typeof Symbol.asyncIterator, typeof Symbol()].join()'),
    'undefined,undefined,symbol',
  );
  assert.equal(await evaluateValue('String(function f(a) { return a })'), 'function f(a0) { [bytecode] }');
});
