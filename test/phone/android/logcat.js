// The device's log buffer and the logcat program.
import { EventEmitter, once } from 'node:events';
import { parseArgs } from 'node:util';
import { Failure } from './shell.js';

/** @import { Program } from "./shell.js" */

/**
 * @typedef {{uid: number, pid: number}} Writer
 * @typedef {Writer & {micros: number, buffer: string, level: string, tag: string, text: string}} Entry
 */

const CAPACITY = 20_000;
const MAX_TEXT = 4068;
const LEVELS = 'VDIWEFS';

/** @param {number} micros */
export const formatSeconds = (micros) => `${Math.floor(micros / 1e6)}.${String(micros % 1e6).padStart(6, '0')}`;

/** The device's log buffer. Emits an `entry` event for each write. */
export class Log extends EventEmitter {
  /** @type {Entry[]} */
  entries = [];
  #offsetMs;
  #lastMicros = 0;

  /** @param {number} offsetMs The device's clock minus the host's. */
  constructor(offsetMs) {
    super();
    this.setMaxListeners(0);
    this.#offsetMs = offsetMs;
  }

  /**
   * Returns the time in microseconds. It increases with every call, because a real write takes longer than a
   * microsecond.
   */
  now() {
    this.#lastMicros = Math.max(
      this.#lastMicros + 1,
      Math.floor((performance.timeOrigin + performance.now() + this.#offsetMs) * 1000),
    );
    return this.#lastMicros;
  }

  /** @type {(writer: Writer, level: string, tag: string, text: string, buffer?: string) => void} */
  write({ uid, pid }, level, tag, text, buffer = 'main') {
    const entry = { uid, pid, micros: this.now(), buffer, level, tag, text: text.slice(0, MAX_TEXT) };
    if (this.entries.push(entry) > 2 * CAPACITY) this.entries = this.entries.slice(-CAPACITY);
    this.emit('entry', entry);
  }
}

/** @type {(entry: Entry, formats: string[]) => string} */
function formatEntry({ micros, uid, pid, level, tag, text }, formats) {
  const padNumber = (/** @type {number} */ value) => String(value).padStart(5);
  const date = new Date(micros / 1000).toISOString().slice(5, 19).replace('T', ' ');
  const [integerPart, fraction] = formatSeconds(micros).split('.');
  const time = `${formats.includes('epoch') ? integerPart.padStart(19) : date}.${fraction.slice(0, formats.includes('usec') ? 6 : 3)}`;
  const uidColumn = formats.includes('uid') ? `${uid === 0 ? ' root' : padNumber(uid)} ` : '';
  let prefix = `${time} ${uidColumn}${padNumber(pid)} ${padNumber(pid)} ${level} ${tag.padEnd(8)}: `;
  if (formats.includes('brief')) prefix = `${level}/${tag.padEnd(8)}(${padNumber(pid)}): `;
  if (formats.includes('raw')) prefix = '';
  return text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => `${prefix}${line}\n`)
    .join('');
}

/** @param {string[]} args */
function readOptions(args) {
  try {
    return parseArgs({
      args,
      allowPositionals: true,
      options: {
        buffer: { type: 'string', short: 'b', multiple: true, default: ['main,system,crash'] },
        format: { type: 'string', short: 'v', multiple: true, default: [] },
        since: { type: 'string', short: 'T' },
        dump: { type: 'boolean', short: 'd' },
        clear: { type: 'boolean', short: 'c' },
        silent: { type: 'boolean', short: 's' },
        pid: { type: 'string' },
      },
    });
  } catch (error) {
    throw new Failure(`logcat: ${/** @type {Error} */ (error).message}`);
  }
}

/** @type {(...args: Parameters<Program>) => Promise<void>} */
export const logcat = async (args, { device: { log }, print, signal }) => {
  const { values, positionals } = readOptions(args);
  if (values.clear) return void log.entries.splice(0);
  const [buffers, formats] = [values.buffer, values.format].map((flagValues) => flagValues.join().split(','));
  const minLevels = new Map([['*', values.silent ? 'S' : 'V']]);
  for (const [tag, level = 'V'] of positionals.map((filter) => filter.split(':'))) minLevels.set(tag, level);

  /** @param {Entry} entry */
  const printEntry = (entry) => {
    const meetsMinLevel =
      LEVELS.indexOf(entry.level) >= LEVELS.indexOf(minLevels.get(entry.tag) ?? minLevels.get('*') ?? 'V');
    const isInBuffer = buffers.includes('all') || buffers.includes(entry.buffer);
    if (meetsMinLevel && isInBuffer && Number(values.pid ?? entry.pid) === entry.pid)
      print(formatEntry(entry, formats));
  };

  // The value of -T is a time if it has a fraction, and an entry count otherwise.
  const [integerPart, fraction] = (values.since ?? '0.0').split('.');
  const sinceMicros = Number(integerPart + fraction?.padEnd(6, '0').slice(0, 6));
  const history =
    fraction === undefined
      ? log.entries.slice(-Number(integerPart))
      : log.entries.filter(({ micros }) => micros >= sinceMicros);
  print('--------- beginning of main\n');
  for (const entry of history) printEntry(entry);
  if (values.dump || signal.aborted) return;
  log.on('entry', printEntry);
  await once(signal, 'abort');
  log.off('entry', printEntry);
};
