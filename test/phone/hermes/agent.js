import { getHeapStatistics } from 'node:v8';
import { CdpError, INTERNAL_ERROR, INVALID_REQUEST, Violation } from '../cdp/errors.js';
import { postMessage } from '../outbox.js';
import { callFunctionOn, evaluateExpression } from './calls.js';
import { consoleListeners, discardReplay, getReplayMessages } from './console.js';
import { DebuggerDomain } from './debugger.js';
import { RemoteObjects } from './objects.js';
import { PROFILERS } from './profilers.js';

/** @import { CdpRequest } from "../messages.js" */
/** @import { ConsoleMessage } from "./console.js" */

/** Hermes's CDP agent for one debugger session and one JavaScript context. */
export class Agent {
  #session;
  #contextId;
  #objects = new RemoteObjects();
  debugger = new DebuggerDomain(this.#objects, (message) => this.#send(message));

  /**
   * @param {number} session
   * @param {number} contextId
   */
  constructor(session, contextId) {
    this.#session = session;
    this.#contextId = contextId;
  }

  /** @param {CdpRequest} request */
  serve(request) {
    try {
      this.#send({ id: request.id, result: this.#execute(request) ?? {} });
    } catch (error) {
      if (error instanceof Violation) return postMessage({ type: 'violation', message: error.message });
      // The app's Proxy traps can throw while its objects are read.
      const cdpError = error instanceof CdpError ? error : new CdpError(INTERNAL_ERROR, String(error));
      this.#send(cdpError.toResponse(request.id));
    }
  }

  enable() {
    if (consoleListeners.has(this.#onConsole)) return;
    for (const message of getReplayMessages()) this.#sendConsole(message, false);
    consoleListeners.add(this.#onConsole);
  }

  disable() {
    consoleListeners.delete(this.#onConsole);
  }

  /** @param {CdpRequest} request */
  #execute({ method, params }) {
    switch (method) {
      case 'Runtime.evaluate':
        this.#requireContext(params.contextId);
        return evaluateExpression(this.#objects, params);
      case 'Runtime.callFunctionOn':
        if (!consoleListeners.has(this.#onConsole)) throw new CdpError(INVALID_REQUEST, 'Runtime domain not enabled');
        this.#requireContext(params.executionContextId);
        return callFunctionOn(this.#objects, params);
      case 'Runtime.enable':
        return this.enable();
      case 'Runtime.disable':
        return this.disable();
      case 'Runtime.getProperties':
        return this.#objects.getProperties(params.objectId, params.generatePreview);
      case 'Runtime.releaseObject':
        return this.#objects.release(params.objectId);
      case 'Runtime.releaseObjectGroup':
        return this.#objects.releaseGroup(params.objectGroup);
      case 'Runtime.discardConsoleEntries':
        return discardReplay();
      case 'Runtime.getHeapUsage': {
        const heap = getHeapStatistics();
        return { totalSize: heap.total_heap_size, usedSize: heap.used_heap_size };
      }
      default:
        if (Object.hasOwn(PROFILERS, method)) return PROFILERS[method]((event) => this.#send(event));
        return this.debugger.handleRequest({ method, params });
    }
  }

  /** @param {number} [id] */
  #requireContext(id = this.#contextId) {
    if (id !== this.#contextId) throw new CdpError(INVALID_REQUEST, `Unknown execution context id: ${id}`);
  }

  /** @param {ConsoleMessage} message */
  #onConsole = (message) => {
    try {
      this.#sendConsole(message, true);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      postMessage({ type: 'violation', message: error.message });
    }
  };

  /**
   * @param {ConsoleMessage} message
   * @param {boolean} generatePreview
   */
  #sendConsole({ type, args, timestamp, stack }, generatePreview) {
    this.#send({
      method: 'Runtime.consoleAPICalled',
      params: {
        args: args.map((value) =>
          this.#objects.toRemoteObject(value, { objectGroup: 'ConsoleObjectGroup', generatePreview }),
        ),
        executionContextId: this.#contextId,
        stackTrace: stack?.toStackTrace(),
        timestamp,
        type,
      },
    });
  }

  /** @param {object} message */
  #send(message) {
    postMessage({ type: 'cdp', session: this.#session, text: JSON.stringify(message) });
  }
}
