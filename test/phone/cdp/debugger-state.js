/** @import { CdpRequest } from "../messages.js" */

const FIRST_BREAKPOINT_ID = 100;

/**
 * The state that React Native retains for a session across reloads: whether Debugger is enabled, and the URL
 * breakpoints.
 */
export class DebuggerState {
  enabled = false;
  #nextId = FIRST_BREAKPOINT_ID;
  /** @type {Map<string, CdpRequest>} */
  #breakpoints = new Map();

  /**
   * Records a request. Assigns each breakpoint an id that stays unique across reloads.
   * @param {CdpRequest} request
   */
  recordRequest(request) {
    const { method, params } = request;
    if (method === 'Debugger.enable' || method === 'Debugger.disable') this.enabled = method === 'Debugger.enable';
    if (method === 'Debugger.removeBreakpoint') this.#breakpoints.delete(params.breakpointId);
    if (method !== 'Debugger.setBreakpoint' && method !== 'Debugger.setBreakpointByUrl') return;
    params.breakpointId = String(this.#nextId++);
    if (params.url && this.enabled) this.#breakpoints.set(params.breakpointId, request);
  }

  /** The requests that restore this state in a new engine. @returns {CdpRequest[]} */
  get requests() {
    return this.enabled ? [{ id: 0, method: 'Debugger.enable', params: {} }, ...this.#breakpoints.values()] : [];
  }
}
