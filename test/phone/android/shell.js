// Runs command lines with the device's simulated programs. It never starts a real process.
import { posix } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { formatSeconds } from './logcat.js';
import { isCompleteLine, parseCommandLine, unquote } from './syntax.js';

/** @import { Value } from "../messages.js" */
/** @import { Device } from "./device.js" */
/** @import { SimpleCommand } from "./syntax.js" */

/**
 * @typedef {object} Context
 * @property {Device} device
 * @property {Record<string, Program>} commands
 * @property {string} home The data directory of the app selected by run-as, or ''.
 * @property {Readable} stdin
 * @property {(data: string | Buffer) => void} print
 * @property {(data: string | Buffer) => void} printError
 * @property {AbortSignal} signal Aborted when the caller disconnects.
 *
 * @typedef {(args: string[], context: Context) => Value} Program Returns a nonzero exit status as a number, or throws a Failure.
 */

const NOT_FOUND = 127;

/** Terminates a program with a message on its standard error. */
export class Failure extends Error {
  /** @param {string} message */
  constructor(message, status = 1) {
    super(message);
    this.status = status;
  }
}

/** @type {(path: string, context: Context) => string} */
export function resolvePath(path, { home }) {
  const absolutePath = posix.resolve('/', home, path);
  const isPrivate = absolutePath.startsWith('/data/data/') && !(home && absolutePath.startsWith(`${home}/`));
  if (isPrivate) throw new Failure(`${path}: Permission denied`);
  return absolutePath;
}

/** Runs each line of standard input as it arrives. @type {(context: Context) => Promise<number>} */
export async function runInput(context) {
  let status = 0;
  let pendingInput = '';
  for await (const text of context.stdin.setEncoding('utf8')) {
    pendingInput += text;
    if (!isCompleteLine(pendingInput)) continue;
    status = await runLine(pendingInput, context, status);
    pendingInput = '';
  }
  return status;
}

/** @type {(line: string, context: Context, status?: number) => Promise<number>} */
export async function runLine(line, context, status = 0) {
  try {
    for (const { operator, pipeline } of parseCommandLine(line)) {
      if (context.signal.aborted) break;
      if ((operator === '&&' && status !== 0) || (operator === '||' && status === 0)) continue;
      const variables = { EPOCHREALTIME: formatSeconds(context.device.log.now()), '?': `${status}` };
      status = await runPipeline(pipeline, variables, context);
    }
  } catch (error) {
    if (context.signal.aborted) return 1;
    if (!(error instanceof SyntaxError || error instanceof Failure)) throw error;
    context.printError(`/system/bin/sh: ${error instanceof SyntaxError ? 'syntax error: ' : ''}${error.message}\n`);
    return 1;
  }
  return status;
}

/** @type {(pipeline: SimpleCommand[], variables: Record<string, string>, context: Context) => Promise<number>} */
async function runPipeline([firstCommand, ...nextCommands], variables, context) {
  if (nextCommands.length === 0) return runRedirected(firstCommand, variables, context);
  const pipe = new PassThrough();
  const [, status] = await Promise.all([
    runRedirected(firstCommand, variables, { ...context, print: (data) => void pipe.write(data) }).finally(() =>
      pipe.end(),
    ),
    runPipeline(nextCommands, variables, { ...context, stdin: pipe }),
  ]);
  return status;
}

/** @this {Readable} */
function pushEndOfStream() {
  this.push(null);
}

/** @type {(simple: SimpleCommand, variables: Record<string, string>, context: Context) => Promise<number>} */
function runRedirected({ tokens, stdin, stdout, stderr }, variables, context) {
  const expandToken = (/** @type {string} */ token) => unquote(token, variables);
  const redirectedContext = { ...context };
  if (stdin && stdin !== '/dev/null') throw new SyntaxError(`unexpected '<${stdin}'`);
  if (stdin) redirectedContext.stdin = new Readable({ read: pushEndOfStream });
  if (stdout)
    redirectedContext.print = stdout === '&2' ? context.printError : createFileWriter(expandToken(stdout), context);
  if (stderr)
    redirectedContext.printError =
      stderr === '&1' ? redirectedContext.print : createFileWriter(expandToken(stderr), context);
  return runProgram(tokens.map(expandToken), redirectedContext);
}

/** @type {(path: string, context: Context) => Context['print']} */
export function createFileWriter(path, context) {
  if (path === '/dev/null') return () => {};
  const absolutePath = resolvePath(path, context);
  const { files } = context.device;
  let content = Buffer.alloc(0);
  if (!files.write(absolutePath, content)) throw new Failure(`can't create ${path}: No such file or directory`);
  return (data) => {
    content = Buffer.concat([content, Buffer.from(data)]);
    files.write(absolutePath, content);
  };
}

/** @type {(tokens: string[], context: Context) => Promise<number>} */
export async function runProgram([name, ...args], context) {
  try {
    if (!Object.hasOwn(context.commands, name)) {
      throw new Failure(`/system/bin/sh: ${name}: inaccessible or not found`, NOT_FOUND);
    }
    const status = await context.commands[name](args, context);
    return typeof status === 'number' ? status : 0;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    context.printError(`${error.message}\n`);
    return error.status;
  }
}

/**
 * Returns a program that dispatches on its first argument.
 * @type {(program: string, subcommands: Record<string, Program>) => Program}
 */
export function defineSubcommands(program, subcommands) {
  return ([subcommand, ...args], context) => {
    if (!Object.hasOwn(subcommands, subcommand)) throw new Failure(`${program}: Unknown command: ${subcommand}`, 255);
    return subcommands[subcommand](args, context);
  };
}
