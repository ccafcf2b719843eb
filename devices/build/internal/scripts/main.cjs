// Calls the module that the request file names, and writes its result or its error to the response file.

const { readFileSync, writeFileSync } = require('node:fs');

const request = JSON.parse(readFileSync(process.argv[2], 'utf8'));

/** Exits explicitly, because the project's code may have left timers or sockets open. @param {object} response */
function writeResponse(response) {
  writeFileSync(request.responsePath, JSON.stringify(response));
  process.exit(0);
}

require(`./${request.module}.cjs`)(request.project, request.options).then(
  (/** @type {unknown} */ result) => writeResponse({ result }),
  (/** @type {any} */ error) => writeResponse({ error: String(error?.message || error).split('\n    at ')[0] }),
);
