// Appends marked lines to Metro's output file. They bypass process.stdout, since a wrapper such as Turborepo or
// concurrently may buffer that, or add a prefix to each line.

const fs = require('node:fs');
const path = require('node:path');

// This path must match GetPath in lifecycle/tail/follower.go.
const OUTPUT_FILE = path.join(__dirname, '..', 'metro.stdout');

/** @type {number | undefined} */
let fileDescriptor;

/**
 * Throws if the file cannot be written.
 * @param {string} marker One of the markers in lifecycle/tail/lines.go.
 * @param {unknown} value Written as JSON.
 */
function appendRecord(marker, value) {
  fileDescriptor ??= fs.openSync(OUTPUT_FILE, 'a');
  fs.appendFileSync(fileDescriptor, `${marker}${JSON.stringify(value)}\n`);
}

module.exports = { appendRecord };
