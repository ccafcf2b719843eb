// Writes the phone's standard output as JSON lines, and exits the process.

const VIOLATION_EXIT_CODE = 3;

let isExiting = false;

/** @param {object} line */
export function writeEvent(line) {
  if (!isExiting) process.stdout.write(`${JSON.stringify(line)}\n`);
}

/**
 * Exits the process after standard output is flushed.
 * @param {number} code
 */
export function exit(code) {
  if (isExiting) return;
  isExiting = true;
  process.stdout.write('', () => process.exit(code));
}

/** @param {string} message */
export function reportViolation(message) {
  writeEvent({ event: 'violation', message });
  exit(VIOLATION_EXIT_CODE);
}
