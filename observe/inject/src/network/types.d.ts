// Types shared by the network modules. The Go side of each is in observe/network.

type HeaderList = [name: string, value: string][];

/** One side of a request. */
interface NetworkMessage {
  headers: HeaderList;
  bytes?: number | undefined;
  body?: string;
  /** Why the body is missing or incomplete. */
  omitted?: string;
}

/** A request, as it is recorded when it starts and again when it ends. */
interface Exchange {
  key: string;
  via: 'xhr' | 'fetch' | 'timing';
  method: string;
  url: string;
  state: 'pending' | 'done' | 'failed' | 'aborted';
  request: NetworkMessage;
  response?: NetworkMessage;
  status?: number;
  error?: string;
  finalUrl?: string;
  milliseconds?: number;
  /** The ids of the rules that applied, joined by commas. */
  rule?: string;
  operations?: GraphQLOperation[];
  /** Why a GraphQL reply was not searched for errors. */
  errorsUnchecked?: string;
}

interface GraphQLOperation {
  name: string;
  type?: string;
  /** Whether `name` is the name of the operation's first field. */
  isAnonymous?: boolean;
  /** The request has a hash or an id in place of the document. */
  isPersisted?: boolean;
  /** The server did not know the hash, and the client then sent the document. */
  isRetried?: boolean | undefined;
  errorCount?: number;
  errors?: { message: string; code: string | undefined; path: string | undefined }[];
}

interface GraphQLRequest {
  /** The parameters that the app sent for each operation. They are never recorded. */
  parameters: any[];
  operations: GraphQLOperation[];
  isBatch: boolean;
  isUpload: boolean;
  hasReply?: boolean;
}

interface WatchedSocket {
  connection: {
    key: string;
    url: string;
    state: 'connecting' | 'open' | 'closed';
    /** Whether the socket was already open when the script was installed. */
    isPartial: boolean;
    isClosedByApp?: boolean;
    error?: string;
    totals: { sent: number; sentBytes: number; received: number; receivedBytes: number; skipped: number };
  };
  startTime: number;
  /** The token bucket that limits the rate of recorded frames. */
  tokens: number;
  refillTime: number;
  /** The frames skipped since the last record. */
  unreportedCount: number;
  isReportScheduled?: boolean;
  isGraphQL?: boolean;
  /** The parameters of each active GraphQL operation, by its id. */
  subscriptions?: Map<unknown, unknown>;
}

/** A request that has started and not yet ended. */
interface PendingRequest {
  exchange: Exchange;
  startTime: number;
  capturesBodies: boolean;
  mock: MockRule | undefined;
  credentials: string | undefined;
  graphql?: GraphQLRequest;
  /** Set while the request waits for this run's settings. */
  deferral?: { body: unknown; resume?: () => void } | undefined;
}

interface MockRule {
  id: string;
  url: string;
  method?: string;
  operation?: string;
  /** For a GraphQL batch: each operation's mocked result, or undefined for one that goes to the server. */
  batchResults?: unknown[];
  /** Without `status` or `fail`, the request is sent after the delay. */
  status?: number;
  fail?: 'error' | 'timeout';
  body?: string;
  contentType?: string;
  delayMs?: number;
  times?: number;
  since?: number;
  isHeld?: boolean;
  hits: number;
}

interface NetworkSettings {
  version: number;
  /** The first matching rule applies. */
  mocks: MockRule[];
  bodies: string[];
}

interface State {
  network?: {
    settings: NetworkSettings;
    lastId: number;
    /** By response: a function that takes the promise of its body, and returns the promise for the app. */
    expoBodyObservers?: WeakMap<object, (bodyPromise: Promise<unknown>) => Promise<unknown>>;
    /** Whether the script was installed before the app's own code ran. */
    isEarly?: boolean;
    /** Set from the prelude's call until this run's settings arrive. */
    deferralQueue?: { patterns: string[]; requests: PendingRequest[]; timer?: unknown } | undefined;
    persistedQueryRequests?: Map<PendingRequest, GraphQLRequest>;
    browserReplyRequests?: WeakMap<object, PendingRequest>;
    expoReplyReaders?: WeakMap<object, () => Promise<string>>;
    readExpoText?: AnyFunction;
    sockets?: WeakMap<object, WatchedSocket | null>;
    hasSocketProxy?: boolean;
    xhrs: WeakMap<object, WatchedXHR>;
  };
}

/** The state of an XMLHttpRequest since its open() call. */
interface WatchedXHR {
  method: string;
  url: unknown;
  headers: HeaderList;
  isAsync: boolean;
  pendingRequest?: PendingRequest | undefined;
  /** The timer of a mock's delay. */
  delayTimer?: unknown;
  /** The properties that a mock has overridden on a browser's XMLHttpRequest. */
  overriddenNames: string[];
}
