import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startAttachedPhone } from './harness.js';

const ADD_BINDING = ['Runtime.addBinding', { name: 'out' }];
const ENABLE = ['Runtime.enable'];
const READ = ['Runtime.callFunctionOn', { functionDeclaration: 'function () {}', executionContextId: 1 }];
const DISABLE = ['Runtime.disable'];
const createEvaluateRequest = (expression, params) => ['Runtime.evaluate', { expression, ...params }];

/** Requests that hang or crash Hermes, which terminate the phone even with --lenient. */
const HAZARDS = [
  ['a missing parameter', /"expression" .* is missing/, [['Runtime.evaluate', {}]]],
  ['a mistyped parameter', /"expression" .* is integer/, [createEvaluateRequest(1)]],
  ['a null parameter', /"objectGroup" .* is null/, [createEvaluateRequest('1', { objectGroup: null })]],
  ['a string id', /"id" .* is string/, [{ id: 'a', method: 'Runtime.enable' }]],
  ['an id over 32 bits', /truncated to 32 bits/, [{ id: 2 ** 32 + 1, method: 'Runtime.enable' }]],
  [
    'a call on a released object',
    /released or unknown object 1/,
    [
      ENABLE,
      createEvaluateRequest('({})'),
      ['Runtime.releaseObject', { objectId: '1' }],
      ['Runtime.callFunctionOn', { functionDeclaration: 'function () {}', objectId: '1' }],
    ],
  ],
  [
    'a preview cut inside a character',
    /abort/,
    [ENABLE, createEvaluateRequest('console.log([new Error("語".repeat(40))])')],
  ],
];

const RULE_VIOLATIONS = [
  ['Runtime left enabled', /left enabled/, [ADD_BINDING, ENABLE]],
  ['a second attach', /once per JavaScript context/, [ADD_BINDING, ENABLE, DISABLE, ENABLE]],
  ['a second read of the replay', /once per JavaScript context/, [ADD_BINDING, ENABLE, READ, READ]],
  ['a call outside the attach sequence', /outside/, [READ]],
  ['an enable without a binding', /before Runtime.addBinding/, [ENABLE]],
  ['source that is not ASCII', /not ASCII/, [createEvaluateRequest('"é"')]],
  ['any other engine method', /may not send Runtime.getHeapUsage/, [['Runtime.getHeapUsage']]],
];

function defineViolationTest(flags, [name, message, requests]) {
  test(`${name} terminates the phone`, async (t) => {
    const { phone, cdp } = await startAttachedPhone(t, flags);
    for (const request of requests) {
      if (Array.isArray(request)) cdp.send(...request);
      else cdp.sendRaw(request);
    }
    assert.match((await phone.waitForEvent('violation')).message, message);
    assert.deepEqual(await phone.exited, [3, null]);
  });
}

async function assertServed(cdp, requests) {
  for (const request of requests) assert.ok((await cdp.call(...request)).result, `${request[0]} returned no result`);
}

describe('violations', { concurrency: 3 }, () => {
  for (const ruleViolation of RULE_VIOLATIONS) defineViolationTest([], ruleViolation);
  for (const hazard of HAZARDS) defineViolationTest(['--lenient'], hazard);

  test('each session may attach once in each context', async (t) => {
    const { phone, cdp } = await startAttachedPhone(t);
    await assertServed(cdp, [
      createEvaluateRequest('1'),
      ADD_BINDING,
      ENABLE,
      READ,
      createEvaluateRequest('1'),
      DISABLE,
    ]);
    await assertServed(await phone.attach(), [ADD_BINDING, ENABLE, DISABLE]);
    await assertServed(cdp, [['Page.reload']]);
    await phone.waitForEvent('booted', 2);
    await assertServed(cdp, [ENABLE, DISABLE, createEvaluateRequest('1')]);
  });

  test('an attach that a reload interrupted can be ended and restarted', async (t) => {
    const { phone, cdp } = await startAttachedPhone(t);
    await assertServed(cdp, [ADD_BINDING, ENABLE]);
    await phone.control('reload');
    await assertServed(cdp, [DISABLE, ADD_BINDING, ENABLE, DISABLE]);
  });

  test('busy time does not count toward the limit on an enabled Runtime', async (t) => {
    const { cdp } = await startAttachedPhone(t);
    const blockingRequest = createEvaluateRequest('Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5500)');
    await assertServed(cdp, [ADD_BINDING, ENABLE, blockingRequest, DISABLE]);
  });

  test("the debugger that a recent Expo CLI attaches is exempt from the observer's rule", async (t) => {
    const manifest = {
      launchAsset: { url: 'http://metro/index.bundle' },
      extra: { expoClient: { sdkVersion: '59.0.0' } },
    };
    const { cdp } = await startAttachedPhone(t, [], { manifest });
    await assertServed(cdp, [createEvaluateRequest('Date.now()'), ENABLE, READ, READ, ENABLE]);
  });
});
