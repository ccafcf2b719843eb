// Hermes implements promises in JavaScript, with enumerable fields and a rejection tracker. This module emulates both
// on V8's promises.
import { Session } from 'node:inspector';
import { types } from 'node:util';
import { app, isLegacy } from './realm.js';

/** @import { Value } from "../messages.js" */

const STATES = ['pending', 'fulfilled', 'rejected'];
const [DEFERRED_STATE, STATE, VALUE, DEFERRED] = isLegacy ? ['_h', '_i', '_j', '_k'] : ['_x', '_y', '_z', '_A'];
const [ON_HANDLE, ON_REJECT] = isLegacy ? ['_l', '_m'] : ['_B', '_C'];
const LIKELY_BUG_DELAY_MS = 100;
const REPORT_DELAY_MS = 2000;

/**
 * Returns the fields that a debugger sees on a promise.
 * @param {Promise<unknown>} promise
 */
export function getPromiseFields(promise) {
  // Only V8's inspector can read a promise's state synchronously.
  const session = new Session();
  /** @type {(method: string, params: object) => Value} */
  const callInspector = (method, params) => {
    let response;
    session.post(method, params, (_error, result) => {
      response = result;
    });
    return response;
  };
  const box = { promise, value: null };
  session.connect();
  Reflect.set(globalThis, 'promiseBox', box);
  try {
    const { objectId } = callInspector('Runtime.evaluate', { expression: 'promiseBox.promise' }).result;
    /** @type {{name: string, value: Value}[]} */
    const slots = callInspector('Runtime.getProperties', { objectId, ownProperties: true }).internalProperties;
    const [state, result] = ['[[PromiseState]]', '[[PromiseResult]]'].map(
      (name) => slots.find((slot) => slot.name === name)?.value,
    );
    if (state.value !== 'pending') {
      callInspector('Runtime.callFunctionOn', {
        objectId,
        functionDeclaration: 'function (value) { promiseBox.value = value; }',
        arguments: [result],
      });
    }
    return { [DEFERRED_STATE]: 0, [STATE]: STATES.indexOf(state.value), [VALUE]: box.value, [DEFERRED]: null };
  } finally {
    Reflect.deleteProperty(globalThis, 'promiseBox');
    session.disconnect();
  }
}

// The app can read the fields as well, in this order.
// V8 reports only rejections that have no handler, and for those this field is 0.
Object.defineProperty(app.Promise.prototype, DEFERRED_STATE, { enumerable: true, value: 0 });
for (const field of [STATE, VALUE]) {
  Object.defineProperty(app.Promise.prototype, field, {
    enumerable: true,
    get() {
      return types.isPromise(this) ? getPromiseFields(this)[field] : undefined;
    },
  });
}

// The library calls these hooks, which the app can read and assign.
Object.assign(app.Promise, { [ON_HANDLE]: null, [ON_REJECT]: null });
const AppPromise = app.Promise;

process.on('unhandledRejection', (reason, promise) => {
  // Only the phone's own promises are instances of this thread's Promise.
  if (promise instanceof Promise) throw reason;
  AppPromise[ON_REJECT]?.(promise, reason);
});

process.on('rejectionHandled', (promise) => AppPromise[ON_HANDLE]?.(promise));

/**
 * Overwrites both hooks, and so replaces any earlier tracker.
 * @param {{allRejections?: boolean, onUnhandled?: (id: number, reason: unknown) => void, onHandled?: (id: number) => void}} options
 */
export function enablePromiseRejectionTracker(options) {
  let nextId = 0;
  /** @type {WeakMap<Promise<unknown>, {timer: number, id?: number}>} */
  const rejections = new WeakMap();

  AppPromise[ON_HANDLE] = (/** @type {Promise<unknown>} */ promise) => {
    const { timer, id } = rejections.get(promise) ?? {};
    if (id === undefined) app.clearTimeout(timer);
    else options.onHandled?.(id);
  };
  AppPromise[ON_REJECT] = (/** @type {Promise<unknown>} */ promise, /** @type {unknown} */ reason) => {
    const isLikelyBug = [app.ReferenceError, app.TypeError, app.RangeError].some((type) => reason instanceof type);
    if (!isLikelyBug && !options.allRejections) return;
    /** @type {{timer: number, id?: number}} */
    const rejection = {
      timer: app.setTimeout(
        () => {
          rejection.id = nextId++;
          options.onUnhandled?.(rejection.id, reason);
        },
        isLikelyBug ? LIKELY_BUG_DELAY_MS : REPORT_DELAY_MS,
      ),
    };
    rejections.set(promise, rejection);
  };
}
