// Persistent state, and the built-ins that the script captures at load.

/** @type {Record<string, any>} */
export const globals = globalThis;

// Captured at load, because apps and their test tools replace these functions.
export const now = Date.now;
export const toJSON = JSON.stringify;

/** Increment this when State changes incompatibly. A state with another version is replaced, which starts a new run. */
const STATE_VERSION = 1;

/**
 * Makes the wrappers of a replaced state call the original functions. The wrappers stay in the app, and would otherwise
 * apply mocks that the supervisor can neither list nor remove.
 * @param {State['hooks']} hooks
 */
function disableHooks(hooks) {
  Object.keys(hooks).forEach((hookKey) => {
    const isConstructor = hookKey.endsWith('NativeRequest');
    hooks[hookKey] = (original, receiver, args) =>
      isConstructor ? Reflect.construct(original, args) : Reflect.apply(original, receiver, args);
  });
}

/**
 * Returns the backlog of a replaced state as JSON, so that its entries are stored exactly once. Every version of the
 * state has these fields; the first one names the counter `sent`.
 * @param {Partial<State> & {sent?: number}} replacedState
 */
function formatReplacedBacklog({ id, sentCount, sent, backlog = [] }) {
  return `{"load":${toJSON(id)},"sent":${sentCount ?? sent ?? 0},"backlog":[${backlog.map((batch) => batch.json)}]}`;
}

/** @type {Partial<State> | undefined} */
const previousState = globals.__rnws;

export const isFirstInstall = previousState?.version !== STATE_VERSION;
if (isFirstInstall) {
  disableHooks(previousState?.hooks || {});
  /** @type {State} */
  const initialState = {
    version: STATE_VERSION,
    id: options.id,
    installedAt: now(),
    sentCount: 0,
    pendingEntries: [],
    backlog: [],
    backlogLength: 0,
    hooks: {},
    replies: {},
    lastPromiseId: 0,
    replacedBacklog: previousState && formatReplacedBacklog(previousState),
    // These two fields describe the engine's debugger, which outlives a replaced state.
    hasStepState: previousState?.hasStepState,
    retainedGuards: previousState?.retainedGuards,
  };
  Object.defineProperty(globals, '__rnws', { value: initialState, configurable: true });
}

/** @type {State} */
export const state = globals.__rnws;

// The engine defines the binding by assignment, which keeps the attributes of an existing property.
Reflect.defineProperty(globals, options.binding, {
  value: globals[options.binding],
  enumerable: false,
  configurable: true,
  writable: true,
});
