// Decodes an H.264 Annex B stream with WebCodecs. The stream's chunks may be split at any byte.

const SLICE = 1;
const KEY_SLICE = 5;
const SEQUENCE_PARAMETERS = 7;

/** A device sends nothing while its screen is static, so the last NAL unit is complete after this much idle time. */
const IDLE_FLUSH_DELAY_MS = 60;
/** Decoding has failed if no frame is produced within this time. */
const FIRST_FRAME_TIMEOUT_MS = 4000;

/** @param {Uint8Array[]} parts */
function concatBytes(...parts) {
  const result = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    result.set(part, offset);
    offset += part.length;
  }
  return result;
}

/**
 * Returns the index of the next start code (0, 0, 1), or -1.
 * @param {Uint8Array} bytes @param {number} startIndex
 */
function findStartCode(bytes, startIndex) {
  for (let index = bytes.indexOf(1, startIndex + 2); index >= 0; index = bytes.indexOf(1, index + 1)) {
    if (bytes[index - 1] === 0 && bytes[index - 2] === 0) return index - 2;
  }
  return -1;
}

/**
 * @param {(frame: VideoFrame) => void} onFrame
 * @param {() => void} onFailure called at most once
 * @param {AbortSignal} signal
 * @returns {(bytes: ArrayBuffer) => void} A function that accepts the stream's next chunk.
 */
export function createVideoDecoder(onFrame, onFailure, signal) {
  const reportFailure = () => {
    if (!signal.aborted) onFailure();
  };
  const firstFrameTimer = setTimeout(reportFailure, FIRST_FRAME_TIMEOUT_MS);
  if (typeof VideoDecoder === 'undefined') return () => {};
  const decoder = new VideoDecoder({
    output(frame) {
      clearTimeout(firstFrameTimer);
      onFrame(frame);
    },
    error: reportFailure,
  });
  signal.addEventListener('abort', () => {
    if (decoder.state !== 'closed') decoder.close();
  });

  let buffer = new Uint8Array();
  /** @type {Uint8Array[]} */
  let headers = [];
  let timestamp = 0;
  /** @type {number | undefined} */
  let flushTimer;

  /** @param {Uint8Array} unit A NAL unit, including its start code. */
  function decodeUnit(unit) {
    const type = (unit[3] ?? 0) & 31;
    if (type === SEQUENCE_PARAMETERS) {
      const profile = [...unit.subarray(4, 7)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
      decoder.configure({ codec: `avc1.${profile}`, optimizeForLatency: true });
    }
    headers.push(unit);
    if (type !== SLICE && type !== KEY_SLICE) return;
    const data = concatBytes(...headers);
    headers = [];
    decoder.decode(new EncodedVideoChunk({ type: type === KEY_SLICE ? 'key' : 'delta', timestamp, data }));
    timestamp++;
  }

  /** @param {boolean} isIdle */
  function decodeBufferedUnits(isIdle) {
    try {
      for (let start = findStartCode(buffer, 0); start >= 0; start = findStartCode(buffer, 0)) {
        const nextStart = findStartCode(buffer, start + 3);
        if (nextStart < 0 && !isIdle) return;
        decodeUnit(buffer.subarray(start, nextStart < 0 ? undefined : nextStart));
        buffer = buffer.subarray(nextStart < 0 ? buffer.length : nextStart);
      }
    } catch {
      reportFailure();
    }
  }

  return (bytes) => {
    buffer = concatBytes(buffer, new Uint8Array(bytes));
    decodeBufferedUnits(false);
    clearTimeout(flushTimer);
    flushTimer = setTimeout(decodeBufferedUnits, IDLE_FLUSH_DELAY_MS, true);
  };
}
