#!/usr/bin/env node
// The command of the npm package rnws. It runs the binary of the platform's package, an optional dependency.
const { spawn } = require('node:child_process');

const packageName = `rnws-${process.platform}-${process.arch}`;
const isWindows = process.platform === 'win32';
const errorExitStatus = 2;

/** @param {string} message @returns {never} */
function exitWithError(message) {
  console.error(`rnws: ${message}`);
  process.exit(errorExitStatus);
}

function resolveBinary() {
  try {
    return require.resolve(`${packageName}/bin/${isWindows ? 'rnws.exe' : 'rnws'}`);
  } catch {
    return exitWithError(
      `the package ${packageName}, which has the binary, is not installed.\n` +
        `Install rnws again without --omit=optional or --no-optional. To install from tarballs, name ${packageName}'s too.\n` +
        'rnws supports macOS, Linux and Windows on x64 and arm64.',
    );
  }
}

/** Runs the binary as a child process, and exits as it does. @param {string} binaryPath @param {string[]} args */
function runChild(binaryPath, args) {
  const child = spawn(binaryPath, args, { stdio: 'inherit' });
  for (const signal of /** @type {const} */ (['SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => child.kill(signal));
  }
  // A terminal sends Ctrl-C to the child too, and a second interrupt would end rnws before it has cleaned up.
  process.on('SIGINT', () => {
    if (!isWindows && !process.stdin.isTTY) child.kill('SIGINT');
  });
  child.on('error', (error) => exitWithError(`cannot run ${binaryPath}: ${error.message}`));
  child.on('exit', (exitStatus, signal) => {
    if (signal === null) process.exit(exitStatus ?? errorExitStatus);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

const binaryPath = resolveBinary();
const args = process.argv.slice(2);
// Node 22.15 and later can replace this process with the binary, which frees Node's memory while `rnws mcp` runs.
const { execve } = /** @type {{execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never}} */ (process);
if (execve && !isWindows) {
  process.removeAllListeners('warning'); // execve is marked experimental
  execve(binaryPath, [binaryPath, ...args], process.env);
}
runChild(binaryPath, args);
