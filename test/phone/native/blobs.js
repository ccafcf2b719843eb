// The native store behind Blob, through which React Native's fetch reads every response.
import { randomUUID } from 'node:crypto';
import { createAppPromise } from './tasks.js';

/** @typedef {{blobId: string, offset: number, size: number, type?: string}} BlobHandle */
/** @typedef {{type: "string", data: string} | {type: "blob", data: BlobHandle}} BlobPart */

/** @type {Map<string, Buffer>} */
const blobs = new Map();

/**
 * @param {Buffer} bytes
 * @returns {BlobHandle}
 */
export function storeBlob(bytes) {
  const blobId = randomUUID();
  blobs.set(blobId, bytes);
  return { blobId, offset: 0, size: bytes.length };
}

/** @param {BlobHandle} handle */
export function readBlob({ blobId, offset, size }) {
  const bytes = blobs.get(blobId);
  if (!bytes) throw new Error('The specified blob is invalid');
  return bytes.subarray(offset, offset + size);
}

const finalizer = new FinalizationRegistry((/** @type {string} */ blobId) => blobs.delete(blobId));

/**
 * React Native stores the returned object on each Blob, so the bytes are freed when the Blob is collected.
 * @param {string} blobId
 */
export function createBlobCollector(blobId) {
  const collector = {};
  finalizer.register(collector, blobId);
  return collector;
}

export const blobModules = {
  BlobModule: {
    getConstants: () => ({ BLOB_URI_SCHEME: 'blob', BLOB_URI_HOST: null }),
    /** @type {(parts: BlobPart[], blobId: string) => void} */
    createFromParts(parts, blobId) {
      const chunks = parts.map((part) => (part.type === 'blob' ? readBlob(part.data) : Buffer.from(part.data)));
      blobs.set(blobId, Buffer.concat(chunks));
    },
    /** @param {string} blobId */
    release: (blobId) => blobs.delete(blobId),
  },
  FileReaderModule: {
    /** @param {BlobHandle} blob */
    readAsText: (blob) => createAppPromise(() => readBlob(blob).toString()),
    /** @param {BlobHandle} blob */
    readAsDataURL: (blob) =>
      createAppPromise(
        () => `data:${blob.type || 'application/octet-stream'};base64,${readBlob(blob).toString('base64')}`,
      ),
  },
};
