// The JS thread: one run of the app, from loading its bundle until the next reload.
import { parentPort, workerData } from 'node:worker_threads';
import { Agent } from './hermes/agent.js';
import { installConsole } from './hermes/console.js';
import { measureLiveHeap } from './hermes/heap.js';
import { enableInterrupts } from './hermes/interrupts.js';
import { serveWhilePaused } from './hermes/pauses.js';
import { app, evaluate } from './hermes/realm.js';
import { installHost, startApp } from './native/host.js';
import { reportUncaught } from './native/tasks.js';
import { postMessage } from './outbox.js';
import { enqueueInput } from './screen/input.js';
import { createScene } from './screen/scene.js';
import { tap } from './screen/touch.js';
import { dumpTree, waitUntilStable } from './screen/tree.js';
import { getVitals } from './vitals.js';

/** @import { Command, Launch, ToApp } from "./messages.js" */

const { bundle, contextId, bindings, listeners, debuggers } = /** @type {Launch} */ (workerData);

/** @type {Map<number, Agent>} */
const agents = new Map();

/** @param {number} session */
function getAgent(session) {
  const agent = agents.get(session) ?? new Agent(session, contextId);
  agents.set(session, agent);
  return agent;
}

/** @param {string} name */
function addBinding(name) {
  Reflect.set(app, name, (/** @type {unknown[]} */ ...args) => {
    const [payload] = args;
    if (args.length !== 1 || typeof payload !== 'string') {
      throw new app.Error('Invalid arguments: should be exactly one string.');
    }
    postMessage({ type: 'binding-called', name, text: payload.toWellFormed() });
  });
}

/** @param {string} code */
function runAsTask(code) {
  let value;
  try {
    value = evaluate(code);
  } catch (error) {
    reportUncaught(error);
    throw error;
  }
  return JSON.parse(JSON.stringify(value) ?? 'null');
}

/** @param {Command} command */
function executeCommand(command) {
  if (command.do === 'dump') return dumpTree();
  if (command.do === 'vitals') return getVitals();
  if (command.do === 'scene') return createScene();
  if (command.do === 'heap') return measureLiveHeap();
  if (command.do === 'input') return enqueueInput(command.events ?? []);
  if (command.do === 'tap') return tap(command);
  if (typeof command.code !== 'string') throw new Error('the eval command requires the string field "code"');
  return runAsTask(command.code);
}

/** @param {ToApp} message */
async function handleMessage(message) {
  switch (message.type) {
    case 'request':
      return getAgent(message.session).serve(message.request);
    case 'session-ended':
      agents.get(message.session)?.disable();
      agents.get(message.session)?.debugger.end();
      return agents.delete(message.session);
    case 'add-binding':
      return addBinding(message.name);
    case 'stop':
      return process.exit();
    case 'command':
      try {
        return postMessage({ type: 'response', id: message.id, result: await executeCommand(message.command) });
      } catch (error) {
        return postMessage({
          type: 'response',
          id: message.id,
          error: error instanceof Error ? error.message : String(error),
        });
      }
  }
}

const receiveMessage = enableInterrupts(handleMessage);
installConsole();
installHost(bundle);
for (const name of bindings) addBinding(name);
for (const session of listeners) getAgent(session).enable();
for (const { session, requests } of debuggers) {
  for (const request of requests) getAgent(session).debugger.handleRequest(request);
}
serveWhilePaused(receiveMessage);
startApp(bundle);
parentPort?.on('message', receiveMessage);
await waitUntilStable();
postMessage({ type: 'booted' });
