// Hermes's Profiler and HeapProfiler domains, implemented with V8's.
import { Session } from 'node:inspector';
import { toHermesColumn, toHermesName } from './positions.js';

/** @import { Profiler } from "node:inspector" */
/** @import { Value } from "../messages.js" */

const SAMPLE_MICROSECONDS = 10_000;
const CHUNK_CHARACTERS = 102_400;
const PHONE_CODE = /^(file|node):/;

/** @type {Session | undefined} */
let session;
/** Hermes has one sampler, which continues when a debugger disconnects. */
let isSampling = false;

/**
 * Calls a V8 inspector method. On the same thread, the response is synchronous.
 * @type {(method: string, params?: object) => Value}
 */
function callInspector(method, params) {
  if (!session) {
    session = new Session();
    session.connect();
  }
  /** @type {unknown} */
  let response;
  session.post(method, params, (error, result) => {
    response = error ?? result;
  });
  if (response instanceof Error) throw response;
  return response;
}

/** @type {(functionName: string, url: string, lineNumber?: number, columnNumber?: number) => Profiler.ProfileNode['callFrame']} */
const createCallFrame = (functionName, url, lineNumber = 0, columnNumber = 0) => ({
  columnNumber,
  functionName,
  lineNumber,
  scriptId: '0',
  url,
});

/**
 * Positions start at 1, and samples outside the app's code are attributed to the root or to a native function.
 * @param {Profiler.Profile} profile
 */
function toHermesProfile({ nodes, samples = [], timeDeltas = [], startTime, endTime }) {
  const [root] = nodes;
  const syntheticIds = new Set(
    nodes.filter(({ callFrame }) => /^\(.*\)$/.test(callFrame.functionName)).map(({ id }) => id),
  );
  const appNodes = nodes.filter((node) => node === root || !syntheticIds.has(node.id));
  return {
    // Simulates a Profiler.start that interrupts running code: the first sample has no timestamp, and startTime is
    // copied from it.
    startTime: 0,
    endTime,
    timeDeltas: [0, ...timeDeltas.map((delta, index) => (index === 0 ? startTime + delta : delta))],
    nodes: appNodes.map(({ id, children = [], callFrame: { functionName, url, lineNumber, columnNumber } }) => {
      const isNative = lineNumber < 0 || PHONE_CODE.test(url);
      const hermesFrame = isNative
        ? createCallFrame(`[Native] ${functionName}`, '[native]')
        : createCallFrame(
            toHermesName(functionName, url, lineNumber, columnNumber).replace(/^anonymous$/, ''),
            url,
            lineNumber + 1,
            toHermesColumn(url, lineNumber, columnNumber) + 1,
          );
      const childIds = children.filter((child) => !syntheticIds.has(child));
      return {
        id,
        callFrame: id === root.id ? createCallFrame('[root]', '[root]') : hermesFrame,
        children: childIds.length ? childIds : undefined,
      };
    }),
    samples: [root.id, ...samples.map((id) => (syntheticIds.has(id) ? root.id : id))],
  };
}

/** @type {Record<string, (send: (event: object) => void) => object | undefined>} */
export const PROFILERS = {
  'Profiler.start'() {
    if (isSampling) return;
    isSampling = true;
    callInspector('Profiler.enable');
    callInspector('Profiler.setSamplingInterval', { interval: SAMPLE_MICROSECONDS });
    return callInspector('Profiler.start');
  },

  'Profiler.stop'() {
    if (!isSampling)
      return {
        profile: { endTime: 0, nodes: [{ callFrame: createCallFrame('[root]', '[root]'), id: 1 }], startTime: 0 },
      };
    isSampling = false;
    return { profile: toHermesProfile(callInspector('Profiler.stop').profile) };
  },

  'HeapProfiler.takeHeapSnapshot'(send) {
    const method = 'HeapProfiler.addHeapSnapshotChunk';
    /** @param {Value} event */
    function forwardChunk({ params: { chunk } }) {
      for (let offset = 0; offset < chunk.length; offset += CHUNK_CHARACTERS)
        send({ method, params: { chunk: chunk.slice(offset, offset + CHUNK_CHARACTERS) } });
    }
    callInspector('HeapProfiler.enable');
    session?.on(method, forwardChunk);
    callInspector('HeapProfiler.takeHeapSnapshot');
    session?.off(method, forwardChunk);
    return callInspector('HeapProfiler.disable');
  },
};
