// The control channel: a test sends commands on standard input to operate and inspect the phone.
import { createInterface } from 'node:readline';
import { exit, writeEvent } from './report.js';

/** @import { Command, Value } from "../messages.js" */
/** @import { Phone } from "./phone.js" */

/** @param {(command: Value) => unknown} executeCommand */
export function serveControl(executeCommand) {
  createInterface({ input: process.stdin })
    .on('line', (line) => line.trim() && handleCommandLine(executeCommand, line))
    .on('close', () => exit(0));
}

/**
 * @param {(command: Value) => unknown} executeCommand
 * @param {string} line
 */
async function handleCommandLine(executeCommand, line) {
  let id = null;
  try {
    const command = JSON.parse(line);
    id = command.id ?? null;
    writeEvent({ id, result: (await executeCommand(command)) ?? null });
  } catch (error) {
    writeEvent({ id, error: /** @type {Error} */ (error).message });
  }
}

/**
 * @param {Phone} phone
 * @param {Command} command
 */
export function performOnPhone(phone, command) {
  switch (command.do) {
    case 'eval':
    case 'tap':
    case 'dump':
    case 'scene':
    case 'heap':
    case 'vitals':
    case 'input':
      return phone.sendCommand(command);
    case 'reload':
      return phone.reload();
    case 'join-inspector':
      return phone.inspector.join();
    case 'redial':
      return phone.inspector.redial();
    case 'requests':
      return phone.inspector.methods;
    default:
      throw new Error(`unknown command ${JSON.stringify(command.do)}`);
  }
}
