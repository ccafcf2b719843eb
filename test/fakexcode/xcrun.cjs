#!/usr/bin/env node
// Sends its name and arguments to the fake Xcode in the test's process, and writes the response as its own output.
const { connect } = require('node:net');
const { basename, join } = require('node:path');
const { createInterface } = require('node:readline');

/** @type {number} */
const port = require(join(__dirname, 'port.json'));

// The exit status if the test has already ended.
process.exitCode = 70;
const socket = connect(port, '127.0.0.1');
socket.write(`${JSON.stringify([basename(__filename), ...process.argv.slice(2)])}\n`);
// An interrupted recorder still completes its file and responds.
process.once('SIGINT', () => socket.end());
createInterface({ input: socket }).on('line', (line) => {
  /** @type {{out: string, err: string, status: number | null}} */
  const { out, err, status } = JSON.parse(line);
  process.stdout.write(out);
  process.stderr.write(err);
  if (status !== null) process.exitCode = status;
});
