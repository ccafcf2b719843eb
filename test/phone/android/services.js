// The adb services of the device: shell, sync (file transfer) and reverse.
import { PassThrough } from 'node:stream';
import { COMMANDS } from './commands.js';
import { runLine } from './shell.js';

/** @import { AdbStream } from "./adbd.js" */
/** @import { Device } from "./device.js" */

const [STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN] = [0, 1, 2, 3, 4];

/**
 * @param {Device} device
 * @param {string} name
 * @returns {((stream: AdbStream) => void) | undefined}
 */
export function findService(device, name) {
  const [, service, options, argument] = /^(\w+)([^:]*):(.*)$/s.exec(name) ?? [];
  if (service === 'shell' || service === 'exec')
    return (stream) => serveShell(device, stream, argument, options.includes(',v2'));
  if (service === 'reverse') return (stream) => stream.end(handleReverse(device.reversePorts, argument));
  if (service === 'sync') return (stream) => serveSync(device, stream);
}

/** @type {(header: Buffer, data: Buffer) => Buffer} */
function encodeFrame(header, data) {
  const size = Buffer.alloc(4);
  size.writeUInt32LE(data.length);
  return Buffer.concat([header, size, data]);
}

/**
 * Calls consume with the buffered bytes until it returns 0. It returns the number of bytes that it consumed.
 * @type {(stream: AdbStream, consume: (buffer: Buffer) => number) => void}
 */
function readFrames(stream, consume) {
  let buffer = Buffer.alloc(0);
  stream.on('data', (data) => {
    buffer = Buffer.concat([buffer, data]);
    for (let consumedCount = consume(buffer); consumedCount > 0; consumedCount = consume(buffer))
      buffer = buffer.subarray(consumedCount);
  });
}

/** @type {(device: Device, stream: AdbStream, line: string, hasPackets: boolean) => Promise<void>} */
async function serveShell(device, stream, line, hasPackets) {
  const stdin = new PassThrough();
  const hangup = new AbortController();
  stream.on('hangup', () => {
    hangup.abort();
    stdin.destroy();
  });
  if (hasPackets) {
    readFrames(stream, (buffer) => {
      if (buffer.length < 5 || buffer.length < 5 + buffer.readUInt32LE(1)) return 0;
      const end = 5 + buffer.readUInt32LE(1);
      if (buffer[0] === STDIN) stdin.write(buffer.subarray(5, end));
      if (buffer[0] === CLOSE_STDIN) stdin.end();
      return end;
    });
  } else stream.pipe(stdin);

  /** @param {number} kind */
  const createWriter = (kind) => (/** @type {string | Buffer} */ data) =>
    void stream.write(hasPackets ? encodeFrame(Buffer.of(kind), Buffer.from(data)) : data);
  const io = { stdin, print: createWriter(STDOUT), printError: createWriter(STDERR), signal: hangup.signal };
  const status = await runLine(line, { ...io, device, commands: COMMANDS, home: '' });
  if (hasPackets) createWriter(EXIT)(Buffer.of(status));
  stream.end();
}

/** @type {(reversePorts: Map<string, string>, request: string) => string} */
function handleReverse(reversePorts, request) {
  const prefixLength = (/** @type {string} */ text) => text.length.toString(16).padStart(4, '0') + text;
  if (request === 'list-forward')
    return prefixLength([...reversePorts].map((sockets) => `host-1 ${sockets.join(' ')}\n`).join(''));
  if (request === 'killforward-all') {
    reversePorts.clear();
    return 'OKAY';
  }
  const [, removedSocket] = /^killforward:(.+)$/.exec(request) ?? [];
  if (removedSocket)
    return reversePorts.delete(removedSocket) ? 'OKAY' : `FAIL${prefixLength(`listener '${removedSocket}' not found`)}`;
  const [, noRebind, local, host] = /^forward:(norebind:)?([^;]+);(.+)$/.exec(request) ?? [];
  if (!host) return `FAIL${prefixLength('not a reverse forwarding command')}`;
  if (noRebind && reversePorts.has(local)) return `FAIL${prefixLength('cannot rebind existing socket')}`;
  reversePorts.set(local, host);
  return 'OKAY';
}

/** @type {(device: Device, stream: AdbStream) => void} */
function serveSync(device, stream) {
  let path = '';
  /** @type {Buffer[]} */
  let chunks = [];
  const sendReply = (/** @type {string} */ id, text = '') =>
    stream.write(encodeFrame(Buffer.from(id), Buffer.from(text)));
  readFrames(stream, (buffer) => {
    if (buffer.length < 8) return 0;
    const id = buffer.toString('ascii', 0, 4);
    // The number after DONE is a modification time, not a length.
    const end = id === 'DONE' ? 8 : 8 + buffer.readUInt32LE(4);
    if (buffer.length < end) return 0;
    const data = buffer.subarray(8, end);
    if (id === 'SEND') {
      path = data.toString().replace(/,\d+$/, '');
      chunks = [];
    } else if (id === 'DATA') chunks.push(data);
    else if (id === 'STAT') stream.write(Buffer.concat([Buffer.from(id), Buffer.alloc(12)]));
    else if (id !== 'DONE') stream.end();
    else if (device.files.write(path, Buffer.concat(chunks))) sendReply('OKAY');
    else sendReply('FAIL', "couldn't create file: Read-only file system");
    return end;
  });
}
