import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startAttachedPhone } from './harness.js';

const getFirstValues = (messages) => messages.map(({ args }) => args[0].value);

test('enabling Runtime replays the last 1000 messages before its reply', async (t) => {
  const { cdp } = await startAttachedPhone(t, ['--lenient'], {
    code: 'for (var i = 0; i < 1205; i++) console.log(i);',
  });
  const reply = await cdp.call('Runtime.enable');
  assert.equal(cdp.items.at(-1), reply);

  const [warning, ...replayed] = cdp.consoleMessages;
  assert.equal(warning.type, 'warning');
  assert.match(warning.args[0].value, / 205 messages were discarded/);
  assert.equal(warning.stackTrace, undefined);
  assert.deepEqual(
    getFirstValues(replayed),
    Array.from({ length: 1000 }, (_, i) => i + 205),
  );
  assert.ok(replayed.some(({ timestamp }) => !Number.isInteger(timestamp)));
  assert.ok(Math.abs(replayed[0].timestamp - Date.now()) < 60_000);

  await cdp.call('Runtime.enable');
  assert.equal(cdp.consoleMessages.length, 1001);
});

test('only live messages have previews, and none is sent while Runtime is disabled', async (t) => {
  const { cdp } = await startAttachedPhone(t, ['--lenient'], {
    code: 'function say() { console.warn({ a: 1 }); } say();',
  });
  await cdp.call('Runtime.enable');
  await cdp.evaluate('say()');
  await cdp.call('Runtime.disable');
  await cdp.evaluate('say()');

  const [replayed, liveMessage, ...otherMessages] = cdp.consoleMessages;
  assert.equal(replayed.args[0].preview, undefined);
  assert.deepEqual(liveMessage.args[0].preview.properties, [{ name: 'a', type: 'number', value: '1' }]);
  assert.deepEqual(
    liveMessage.stackTrace.callFrames.map((frame) => frame.functionName),
    ['say', 'global'],
  );
  assert.deepEqual(otherMessages, []);
});

test('events and responses preserve the order in which the app produced them', async (t) => {
  const { cdp } = await startAttachedPhone(t, ['--lenient']);
  await cdp.call('Runtime.addBinding', { name: 'out' });
  await cdp.call('Runtime.enable');
  cdp.items.length = 0;
  await cdp.evaluate('Promise.resolve().then(() => out("d")); out("a"); console.log("b"); "c"');
  await cdp.evaluate('"e"');
  const values = cdp.items.map(({ params, result }) => result?.result.value ?? params.payload ?? params.args[0].value);
  assert.deepEqual(values, ['a', 'b', 'c', 'd', 'e']);
});

test('a binding accepts one string, and notifies only the session that added it while Runtime is disabled', async (t) => {
  const { phone, cdp } = await startAttachedPhone(t);
  const otherSession = await phone.attach();
  await cdp.call('Runtime.addBinding', { name: 'out' });
  await otherSession.evaluate('out("hello")');
  assert.deepEqual(cdp.getEvents('Runtime.bindingCalled'), [{ executionContextId: 1, name: 'out', payload: 'hello' }]);
  assert.deepEqual(otherSession.getEvents('Runtime.bindingCalled'), []);

  for (const invalidCall of ['out()', 'out(1)', 'out("a", "b")']) {
    assert.match((await cdp.evaluate(invalidCall)).exceptionDetails.text, /exactly one string/);
  }
});

test('a binding exists before the next bundle runs, and is removed by a reload after its session ends', async (t) => {
  const { phone, cdp } = await startAttachedPhone(t, [], { code: 'if (globalThis.out) out("early");' });
  await cdp.call('Runtime.addBinding', { name: 'out' });
  await cdp.call('Page.reload');
  const { params } = await cdp.find((message) => message.method);
  assert.deepEqual(params, { executionContextId: 2, name: 'out', payload: 'early' });

  cdp.sendEvent('disconnect');
  const nextSession = await phone.attach();
  assert.equal((await nextSession.evaluate('out("unheard"), typeof out')).result.value, 'function');
  await phone.control('reload');
  assert.equal((await nextSession.evaluate('typeof out')).result.value, 'undefined');
  assert.equal(cdp.getEvents('Runtime.bindingCalled').length, 1);
});

test('an enabled Runtime reports each context and its first messages', async (t) => {
  const { phone, cdp } = await startAttachedPhone(t, ['--lenient'], { code: 'console.log("up");' });
  await cdp.call('Runtime.enable');
  await phone.control('reload');
  await cdp.evaluate('0');
  assert.deepEqual(
    cdp.items.map(({ method }) => method).filter((method) => method?.includes('Context')),
    ['Created', 'Destroyed', 'sCleared', 'Created'].map((suffix) => `Runtime.executionContext${suffix}`),
  );
  assert.deepEqual(getFirstValues(cdp.consoleMessages), ['up', 'up']);
});

test('uncaught errors and rejections go to the handlers in the app, not to debuggers', async (t) => {
  const code =
    'HermesInternal.enablePromiseRejectionTracker({ onUnhandled: (id, e) => out(uncaught + "," + e.message) });';
  const { cdp } = await startAttachedPhone(t, ['--lenient'], { code });
  await cdp.call('Runtime.addBinding', { name: 'out' });
  await cdp.call('Runtime.enable');
  await cdp.evaluate(`
    var late = Promise.reject(new TypeError('handled in time'));
    setTimeout(() => { late.catch(() => {}); Promise.reject(new TypeError('rejected')); throw new Error('thrown'); })`);
  const { params } = await cdp.find((message) => message.method === 'Runtime.bindingCalled');
  assert.equal(params.payload, 'thrown,rejected');
  assert.deepEqual(cdp.getEvents('Runtime.exceptionThrown'), []);
});
