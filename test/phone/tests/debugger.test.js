import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startAttachedPhone } from './harness.js';

const URL = 'http://127.0.0.1/cart.bundle';
const SOURCE = `globalThis.cart = function (name) {\n\n  { let price = 2;\n    return name + price; }\n};\n//# sourceURL=${URL}`;

async function startPausedPhone(t, flags) {
  const { cdp } = await startAttachedPhone(t, ['--debugging', ...flags]);
  await cdp.call('Debugger.enable');
  await cdp.evaluate(SOURCE);
  const setBreakpoint = async (lineNumber) =>
    (await cdp.call('Debugger.setBreakpointByUrl', { url: URL, lineNumber })).result.locations.length;
  const resolved = [await setBreakpoint(1), await setBreakpoint(3), await setBreakpoint(3)];
  await cdp.evaluate('void setTimeout(() => cart("tea"))');
  const { params } = await cdp.find((message) => message.method === 'Debugger.paused');
  const { objectId } = params.callFrames[0].scopeChain[0].object;
  const locals = (await cdp.call('Runtime.getProperties', { objectId })).result.result.map(({ name }) => name);
  return { cdp, resolved, locals };
}

test('on V1, local is the innermost block, and an evaluate waits for the resume', async (t) => {
  const { cdp, resolved, locals } = await startPausedPhone(t, []);
  assert.deepEqual({ resolved, locals }, { resolved: [0, 1, 1], locals: ['price'] });
  const evaluateId = cdp.send('Runtime.evaluate', { expression: '1' });
  const { id: resumeId } = await cdp.call('Debugger.resume');
  await cdp.find((message) => message.id === evaluateId);
  assert.deepEqual(cdp.items.flatMap((message) => message.id ?? []).slice(-2), [resumeId, evaluateId]);
});

test('legacy Hermes has a scope for each function, and no second breakpoint at one location', async (t) => {
  const { resolved, locals } = await startPausedPhone(t, ['--legacy-hermes']);
  assert.deepEqual({ resolved, locals }, { resolved: [0, 1, 0], locals: ['name', 'price'] });
});
