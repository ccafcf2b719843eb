// Stack traces as Hermes writes them, without the phone's own frames.
import { toHermesColumn, toHermesName } from './positions.js';

const MAX_FRAMES = 64;
const ASYNC_DRIVER_FRAMES = ['next (native)', 'step (address at InternalBytecode.js:1:6731)'];
const PHONE_CODE = /^(file|node):/;

/** A stack that is cheap to capture: V8 resolves the frames only when `stack` is read. */
export class CallStack extends Error {
  /** @returns {{callFrames: object[]}} */
  toStackTrace() {
    const frames = /** @type {ReturnType<typeof toHermesFrames>} */ (/** @type {unknown} */ (this.stack));
    return {
      callFrames: frames
        .filter((frame) => !frame.isNative)
        .map(({ name, url, line, column }) => ({
          columnNumber: column - 1,
          functionName: name,
          lineNumber: line - 1,
          scriptId: getScriptId(url),
          url,
        })),
    };
  }
}

/** @type {Map<string, string>} */
const scriptIds = new Map();

/** @param {string} url */
export function getScriptId(url) {
  const id = scriptIds.get(url) ?? String(scriptIds.size + 1);
  scriptIds.set(url, id);
  return id;
}

/**
 * Node formats the stacks of every context with this thread's Error.prepareStackTrace, so the app's Error has no
 * visible hook.
 * @param {ErrorConstructor} AppError
 */
export function useHermesStacks(AppError) {
  Error.stackTraceLimit = MAX_FRAMES;
  AppError.stackTraceLimit = MAX_FRAMES;
  Error.prepareStackTrace = (error, sites) => {
    if (error instanceof CallStack) return toHermesFrames(sites);
    const header = Error.prototype.toString.call(error);
    // An error in the phone's code retains the phone's frames.
    if (error instanceof Error) return [header, ...sites].join('\n    at ');
    const lines = toHermesFrames(sites).flatMap(({ name, url, line, column, isNative }) => [
      isNative ? `${name} (native)` : `${name} (${url}:${line}:${column})`,
      ...(name.startsWith('?anon_') ? ASYNC_DRIVER_FRAMES : []),
    ]);
    return [header, ...lines].join('\n    at ');
  };
}

/** @param {NodeJS.CallSite[]} sites */
function toHermesFrames(sites) {
  const frames = [];
  for (const site of sites) {
    const url = site.getScriptNameOrSourceURL() ?? '';
    if (PHONE_CODE.test(url)) continue;
    const name = site.getFunctionName();
    const line = site.getLineNumber();
    // An evaluated script has no native caller on Hermes.
    if (name === 'eval' && line === null) continue;
    const sourceName = name && name !== 'eval' ? name : isScriptBody(site) ? 'global' : '';
    const startLine = (site.getEnclosingLineNumber() ?? 0) - 1;
    frames.push({
      name: toHermesName(sourceName, url, startLine, (site.getEnclosingColumnNumber() ?? 0) - 1),
      url,
      line: line ?? 0,
      column: line === null ? 0 : toHermesColumn(url, line - 1, (site.getColumnNumber() ?? 1) - 1) + 1,
      isNative: line === null,
    });
  }
  return frames;
}

/** @param {NodeJS.CallSite} site */
function isScriptBody(site) {
  return site.getEnclosingLineNumber() === 1 && site.getEnclosingColumnNumber() === 1;
}
