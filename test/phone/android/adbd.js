// The device side of adb's transport, which multiplexes streams over one connection from the server.
import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { Duplex } from 'node:stream';

/** @import { Socket } from "node:net" */

const VERSION = 0x01000001;
const HEADER_SIZE = 24;
const MAX_PAYLOAD = 256 << 10;
const AUTH_TOKEN = 1;
const AUTH_SIGNATURE = 2;

/** The stream of one service. adb allows one unacknowledged write, and has no half-close. */
export class AdbStream extends Duplex {
  /** The server's id for this stream, or 0 until the server assigns one. */
  remote = 0;
  #send;
  /** @type {(() => void) | undefined} */
  #onReady;
  #isAckPending = false;

  /** @param {(command: string, remote: number, data?: Buffer) => void} send */
  constructor(send) {
    super();
    this.#send = send;
    this.on('error', () => {});
  }

  /** @param {number} remote */
  onAck(remote) {
    this.remote = remote;
    const callback = this.#onReady;
    this.#onReady = undefined;
    callback?.();
  }

  /** @param {Buffer} data */
  receive(data) {
    this.#isAckPending = true;
    if (this.push(data)) this._read();
  }

  /** @override */
  _read() {
    if (this.#isAckPending) this.#send('OKAY', this.remote);
    this.#isAckPending = false;
  }

  /** @override @type {(chunks: {chunk: Buffer}[], done: () => void) => void} */
  _writev(chunks, done) {
    this.#sendAll(Buffer.concat(chunks.map(({ chunk }) => chunk)), done);
  }

  /** @type {(data: Buffer, done: () => void) => void} */
  #sendAll(data, done) {
    if (data.length === 0) return done();
    const size = this.remote ? MAX_PAYLOAD : 0;
    this.#onReady = () => this.#sendAll(data.subarray(size), done);
    if (size) this.#send('WRTE', this.remote, data.subarray(0, size));
  }

  /** @override @param {() => void} done */
  _final(done) {
    done();
    this.destroy();
  }

  /** Handles a close by the server. Buffered data remains readable. */
  closeByPeer() {
    this.push(null);
    this.emit('hangup');
    if (this.readableLength === 0) this.destroy();
    else this.once('end', () => this.destroy());
  }
}

/** Emits `close`. */
export class Transport extends EventEmitter {
  /**
   * Maps a device socket to a host socket. The entries are lost when the connection closes.
   * @type {Map<string, string>}
   */
  reversePorts = new Map();
  #socket;
  #device;
  #buffer = Buffer.alloc(0);
  #lastId = 0;
  /** @type {Map<number, AdbStream>} */
  #streams = new Map();

  /**
   * @param {Socket} socket
   * @param {object} device
   * @param {string} device.banner
   * @param {boolean} device.isAuthorized
   * @param {(name: string) => ((stream: AdbStream) => void) | undefined} device.findService
   */
  constructor(socket, device) {
    super();
    this.#socket = socket;
    this.#device = device;
    socket.on('data', (data) => this.#parsePackets(data)).on('error', () => {});
    socket.on('close', () => {
      for (const stream of this.#streams.values()) stream.closeByPeer();
      this.emit('close');
    });
  }

  drop() {
    this.#socket.destroy();
  }

  /** Opens a stream to a socket on the server's machine. @param {string} name */
  open(name) {
    const stream = this.#newStream();
    this.#send('OPEN', this.#lastId, 0, Buffer.from(`${name}\0`));
    return stream;
  }

  #newStream() {
    const id = ++this.#lastId;
    const stream = new AdbStream((command, remote, data) => this.#send(command, id, remote, data));
    this.#streams.set(id, stream);
    return stream.on('close', () => this.#streams.delete(id) && this.#send('CLSE', id, stream.remote));
  }

  /** @type {(command: string, arg0: number, arg1: number, data?: Buffer) => void} */
  #send(command, arg0, arg1, data = Buffer.alloc(0)) {
    const header = Buffer.alloc(HEADER_SIZE);
    header.write(command);
    // This version of the protocol has no checksum.
    for (const [index, word] of [arg0, arg1, data.length, 0, ~header.readUInt32LE(0) >>> 0].entries()) {
      header.writeUInt32LE(word, 4 + 4 * index);
    }
    this.#socket.write(Buffer.concat([header, data]));
  }

  /** @param {Buffer} data */
  #parsePackets(data) {
    let remaining = Buffer.concat([this.#buffer, data]);
    while (remaining.length >= HEADER_SIZE && remaining.length >= HEADER_SIZE + remaining.readUInt32LE(12)) {
      const end = HEADER_SIZE + remaining.readUInt32LE(12);
      this.#handlePacket(
        remaining.toString('ascii', 0, 4),
        remaining.readUInt32LE(4),
        remaining.readUInt32LE(8),
        remaining.subarray(HEADER_SIZE, end),
      );
      remaining = remaining.subarray(end);
    }
    this.#buffer = remaining;
  }

  /** @type {(command: string, remote: number, local: number, data: Buffer) => void} */
  #handlePacket(command, remote, local, data) {
    const stream = this.#streams.get(local);
    if (command === 'CNXN' && this.#device.isAuthorized) {
      this.#send('CNXN', VERSION, MAX_PAYLOAD, Buffer.from(this.#device.banner));
    } else if (command === 'CNXN' || (command === 'AUTH' && remote === AUTH_SIGNATURE)) {
      this.#send('AUTH', AUTH_TOKEN, 0, randomBytes(20));
    } else if (command === 'OPEN') this.#accept(remote, data.toString().split('\0')[0]);
    else if (command === 'OKAY') stream?.onAck(remote);
    else if (command === 'WRTE') stream?.receive(data);
    else if (command === 'CLSE' && this.#streams.delete(local)) stream?.closeByPeer();
  }

  /** @type {(remote: number, name: string) => void} */
  #accept(remote, name) {
    const serveStream = this.#device.findService(name);
    if (!serveStream) return this.#send('CLSE', 0, remote);
    const stream = this.#newStream();
    stream.onAck(remote);
    this.#send('OKAY', this.#lastId, remote);
    serveStream(stream);
  }
}
