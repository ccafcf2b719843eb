// biome-ignore lint/suspicious/noExplicitAny: each view declares the part of a reply that it reads
type Json = any;

interface ApiError {
  code: string;
  message: string;
  next: string;
}

/** One line of a call's reply. */
interface Frame {
  progress?: string;
  text?: string;
  json?: Json;
  error?: ApiError;
  foundFault?: boolean;
  warnings?: string[];
  last?: boolean;
}

interface Binding {
  device: string;
  name: string;
  holder: string;
  proved: boolean;
  proof: { link: string; ok: boolean; detail: string }[];
}

interface Card {
  id: string;
  name: string;
  fullName: string;
  root: string;
  branch: string;
  state: string;
  reason?: string;
  owner: string;
  port: number;
  memory?: { totalMb: number; metroMb: number; servicesMb: number; browserMb: number; devicesMb: number };
  services: { name: string; state: string; port: number; reason?: string }[] | null;
  errors: number;
  lastError: string;
  suiteRunning: boolean;
  routes: Record<string, string> | null;
  build: { text: string; percent?: number; failed: boolean };
  runtimes: { device: string; state: string; code?: { state: string; reason?: string } }[] | null;
  bindings: Binding[] | null;
}

interface Device {
  id: string;
  name: string;
  platform: string;
  state: string;
  remedy?: string;
  holder: string;
  project?: string;
  waiters: string[];
}

interface Overview {
  key: string;
  csrf: string;
  cards: Card[];
  devices: Device[];
}

interface Row {
  seq: number;
  time: string;
  source: string;
  kind: string;
  level: string;
  device?: string;
  /** Empty in a collapsed row. */
  text: string;
  data?: Json;
  family: string;
  title?: string;
  badge?: string;
  message: string;
  session?: string;
  failed?: boolean;
  /** A later event can change or replace the row. */
  provisional?: boolean;
  errorSource?: { location?: string; trace: string };
}

interface RowPage {
  rows: Row[];
  more: boolean;
  next: number;
}

interface MirrorState {
  state: 'connecting' | 'live' | 'blocked' | 'off';
  reason?: string;
  next?: string;
  format?: string;
}

/** A component of the page. It is active until the signal passed to its factory is aborted. */
interface View<Data> {
  element: HTMLElement;
  update(data: Data): void;
}

/** The project and device that a tab of the state pane displays. */
interface TabContext {
  project: string;
  device: string;
  signal: AbortSignal;
}

type Child = Node | string | number | false | null | undefined | Child[];

type Pane = View<{ card: Card; device: string }>;

/** The JSON form of the Go type network.Operation. */
interface GraphQLOperation {
  name: string;
  isRetried?: boolean;
  errorCount?: number;
  errors?: { message: string }[];
}
