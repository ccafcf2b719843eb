import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** @import { AppEvent, Command, FromApp, Launch, ToApp } from "../messages.js" */

const STOP_GRACE_MS = 2000;
const CONGESTION_POLL_MS = 5;

/**
 * The native thread's handle on one JavaScript context. Each context has its own thread, so a busy app cannot block
 * the inspector and a reload frees all of its memory.
 */
export class JsThread {
  #worker;
  #backlog = new Int32Array(new SharedArrayBuffer(4));
  #isCongested;
  /** Characters that have reached this thread but are still counted in the backlog. */
  #unreleasedCount = 0;
  #lastCommandId = 0;
  /** @type {Map<number, {resolve: (result: unknown) => void, reject: (error: Error) => void}>} */
  #commands = new Map();

  /**
   * @param {Omit<Launch, "backlog">} launch
   * @param {{onEvent: (event: AppEvent) => void, isCongested: () => boolean}} callbacks
   */
  constructor(launch, { onEvent, isCongested }) {
    this.contextId = launch.contextId;
    this.#isCongested = isCongested;
    this.#worker = new Worker(new URL('../app.js', import.meta.url), {
      workerData: { ...launch, backlog: this.#backlog },
    });
    /** Whether the app booted before it was stopped. @type {Promise<boolean>} */
    this.booted = new Promise((resolve) => {
      this.#worker.on('message', (/** @type {FromApp} */ message) => {
        if (message.type === 'booted') resolve(true);
        else if (message.type === 'response') this.#handleResponse(message);
        else onEvent(message);
        if ('text' in message) this.#release(message.text.length);
      });
      this.#worker.on('exit', () => {
        resolve(false);
        for (const { reject } of this.#commands.values()) reject(new Error('the app was reloaded'));
      });
    });
  }

  /** The total time for which the context's event loop has been idle. */
  get idleMs() {
    return this.#worker.performance.eventLoopUtilization().idle;
  }

  /** @param {ToApp} message */
  post(message) {
    this.#worker.postMessage(message);
  }

  /** @param {Command} command */
  sendCommand(command) {
    const id = ++this.#lastCommandId;
    this.post({ type: 'command', id, command });
    return new Promise((resolve, reject) => this.#commands.set(id, { resolve, reject }));
  }

  /** Stops the thread after its queued tasks, or terminates it after STOP_GRACE_MS. */
  async stop() {
    const killTimer = setTimeout(() => this.#worker.terminate(), STOP_GRACE_MS);
    this.post({ type: 'stop' });
    await once(this.#worker, 'exit');
    clearTimeout(killTimer);
  }

  /** @param {{id: number, result?: unknown, error?: string}} response */
  #handleResponse({ id, result, error }) {
    const command = this.#commands.get(id);
    this.#commands.delete(id);
    if (error === undefined) command?.resolve(result);
    else command?.reject(new Error(error));
  }

  /** @param {number} characterCount */
  #release(characterCount) {
    const alreadyWaiting = this.#unreleasedCount > 0;
    this.#unreleasedCount += characterCount;
    if (!alreadyWaiting) this.#releaseWhenUncongested();
  }

  #releaseWhenUncongested() {
    if (this.#isCongested()) {
      setTimeout(() => this.#releaseWhenUncongested(), CONGESTION_POLL_MS);
      return;
    }
    Atomics.sub(this.#backlog, 0, this.#unreleasedCount);
    Atomics.notify(this.#backlog, 0);
    this.#unreleasedCount = 0;
  }
}
