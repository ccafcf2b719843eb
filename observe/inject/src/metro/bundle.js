import { globals, now } from '../core/state.js';

/** Returns the time since the bundle started to run, its snapshot ID, and a stack that contains its URL. */
export function getBundleInfo() {
  const ageMs = (globals.nativePerformanceNow ? globals.nativePerformanceNow() : now()) - globals.__BUNDLE_START_TIME__;
  try {
    // unpackModuleId only does arithmetic, so the error is thrown from inside the bundle and has no side effect.
    globals.__r.unpackModuleId({
      valueOf() {
        throw new Error();
      },
    });
    return { ageMs };
  } catch (thrown) {
    return { ageMs, snapshotId: globals.__rnwsCode?.bundles[0] || '', stack: /** @type {Error} */ (thrown).stack };
  }
}
