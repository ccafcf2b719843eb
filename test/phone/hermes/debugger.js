import { workerData } from 'node:worker_threads';
import { CdpError, INVALID_REQUEST, Violation } from '../cdp/errors.js';
import { captureResult } from './calls.js';
import { isInterrupting } from './interrupts.js';
import {
  addWatcher,
  callInspector,
  currentPause,
  findScriptId,
  getScriptUrl,
  isAppScript,
  pauseAtNextStatement,
  removeWatcher,
  resolveRemoteValue,
  resumeExecution,
} from './pauses.js';
import { getLineText, toHermesColumn, toHermesName } from './positions.js';
import { app } from './realm.js';

/** @import { CdpRequest, Launch, Value } from "../messages.js" */
/** @import { RemoteObjects } from "./objects.js" */

const { contextId, isLegacy } = /** @type {Launch} */ (workerData);
const PAUSE_OBJECTS = { objectGroup: 'backtrace' };

/** V8 rejects a second breakpoint at one location unless its URL pattern differs. */
let lastPatternId = 0;

/** Hermes's Debugger domain, for one session. */
export class DebuggerDomain {
  #objects;
  #send;
  #enabled = false;
  /** Breakpoints by Hermes's id. @type {Map<string, {v8Id: string, locationKey: string, pendingUrl?: string, lineNumber: number}>} */
  #breakpoints = new Map();

  /**
   * @param {RemoteObjects} objects
   * @param {(message: object) => void} send
   */
  constructor(objects, send) {
    this.#objects = objects;
    this.#send = send;
  }

  /** @param {Pick<CdpRequest, "method" | "params">} request */
  handleRequest({ method, params }) {
    switch (method) {
      case 'Debugger.enable':
        this.#enabled = true;
        return addWatcher(this);
      case 'Debugger.disable':
        this.#enabled = false;
        return removeWatcher(this);
      case 'Debugger.setBlackboxPatterns':
        return;
      case 'Debugger.setBreakpointsActive':
        return callInspector(method, params);
      case 'Debugger.setPauseOnExceptions':
        if (params.state === 'caught') throw new CdpError(INVALID_REQUEST, 'Unknown pause-on-exception state: caught');
        return callInspector(method, params);
      case 'Debugger.setBreakpointByUrl':
      case 'Debugger.setBreakpoint':
        return this.#setBreakpoint(params);
      case 'Debugger.removeBreakpoint':
        if (!/^\d+$/.test(params.breakpointId))
          throw new Violation(`breakpointId ${params.breakpointId} is not numeric: Hermes would throw`);
        return this.#removeBreakpoint(params.breakpointId);
      case 'Debugger.pause':
        if (!this.#enabled) throw new CdpError(INVALID_REQUEST, 'Debugger domain not enabled');
        return void (currentPause || isInterrupting || setImmediate(pauseAtNextStatement));
      case 'Debugger.resume':
      case 'Debugger.stepOver':
      case 'Debugger.stepInto':
      case 'Debugger.stepOut':
        requirePause();
        return resumeExecution(method);
      case 'Debugger.evaluateOnCallFrame':
        requirePause();
        return this.#evaluate(params);
      default:
        throw CdpError.unsupported(method);
    }
  }

  /** Removes the URL breakpoints, which persist after Debugger.disable until the session ends. */
  end() {
    for (const id of this.#breakpoints.keys()) this.#removeBreakpoint(id);
    removeWatcher(this);
  }

  /** @param {Value} script */
  onScriptParsed({ scriptId, url, sourceMapURL }) {
    const positions = { endColumn: 0, endLine: 0, startColumn: 0, startLine: 0 };
    const script = { executionContextId: contextId, hash: '', scriptId, scriptLanguage: 'JavaScript', url };
    this.#send({
      method: 'Debugger.scriptParsed',
      params: { ...positions, ...script, sourceMapURL: sourceMapURL || undefined },
    });
    for (const [breakpointId, { pendingUrl, lineNumber }] of this.#breakpoints) {
      if (!url || pendingUrl !== url) continue;
      const location = { columnNumber: 0, lineNumber, scriptId };
      this.#send({ method: 'Debugger.breakpointResolved', params: { breakpointId, location } });
    }
  }

  /** @param {Value} event */
  onPaused({ callFrames, reason, data }) {
    const frames = callFrames.flatMap((/** @type {Value} */ frame, /** @type {number} */ index) =>
      isAppScript(frame.location.scriptId) ? [this.#describeFrame(frame, index)] : [],
    );
    const exceptionFields = reason === 'exception' && { data: { description: String(resolveRemoteValue(data)) } };
    this.#send({ method: 'Debugger.paused', params: { callFrames: frames, ...exceptionFields, reason } });
  }

  onResumed() {
    this.#objects.releaseGroup(PAUSE_OBJECTS.objectGroup);
    this.#send({ method: 'Debugger.resumed' });
  }

  /**
   * On Hermes V1 each block is a scope, and only the innermost is "local". Legacy Hermes has one for each function.
   * @param {Value} frame
   * @param {number} index
   */
  #describeFrame({ functionName, functionLocation, location, scopeChain }, index) {
    /** @type {Value[]} */
    const v8Scopes = scopeChain.filter((/** @type {Value} */ scope) => !['global', 'script'].includes(scope.type));
    const scopes = v8Scopes.map((scope) => resolveRemoteValue(scope.object));
    if (isLegacy) {
      const blocks = scopes.splice(0, v8Scopes.findIndex((scope) => scope.type === 'local') + 1);
      scopes.unshift(Object.assign({}, ...blocks.reverse()));
    }
    const chain = scopes.map((scope, depth) => ({
      ...(depth > 0 && { name: String(depth) }),
      object: this.#objects.toRemoteObject(scope, PAUSE_OBJECTS),
      type: depth > 0 ? 'closure' : 'local',
    }));
    return {
      callFrameId: String(index),
      functionName: toHermesName(
        functionName,
        getScriptUrl(location.scriptId),
        functionLocation?.lineNumber,
        functionLocation?.columnNumber,
      ),
      location: toHermesLocation(location),
      scopeChain: [...chain, { object: this.#objects.toRemoteObject(app, PAUSE_OBJECTS), type: 'global' }],
      this: { type: 'undefined' },
      url: '',
    };
  }

  /** @param {Record<string, Value>} params The native side has added the breakpointId. */
  #setBreakpoint({ breakpointId, url, location, condition, ...position }) {
    if (!this.#enabled) throw new CdpError(INVALID_REQUEST, 'Debugger domain not enabled');
    if (!url && !location) throw new CdpError(INVALID_REQUEST, 'URL required; regex unsupported');
    const { lineNumber, columnNumber: requestedColumn } = location ?? position;
    const pendingUrl = url && findScriptId(url) === undefined ? url : undefined;
    // At column 0 Hermes searches only compiled functions, and those of a new script are not compiled yet.
    if (pendingUrl && requestedColumn === 0) return { breakpointId, locations: [] };
    const columnNumber = resolveColumn(location?.scriptId ?? findScriptId(url), lineNumber, requestedColumn);
    const urlRegex = `^${url?.replace(/\W/g, '\\$&')}$|^$a${++lastPatternId}`;
    const v8Result = location
      ? callInspector('Debugger.setBreakpoint', { location: { ...location, columnNumber }, condition })
      : callInspector('Debugger.setBreakpointByUrl', { urlRegex, lineNumber, columnNumber, condition });
    /** @type {Value[]} */
    let locations = (v8Result?.locations ?? (v8Result ? [v8Result.actualLocation] : [])).map(toHermesLocation);
    const locationKey = `${url ?? location.scriptId}:${lineNumber}:${columnNumber}`;
    const isRejectedDuplicate =
      isLegacy &&
      [...this.#breakpoints.values()].some((existingBreakpoint) => existingBreakpoint.locationKey === locationKey);
    this.#breakpoints.set(breakpointId, { v8Id: v8Result?.breakpointId, locationKey, pendingUrl, lineNumber });
    // V8 moves a breakpoint on a line without a statement to a later line. Hermes does not.
    if (isRejectedDuplicate || locations.some((match) => match.lineNumber !== lineNumber)) {
      this.#removeBreakpoint(breakpointId);
      locations = [];
    }
    return location ? { breakpointId, actualLocation: locations[0] } : { breakpointId, locations };
  }

  /** @param {string} id */
  #removeBreakpoint(id) {
    callInspector('Debugger.removeBreakpoint', { breakpointId: this.#breakpoints.get(id)?.v8Id });
    this.#breakpoints.delete(id);
  }

  /** @param {Record<string, Value>} params */
  #evaluate(params) {
    const callFrameId = currentPause.callFrames[Number(params.callFrameId)]?.callFrameId;
    const response = callInspector('Debugger.evaluateOnCallFrame', {
      callFrameId,
      expression: params.expression,
      silent: true,
    });
    const value = response && resolveRemoteValue(response.result);
    const result = captureResult(this.#objects, params, () => {
      if (response?.exceptionDetails) throw value;
      return value;
    });
    if (result.exceptionDetails && !response?.exceptionDetails) {
      throw new Violation(
        'returnByValue was set for a value that is not JSON-serializable: Hermes would abandon the paused code',
      );
    }
    return result;
  }
}

/** @param {Value} location */
function toHermesLocation({ scriptId, lineNumber, columnNumber }) {
  return { columnNumber: toHermesColumn(getScriptUrl(scriptId), lineNumber, columnNumber), lineNumber, scriptId };
}

/**
 * Returns V8's column for a breakpoint. Hermes takes the last position at or before the requested one, or else the line's first.
 * @param {string | undefined} scriptId Undefined if the script has not loaded yet.
 * @param {number} lineNumber
 * @param {number | undefined} requestedColumn
 */
function resolveColumn(scriptId, lineNumber, requestedColumn) {
  if (!scriptId || requestedColumn === undefined) return requestedColumn;
  const end = { scriptId, lineNumber, columnNumber: getLineText(getScriptUrl(scriptId), lineNumber).length };
  /** @type {Value[]} */
  const candidates =
    callInspector('Debugger.getPossibleBreakpoints', { start: { scriptId, lineNumber }, end })?.locations ?? [];
  const match = candidates.findLast((location) => toHermesLocation(location).columnNumber <= requestedColumn);
  return (match ?? candidates[0])?.columnNumber ?? requestedColumn;
}

function requirePause() {
  if (!currentPause) throw new CdpError(INVALID_REQUEST, 'Debugger is not paused');
}
