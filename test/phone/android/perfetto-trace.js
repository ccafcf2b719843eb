// A Perfetto trace, in protobuf, with one atrace section for each frame.

/** @import { Frame } from "../vitals.js" */

/** @type {(n: number) => number[]} */
const encodeVarint = (n) => (n < 128 ? [n] : [128 + (n % 128), ...encodeVarint(Math.floor(n / 128))]);

/** @type {(id: number, n: number) => Buffer} */
const encodeNumberField = (id, n) => Buffer.from([...encodeVarint(8 * id), ...encodeVarint(n)]);

/** Perfetto pads a size to four bytes. @type {(id: number, ...parts: (Buffer | string)[]) => Buffer} */
function encodeMessageField(id, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = [0, 7, 14, 21].map((shift) => ((body.length >> shift) & 127) | (shift < 21 ? 128 : 0));
  return Buffer.concat([Buffer.from([...encodeVarint(8 * id + 2), ...size]), body]);
}

/** @type {(...parts: Buffer[]) => Buffer} */
const encodePacket = (...parts) => encodeMessageField(1, ...parts);

/** @type {(cpu: number, events: Buffer[]) => Buffer} */
const encodeEventBundle = (cpu, events) => encodePacket(encodeMessageField(1, encodeNumberField(1, cpu), ...events));

/** @type {(timestamp: number, thread: number, text: string) => Buffer} */
const encodePrintEvent = (timestamp, thread, text) =>
  encodeMessageField(
    2,
    encodeNumberField(1, timestamp),
    encodeNumberField(2, thread),
    encodeMessageField(3, encodeMessageField(2, `${text}\n`)),
  );

/** @type {(pid: number, command: string) => Buffer} */
const encodeProcessEntry = (pid, command) =>
  encodeMessageField(1, encodeNumberField(1, pid), encodeMessageField(3, command));

const COMPOSITOR_PID = 500;

/**
 * Each frame ends on a different CPU than it starts on, and the end events are written first. The compositor has a
 * section of the same duration.
 * @type {(app: string, pid: number, frames: Frame[]) => Buffer}
 */
export function encodePerfettoTrace(app, pid, frames) {
  const endEvents = frames.flatMap(({ done }) =>
    [pid, COMPOSITOR_PID].map((threadId) => encodePrintEvent(done, threadId, `E|${threadId}`)),
  );
  const beginEvents = frames.flatMap(({ due }, index) => [
    encodePrintEvent(due, pid, `B|${pid}|Choreographer#doFrame ${index}`),
    encodePrintEvent(due, COMPOSITOR_PID, `B|${COMPOSITOR_PID}|composite`),
  ]);
  return Buffer.concat([
    encodePacket(
      encodeMessageField(
        33,
        encodeMessageField(
          2,
          encodeMessageField(
            1,
            encodeMessageField(1, 'linux.ftrace'),
            encodeMessageField(100, encodeMessageField(3, app)),
          ),
        ),
      ),
    ),
    encodeEventBundle(0, endEvents),
    encodeEventBundle(1, beginEvents),
    encodePacket(
      encodeMessageField(
        2,
        encodeProcessEntry(COMPOSITOR_PID, '/system/bin/surfaceflinger'),
        encodeProcessEntry(pid, app),
      ),
    ),
  ]);
}
