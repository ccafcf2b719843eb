// Workarounds for two defects in Hermes's debugger support.

import { scheduleMicrotask } from './scheduling.js';
import { globals, state } from './state.js';

/** The native memory that Hermes retains for each compilation, until its next garbage collection. */
const COMPILATION_BYTES = 600 * 1024;

const isHermes = globals.HermesInternal !== undefined;
const NativeArrayBuffer = ArrayBuffer;

/** How many compilations may go unaccounted while a call's promise is pending. */
const MAX_DEFERRED_COMPILATIONS = 12;

let unaccountedCompilations = 0;

/**
 * Hermes's garbage collector does not count the memory of compiled code, so repeated evaluates make an idle app grow
 * without limit. It does count an ArrayBuffer, so an unused buffer of the same size triggers collection in time. Code
 * that is still live at that point would stay until a full collection, so the buffer is allocated after the evaluate
 * and its promise have finished.
 */
export function accountForCompilation() {
  if (!isHermes) return;
  unaccountedCompilations++;
  if (state.replies[state.lastPromiseId] === null && unaccountedCompilations < MAX_DEFERRED_COMPILATIONS) return;
  scheduleMicrotask(() => {
    for (; unaccountedCompilations > 0; unaccountedCompilations--) new NativeArrayBuffer(COMPILATION_BYTES);
  });
}

export function describeEngine() {
  const properties = globals.HermesInternal?.getRuntimeProperties?.() || {};
  return {
    isHermes,
    isHermesV1: properties['Static Hermes'] === true,
    version: String(properties['OSS Release Version'] || ''),
    isDebuggerAttached: globals.DebuggerInternal?.isDebuggerAttached === true,
    hasStepState: state.hasStepState === true,
  };
}
