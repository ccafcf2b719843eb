// Encodes a canvas as PNG or H.264.
import { deflateSync, gzipSync } from 'node:zlib';

/** @import { Canvas } from "./canvas.js" */

export const MACROBLOCK = 16;

/** @param {number} value */
const encodeUint32 = (value) => Buffer.of(value >>> 24, value >>> 16, value >>> 8, value);

/** @type {(kind: string, data: Buffer) => Buffer} */
function encodeChunk(kind, data) {
  const body = Buffer.concat([Buffer.from(kind), data]);
  // A gzip trailer is the CRC-32 that PNG needs, followed by the length.
  const checksum = gzipSync(body, { level: 0 }).subarray(-8, -4).reverse();
  return Buffer.concat([encodeUint32(data.length), body, checksum]);
}

/** @param {Canvas} canvas */
export function encodePng({ width, height, rgb }) {
  const rowSize = width * 3;
  const rows = Buffer.alloc((rowSize + 1) * height);
  for (let y = 0; y < height; y++) rgb.copy(rows, y * (rowSize + 1) + 1, y * rowSize, (y + 1) * rowSize);
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    encodeChunk('IHDR', Buffer.concat([encodeUint32(width), encodeUint32(height), Buffer.of(8, 2, 0, 0, 0)])),
    encodeChunk('IDAT', deflateSync(rows, { level: 1 })),
    encodeChunk('IEND', Buffer.alloc(0)),
  ]);
}

/** Encodes value in Exp-Golomb code. @param {number} value */
function encodeGolomb(value) {
  const digits = (value + 1).toString(2);
  return '0'.repeat(digits.length - 1) + digits;
}

/** Packs a string of bits, padding the last byte with zeros. @param {string} bits */
const packBits = (bits) =>
  Buffer.from((bits.match(/.{1,8}/g) ?? []).map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2)));

/** @type {(header: number, ...parts: Buffer[]) => Buffer} */
const encodeNalUnit = (header, ...parts) => Buffer.concat([Buffer.of(0, 0, 0, 1, header), ...parts]);

/**
 * Encodes the parameter sets of a Baseline stream. Width and height must be multiples of MACROBLOCK.
 * @param {Canvas} canvas
 */
export function encodeH264ParameterSets({ width, height }) {
  const size = encodeGolomb(width / MACROBLOCK - 1) + encodeGolomb(height / MACROBLOCK - 1);
  const sequence = `${[0, 0, 2, 1].map(encodeGolomb).join('')}0${size}11001`;
  return Buffer.concat([
    encodeNalUnit(0x67, Buffer.of(66, 0xc0, 40), packBits(sequence)),
    encodeNalUnit(0x68, packBits('11001110001110001')),
  ]);
}

/**
 * Encodes a key frame of uncompressed macroblocks. No sample is zero, so no emulation prevention bytes are needed.
 * @type {(canvas: Canvas, frameIndex: number) => Buffer}
 */
export function encodeH264KeyFrame({ width, height, rgb }, frameIndex) {
  const rawBlock = encodeGolomb(25);
  const sliceHeader = `${[0, 7, 0].map(encodeGolomb).join('')}0000${encodeGolomb(frameIndex % 2)}001`;
  const planes = [
    [1, 16, 0.257, 0.504, 0.098],
    [2, 128, -0.148, -0.291, 0.439],
    [2, 128, 0.439, -0.368, -0.071],
  ];
  /** @type {Buffer[]} */
  const parts = [];
  for (let top = 0; top < height; top += MACROBLOCK) {
    for (let left = 0; left < width; left += MACROBLOCK) {
      const samples = Buffer.alloc(384);
      let sampleCount = 0;
      for (const [step, base, red, green, blue] of planes) {
        for (let y = top; y < top + MACROBLOCK; y += step) {
          for (let x = left; x < left + MACROBLOCK; x += step) {
            const offset = (y * width + x) * 3;
            samples[sampleCount++] = base + red * rgb[offset] + green * rgb[offset + 1] + blue * rgb[offset + 2];
          }
        }
      }
      parts.push(packBits(parts.length === 0 ? sliceHeader + rawBlock : rawBlock), samples);
    }
  }
  return encodeNalUnit(0x65, ...parts, Buffer.of(0x80));
}
