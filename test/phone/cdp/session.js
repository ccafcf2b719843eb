import { reportViolation } from '../device/report.js';
import { DebuggerState } from './debugger-state.js';
import { CdpError, METHOD_NOT_FOUND, Violation } from './errors.js';
import { ObserverRule } from './observer-rule.js';
import { parseCdpRequest } from './request.js';

/** @import { Phone } from "../device/phone.js" */
/** @import { CdpRequest } from "../messages.js" */

const IDLE_POLL_MS = 100;
const LAST_SDK_WITHOUT_OWN_DEBUGGER = 57;
const UNSUPPORTED_CLIENT_NOTICE =
  '\x1b[48;2;253;247;231m\x1b[30m\x1b[1mNOTE: \x1b[22mYou are using an unsupported debugging client. ' +
  'Use the Dev Menu in your app (or type `j` in the Metro terminal) to open React Native DevTools.';

/**
 * One debugger connection, as implemented by React Native's native layer. It persists across reloads, and forwards
 * unhandled methods to the engine.
 */
export class Session {
  /** @type {Set<string>} */
  bindings = new Set();
  runtimeEnabled = false;
  debugger = new DebuggerState();
  #phone;
  #rule;
  /** The id of the session's latest context, whose events can still arrive while it stops. */
  #contextId;
  /**
   * React Native sends one "unsupported client" notice to a client that does not identify itself as React Native
   * DevTools.
   */
  #isNoticePending = true;
  /** @type {NodeJS.Timeout | undefined} */
  #idleTimer;

  /**
   * @param {number} id
   * @param {Phone} phone
   * @param {(text: string) => void} sendText
   */
  constructor(id, phone, sendText) {
    this.id = id;
    this.sendText = sendText;
    this.#phone = phone;
    this.#contextId = phone.thread?.contextId;
    this.#rule = phone.options.lenient ? undefined : new ObserverRule();
    phone.thread?.post({ type: 'session-started', session: id });
  }

  /** @param {string} text */
  receive(text) {
    reportViolations(() => {
      const request = parseCdpRequest(text);
      this.#phone.inspector.methods.push(request.method);
      const isDevTools = this.#phone.options.debugging && request.method === 'ReactNativeApplication.enable';
      if (isDevTools || this.#isExpoCli(request)) this.#rule = undefined;
      this.#rule?.checkRequest(request, {
        hasContext: this.#phone.thread !== undefined,
        hasBinding: this.bindings.size > 0,
        runtimeEnabled: this.runtimeEnabled,
        mayDebug: this.#phone.options.debugging || this.#phone.options.interruptFault,
        isDebugging: this.debugger.enabled,
      });
      this.debugger.recordRequest(request);
      this.#handleRequest(request);
    });
  }

  end() {
    clearInterval(this.#idleTimer);
    this.#phone.thread?.post({ type: 'session-ended', session: this.id });
  }

  onContextCreated() {
    this.#contextId = this.#phone.thread?.contextId;
    if (this.runtimeEnabled) this.#announceContext();
    this.#watchIdleTime();
  }

  /** @param {number} executionContextId */
  onContextDestroyed(executionContextId) {
    this.#rule?.onContextDestroyed();
    if (!this.runtimeEnabled) return;
    this.#send({ method: 'Runtime.executionContextDestroyed', params: { executionContextId } });
    this.#send({ method: 'Runtime.executionContextsCleared' });
  }

  /**
   * @param {string} name
   * @param {string} payload
   */
  onBindingCalled(name, payload) {
    if (!this.bindings.has(name)) return;
    this.#send({ method: 'Runtime.bindingCalled', params: { executionContextId: this.#contextId, name, payload } });
  }

  /**
   * The proxy does not identify debuggers. Expo CLI's debugger is recognized by enabling Runtime without adding a
   * binding.
   * @param {CdpRequest} request
   */
  #isExpoCli({ method }) {
    return (
      this.#phone.expoSdk > LAST_SDK_WITHOUT_OWN_DEBUGGER && method === 'Runtime.enable' && this.bindings.size === 0
    );
  }

  /** @param {CdpRequest} request */
  #handleRequest(request) {
    const { id, method, params } = request;
    const { thread, options } = this.#phone;
    switch (method) {
      case 'Runtime.enable':
      case 'Runtime.disable':
        this.runtimeEnabled = method === 'Runtime.enable';
        this.#watchIdleTime();
        if (!thread) break;
        if (this.runtimeEnabled) this.#announceContext();
        return this.#passToEngine(request);
      case 'Runtime.addBinding':
        this.bindings.add(params.name);
        thread?.post({ type: 'add-binding', name: params.name });
        break;
      case 'Runtime.removeBinding':
        this.bindings.delete(params.name);
        break;
      case 'Runtime.evaluate':
        return options.noEvaluate
          ? this.#send(CdpError.unsupported(method).toResponse(id))
          : this.#passToEngine(request);
      case 'Page.reload':
        this.#phone.requestReload();
        break;
      case 'ReactNativeApplication.enable':
        this.#isNoticePending = false;
        this.#send({ method: 'ReactNativeApplication.metadataUpdated', params: this.#getMetadata() });
        break;
      case 'ReactNativeApplication.disable':
      case 'Log.enable':
      case 'Log.disable':
      case 'Overlay.setPausedInDebuggerMessage':
        break;
      default:
        return this.#passToEngine(request);
    }
    this.#send({ id, result: {} });
  }

  /** @param {CdpRequest} request */
  #passToEngine(request) {
    const { thread } = this.#phone;
    if (thread) thread.post({ type: 'request', session: this.id, request });
    // Without an engine, React Native reports every method as unknown.
    else this.#send(new CdpError(METHOD_NOT_FOUND, request.method).toResponse(request.id));
  }

  #announceContext() {
    const id = this.#contextId;
    if (this.#isNoticePending) {
      this.#isNoticePending = false;
      const args = [{ type: 'string', value: UNSUPPORTED_CLIENT_NOTICE }];
      this.#send({
        method: 'Runtime.consoleAPICalled',
        params: { type: 'info', timestamp: Date.now(), args, executionContextId: id, context: 'main#InstanceAgent' },
      });
    }
    this.#send({ method: 'Runtime.executionContextCreated', params: { context: { id, origin: '', name: 'main' } } });
  }

  #getMetadata() {
    const { appId, options, reactNative } = this.#phone;
    return {
      appIdentifier: appId,
      deviceName: options.name,
      integrationName: 'Android Bridgeless (ReactHostImpl)',
      platform: 'android',
      reactNativeVersion: reactNative && `${reactNative.major}.${reactNative.minor}.${reactNative.patch}`,
    };
  }

  #watchIdleTime() {
    clearInterval(this.#idleTimer);
    const { thread } = this.#phone;
    const rule = this.#rule;
    if (!rule || !thread || !this.runtimeEnabled) return;
    let countedIdleMs = thread.idleMs;
    this.#idleTimer = setInterval(() => {
      // A stopped thread reports an idle time of zero.
      const idleMs = Math.max(thread.idleMs, countedIdleMs);
      reportViolations(() => rule.addIdleTime(idleMs - countedIdleMs));
      countedIdleMs = idleMs;
    }, IDLE_POLL_MS);
  }

  /** @param {object} message */
  #send(message) {
    this.sendText(JSON.stringify(message));
  }
}

/** @param {() => void} action */
function reportViolations(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    reportViolation(error.message);
  }
}
