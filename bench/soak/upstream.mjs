// The upstream servers. `child` is a 2025 MCP server on stdio, `remote` is a 2026 MCP server on HTTP, and `service` is
// a plain HTTP API.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Server as OlderServer } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { createMcpHandler, inputRequired, Server } from '@modelcontextprotocol/server';
import { formFor, work } from './project/work.mjs';

const SERVER = [{ name: 'soak', version: '1.0.0' }, { capabilities: { tools: {} } }];
const UNFINISHED = Buffer.alloc(60e6, ' ');

const listOf = (names) => ({ tools: names.map((name) => ({ name, inputSchema: { type: 'object' } })) });
const resultOf = (data) => ({ content: [{ type: 'text', text: JSON.stringify(data) }] });
/** Describes a personal token without quoting it, because the gateway would redact the token itself. */
const holderOf = (authorization) => authorization?.split('.').slice(1).join(' ');
const listen = (handler) => createServer(handler).listen(Number(process.env.PORT), '127.0.0.1');

async function run({ name, arguments: input, _meta }, notify, signal) {
  const progress = (progress, total, message) =>
    _meta?.progressToken !== undefined &&
    notify({
      method: 'notifications/progress',
      params: { progressToken: _meta.progressToken, progress, total, message },
    });
  return resultOf(await work[name](input, { progress, signal }));
}

function modernServer() {
  const server = new Server(...SERVER);
  server.setRequestHandler('tools/list', () => listOf([...Object.keys(work), 'ask', 'whoami']));
  server.setRequestHandler('tools/call', ({ params }, { mcpReq: { notify, signal, inputResponses }, http }) => {
    if (params.name === 'whoami')
      return resultOf({ ...params.arguments, holder: holderOf(http.req.headers.get('authorization')) });
    if (params.name !== 'ask') return run(params, notify, signal);
    if (inputResponses) return resultOf(inputResponses.form.content);
    const form = { method: 'elicitation/create', params: formFor(params.arguments.mark) };
    return inputRequired({ inputRequests: { form } });
  });
  return server;
}

const programs = {
  child() {
    const server = new OlderServer(...SERVER);
    server.setRequestHandler(ListToolsRequestSchema, () => listOf(Object.keys(work)));
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { sendNotification, signal }) =>
      run(params, sendNotification, signal),
    );
    return server.connect(new StdioServerTransport());
  },
  remote: () => listen(toNodeHandler(createMcpHandler(modernServer, { legacy: 'reject' }))),
  service: () =>
    listen(async (request, response) => {
      if (request.url === '/failing') return response.writeHead(504).end();
      if (request.url === '/unfinished') return response.write(UNFINISHED);
      const query = Object.fromEntries(new URL(request.url, 'http://service').searchParams);
      const input = request.method === 'GET' ? query : await json(request).catch(() => ({}));
      if (request.url.startsWith('/whoami')) input.holder = holderOf(request.headers.authorization);
      response.setHeader('content-type', 'application/json').end(JSON.stringify(input));
    }),
};

await programs[process.argv[2]]();
