// Types shared by all modules of the script.

/** The parameter of the function in which the Go side wraps each bundle. */
declare const options: {
  /** The run ID to use if no script is installed yet. */
  id: string;
  /** The name of the CDP binding through which the script sends messages. */
  binding: string;
  /** The number of the last entry that the supervisor has received from this run. */
  received: number;
};

/** One event. A console message has no kind. */
type Entry = [time: number, level: Level, text: string, kind?: EventKind, data?: object];
type EventKind =
  'exception' | 'request' | 'socket' | 'frame' | 'route' | 'interaction' | 'outcome' | 'task' | 'refresh' | 'hit';
type Level = 'debug' | 'info' | 'warn' | 'error';
type AnyFunction = (...args: any[]) => any;
type Interceptor = (original: AnyFunction, self: unknown, args: ArrayLike<unknown>) => unknown;

/** The value of globalThis.__rnws, which persists when another bundle is installed over this one. */
interface State {
  /** STATE_VERSION of the bundle that created this object. */
  version: number;
  /** The run ID. */
  id: string;
  installedAt: number;
  bundleSeenAt?: number;
  /** Whether a page has had an uncaught error. */
  hasUncaughtError?: boolean;
  /** The number of entries sent so far. */
  sentCount: number;
  /** Entries that are not in a batch yet, as JSON. */
  pendingEntries: string[];
  /** Batches that the supervisor has not acknowledged, oldest first. */
  backlog: { lastEntry: number; json: string }[];
  /** The total length of the backlog's JSON. */
  backlogLength: number;
  /** The backlog of the state that this one replaced, as JSON. */
  replacedBacklog?: string;
  hooks: Record<string, Interceptor>;
  /** By call ID: null while the call's promise is pending, then its reply until that is fetched. */
  replies: Record<string, string | null>;
  /** The last ID assigned to a call's promise or to a tracked promise. */
  lastPromiseId: number;
  /** Whether the prelude installed the script, so that it has recorded every console message of this run. */
  hasStartupLog?: boolean;
  /** Whether the supervisor has made the engine's debugger step once in this run. */
  hasStepState?: boolean;
  guardDeadline?: number;
  retainedGuards?: AnyFunction[];
  guardThread?: (timeoutMs: number) => string;
  releaseThread?: (delayMs: number) => void;
  describeInstallation?: (lastReceived: number) => string;
  heartbeat?: (runId: string, lastStored: number) => string;
  call?: (method: string, argument: unknown) => string;
  poll?: (callId: number) => string;
  /** The objects in console messages that precede the installation, until formatReplay reads them. */
  replayObjects?: ArrayLike<unknown>;
  serializeValues?: (
    getters: (() => unknown)[],
    maxDepth: number,
    maxLength: number,
    reportsSecureFields?: boolean,
  ) => string;
  formatReplay?: (messages: (string | number)[][], objectCount: number) => string;
}

interface SerializeLimits {
  maxDepth: number;
  /** In characters. */
  maxLength: number;
  /** Returns the value to serialize instead of `value`. */
  replace?: (value: unknown) => unknown;
  /** Whether to call getters and toJSON, which run the app's code. */
  runsAppCode: boolean;
}
