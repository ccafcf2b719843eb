// The messages between the phone's native thread and its JS thread.

/** A value of the app, which can have any type. */
// biome-ignore lint/suspicious/noExplicitAny: the phone cannot know the app's types
export type Value = any;

export type Version = { major: number; minor: number; patch: number };

export type Bundle = {
  url: string;
  code: string;
  reactNative: Version;
  /** The app's configuration, from Expo's manifest. A bare app has none. */
  expoConfig?: Value;
};

export type CdpRequest = { id: number; method: string; params: Record<string, Value> };

/** One input event. Coordinates are in points, and keys have Android's names without KEYCODE_. */
export type Input =
  | { touch: 'down' | 'move' | 'up'; x: number; y: number }
  | { key: string }
  | { character: string }
  | { landscape: boolean }
  | { url: string }
  | { waitMs: number };

/** A drawable element. Colors are ARGB. */
export type Shape = {
  rect: { x: number; y: number; width: number; height: number };
  fill?: number;
  radius?: number;
  border?: { width: number; color: number };
  opacity?: number;
  clips?: boolean;
  text?: {
    value: string;
    size: number;
    lineHeight: number;
    /** The width of a character, if not half of the size. */
    advance?: number;
    color: number;
    isBold?: boolean;
    isOneLine?: boolean;
    align?: string;
    padding?: number;
  };
  /** The attributes in uiautomator's dump. A shape without attributes is omitted from the dump. */
  access?: Record<string, string | boolean | undefined>;
  children?: Shape[];
};

export type Command = { do: string; code?: string; testID?: string; x?: number; y?: number; events?: Input[] };

export type Launch = {
  bundle: Bundle;
  contextId: number;
  /** Bindings to install before the bundle runs. */
  bindings: string[];
  /** Sessions that had Runtime enabled before this context existed. */
  listeners: number[];
  /** The requests that restore each session's Debugger domain before the bundle runs. */
  debuggers: { session: number; requests: CdpRequest[] }[];
  isLegacy: boolean;
  hasInterruptFault: boolean;
  /** A shared counter of the characters that the JS thread has posted and the phone has not sent yet. */
  backlog: Int32Array;
};

export type ToApp =
  | { type: 'request'; session: number; request: CdpRequest }
  | { type: 'session-started' | 'session-ended'; session: number }
  | { type: 'add-binding'; name: string }
  | { type: 'command'; id: number; command: Command }
  | { type: 'stop' };

export type AppEvent =
  | { type: 'cdp'; session: number; text: string }
  | { type: 'binding-called'; name: string; text: string }
  | { type: 'violation'; message: string }
  | { type: 'window'; change: 'keyboard-shown' | 'keyboard-hidden' | 'left' }
  | { type: 'reload' };

export type FromApp =
  AppEvent | { type: 'booted' } | { type: 'response'; id: number; result?: unknown; error?: string };
