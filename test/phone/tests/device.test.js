import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startAttachedPhone, startPhone } from './harness.js';

test("an Expo manifest names the entry and the app's id", async (t) => {
  const entry = '/apps/shop/index.bundle';
  const manifest = {
    launchAsset: { url: `http://metro.invalid:1${entry}?platform=android` },
    extra: { expoClient: { android: { package: 'com.example.shop' } } },
  };
  const phone = await startPhone(t, ['--name', 'Pixel 9'], { entry, manifest });
  await phone.waitForEvent('booted');
  const { query } = await phone.metro.waitForSocket('/inspector/device');
  assert.deepEqual([query.app, query.name], ['com.example.shop', 'Pixel 9']);
});

test('several debuggers are offered only by a recent React Native, without --single-debugger', async (t) => {
  const getCapabilities = async (flags, app) => (await (await startPhone(t, flags, app)).getPage()).capabilities;
  assert.equal((await getCapabilities([], {})).supportsMultipleDebuggers, true);
  assert.equal((await getCapabilities(['--single-debugger'], {})).supportsMultipleDebuggers, false);
  assert.equal((await getCapabilities([], { minor: 81 })).supportsMultipleDebuggers, undefined);
});

test('a bundle error leaves no context until a successful reload', async (t) => {
  const app = { buildError: 'Unexpected token' };
  const phone = await startPhone(t, [], app);
  assert.equal((await phone.waitForEvent('bundle-error')).message, 'Unexpected token');
  assert.equal((await phone.control('dump')).error, 'Unexpected token');
  const cdp = await phone.attach();
  assert.equal((await cdp.call('Runtime.evaluate', { expression: '1' })).error.code, -32601);

  app.buildError = undefined;
  await phone.control('reload');
  assert.equal((await cdp.evaluate('1')).result.value, 1);
});

test("Metro's broadcast and DevSettings reload the app, and a reload recovers a blocked app", async (t) => {
  const { phone, cdp } = await startAttachedPhone(t);
  await cdp.evaluate('var marker = 1');
  (await phone.metro.waitForSocket('/message')).socket.send(JSON.stringify({ version: 2, method: 'reload' }));
  await phone.waitForEvent('booted', 2);
  assert.equal((await cdp.evaluate('nativeModuleProxy.DevSettings.reload(), typeof marker')).result.value, 'undefined');
  await phone.waitForEvent('booted', 3);

  await cdp.evaluate('Promise.resolve().then(() => { for (;;); })');
  await phone.control('reload');
  assert.equal((await cdp.evaluate('"free"')).result.value, 'free');
});

test('with --hold-inspector the phone connects on command, and reconnects with the same id', async (t) => {
  const phone = await startPhone(t, ['--hold-inspector']);
  await phone.waitForEvent('booted');
  assert.ok(phone.metro.sockets.items.every(({ path }) => path !== '/inspector/device'));

  await phone.control('join-inspector');
  const firstConnection = await phone.metro.waitForSocket('/inspector/device');
  await phone.control('redial');
  const secondConnection = await phone.metro.waitForSocket('/inspector/device', 2);
  secondConnection.socket.terminate();
  const thirdConnection = await phone.metro.waitForSocket('/inspector/device', 3);
  assert.deepEqual([secondConnection.query, thirdConnection.query], [firstConnection.query, firstConnection.query]);
});

test('control runs code without CDP, and lists the CDP methods received', async (t) => {
  const { phone, cdp } = await startAttachedPhone(t);
  assert.deepEqual((await phone.control('eval', { code: '({ sum: 1 + 1 })' })).result, { sum: 2 });
  assert.equal((await phone.control('eval', { code: 'throw new Error("loose")' })).error, 'Error: loose');
  assert.deepEqual((await cdp.evaluate('uncaught')).result.value, ['loose']);
  assert.deepEqual((await phone.control('requests')).result, ['Runtime.evaluate']);
  assert.equal((await phone.control('dance')).error, 'unknown command "dance"');
});

test('a tap hits the topmost view, and fails for an occluded view', async (t) => {
  const code = `
    var ui = nativeFabricUIManager, touched = [];
    ui.registerEventHandler((handle, name) => touched.push(handle + ' ' + name));
    ui.completeRoot(11, [
      ui.createNode(2, 'RCTView', 11, { testID: 'under', height: 100 }, 'under'),
      ui.createNode(4, 'RCTView', 11, { testID: 'next', height: 50, marginTop: 10 }, 'next'),
      ui.createNode(6, 'RCTView', 11, { position: 'absolute', left: 0, right: 0, height: 80 }, 'cover'),
    ]);`;
  const phone = await startPhone(t, [], { code });
  assert.equal((await phone.control('tap', { testID: 'next' })).result.y, 135);
  assert.match((await phone.control('tap', { testID: 'under' })).error, /occluded/);
  await phone.control('tap', { x: 5, y: 5 });
  assert.deepEqual((await phone.control('eval', { code: 'touched' })).result, [
    'next topTouchStart',
    'next topTouchEnd',
    'cover topTouchStart',
    'cover topTouchEnd',
  ]);
});

test('the app can connect only to loopback', async (t) => {
  const code = `RN$registerCallableModule('RCTDeviceEventEmitter', () => ({
    emit: (name, [, failure]) => name === 'didCompleteNetworkResponse' && out(failure ?? 'done'),
  }));`;
  const { phone, cdp } = await startAttachedPhone(t, [], { code });
  await cdp.call('Runtime.addBinding', { name: 'out' });
  const requestUrl = async (host, id) => {
    const url = `http://${host}:${phone.metro.port}/`;
    await cdp.evaluate(`nativeModuleProxy.Networking.sendRequest('GET', '${url}', ${id}, [], {}, 'text', false, 0)`);
    return (await cdp.find((message) => message.method === 'Runtime.bindingCalled', id)).params.payload;
  };
  assert.equal(await requestUrl('localhost', 1), 'done');
  assert.match(await requestUrl('127.0.0.2', 2), /reaches only 127.0.0.1/);
});

test('the phone exits when its input closes, and on SIGTERM even while the app is busy', async (t) => {
  const idle = await startAttachedPhone(t);
  idle.phone.child.stdin.end();
  assert.deepEqual(await idle.phone.exited, [0, null]);

  const busy = await startAttachedPhone(t);
  await busy.cdp.evaluate('Promise.resolve().then(() => { for (;;); })');
  busy.phone.child.kill('SIGTERM');
  assert.deepEqual(await busy.phone.exited, [null, 'SIGTERM']);
});
