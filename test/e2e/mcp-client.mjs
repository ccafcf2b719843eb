// Tests an rnws MCP server with the official TypeScript client, in a project that has no running app.
// Usage: node mcp-client.mjs RNWS_BINARY, or node mcp-client.mjs SERVER_URL TOKEN_FILE
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const client = new Client({ name: 'test', version: '1' });
const [server, tokenFile] = process.argv.slice(2);
await client.connect(
  tokenFile
    ? new StreamableHTTPClientTransport(new URL(server), {
        requestInit: { headers: { Authorization: `Bearer ${readFileSync(tokenFile, 'utf8')}` } },
      })
    : new StdioClientTransport({ command: server, args: ['mcp'], env: process.env }),
);

async function callTool(name, args = {}, options = {}) {
  const { content, isError } = await client.callTool({ name, arguments: args }, undefined, options);
  return { text: content[0].text, isError: isError ?? false };
}

const { tools } = await client.listTools();
const annotationsByTool = Object.fromEntries(tools.map((tool) => [tool.name, tool.annotations]));
assert.equal(annotationsByTool.logs.readOnlyHint, true);
assert.equal(annotationsByTool.metro_stop.destructiveHint, true);
assert.equal(annotationsByTool.evaluate.destructiveHint, true);
assert.equal(annotationsByTool.metro_start.destructiveHint, false);

const progressNotifications = [];
assert.match(
  (await callTool('metro_start', {}, { onprogress: (notification) => progressNotifications.push(notification) })).text,
  /ready/,
);
assert.ok(progressNotifications.length > 0, 'expected progress notifications from metro_start, got none');
assert.match((await callTool('metro_restart', { resetCache: true })).text, /ready/);
assert.match((await callTool('workspace_status', { action: 'ls' })).text, /bare/);
assert.match((await callTool('logs', { source: ['rnws'], since: 0 })).text, /<app-data>.*ready/s);

const failure = await callTool('evaluate', { expression: '1' });
assert.equal(failure.isError, true);
assert.match(failure.text, /NO_RUNTIME/);

assert.match((await callTool('metro_stop')).text, /stopped/);
await client.close();
