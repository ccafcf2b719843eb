import { Violation } from './errors.js';

/** @import { CdpRequest } from "../messages.js" */

const ENGINE_METHOD = /^(Runtime|Debugger|Profiler|HeapProfiler)\./;
const ATTACH_SEQUENCE = ['Runtime.addBinding', 'Runtime.enable', 'Runtime.callFunctionOn', 'Runtime.disable'];
const NON_ASCII = /\P{ASCII}/u;
const MAX_IDLE_ENABLED_MS = 5000;

/**
 * Validates the requests of a permanently attached debugger. Every engine method except Runtime.evaluate interrupts
 * running JavaScript, which can crash Hermes, and an enabled Runtime domain retains each logged object.
 */
export class ObserverRule {
  #lastStep = -1;
  #enabledInThisContext = false;
  #idleEnabledMs = 0;

  /**
   * @param {CdpRequest} request
   * @param {{hasContext: boolean, hasBinding: boolean, runtimeEnabled: boolean, mayDebug: boolean,
   *   isDebugging: boolean}} session
   */
  checkRequest({ method, params }, session) {
    if (NON_ASCII.test(params.expression ?? params.functionDeclaration ?? '')) {
      throw new Violation(`the source of ${method} is not ASCII`);
    }
    if (method === 'Runtime.evaluate' || !ENGINE_METHOD.test(method)) return;
    if (session.mayDebug && !method.startsWith('Runtime.')) return;
    if (session.isDebugging && method === 'Runtime.getProperties') return;

    const stepIndex = ATTACH_SEQUENCE.indexOf(method);
    if (stepIndex < 0) throw new Violation(`an observer may not send ${method}`);
    if (session.hasContext && stepIndex <= this.#lastStep) {
      const lastMethod = ATTACH_SEQUENCE[this.#lastStep];
      throw new Violation(
        `${method} was received after ${lastMethod}: the attach sequence may run once per JavaScript context`,
      );
    }
    if (method === 'Runtime.enable' && !session.hasBinding) {
      throw new Violation('Runtime.enable was received before Runtime.addBinding');
    }
    if (method === 'Runtime.callFunctionOn' && !session.runtimeEnabled) {
      throw new Violation('Runtime.callFunctionOn was received outside the attach sequence');
    }
    if (method === 'Runtime.enable') this.#idleEnabledMs = 0;
    // During a reload there is no engine to interrupt, so the attach sequence may be repeated.
    if (!session.hasContext) return;
    if (method === 'Runtime.enable') this.#enabledInThisContext = true;
    // A Runtime.disable that ends a sequence interrupted by a reload does not count against the new context.
    const endsEarlierSequence = method === 'Runtime.disable' && session.runtimeEnabled && !this.#enabledInThisContext;
    this.#lastStep = endsEarlierSequence ? -1 : stepIndex;
  }

  onContextDestroyed() {
    this.#lastStep = -1;
    this.#enabledInThisContext = false;
  }

  /** @param {number} ms The additional time that the app has been idle with Runtime enabled. */
  addIdleTime(ms) {
    this.#idleEnabledMs += ms;
    if (this.#idleEnabledMs > MAX_IDLE_ENABLED_MS) {
      throw new Violation(`Runtime was left enabled for over ${MAX_IDLE_ENABLED_MS / 1000} s of idle time`);
    }
  }
}
