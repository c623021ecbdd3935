import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { modernServer } from '../fixtures/relay/modern.mjs';
import { olderServer } from '../fixtures/relay/older.mjs';
import { startGateway } from '../support/gateway.js';

export const program = (name, argument = 'stdio') => ({
  command: process.execPath,
  args: [fileURLToPath(new URL(`../fixtures/relay/${name}.mjs`, import.meta.url)), argument],
});

async function listen(handler, port = 0) {
  const server = createServer(handler).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, stop };
}

export function olderHttp({ sessions = new Map(), port = 0, state = {} } = {}) {
  return listen(async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id) return sessions.has(id) ? sessions.get(id).handleRequest(request, response) : response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await olderServer(state).connect(transport);
    await transport.handleRequest(request, response);
  }, port);
}

function oldSse() {
  let transport: SSEServerTransport;
  return listen(async (request, response) => {
    if (request.url.startsWith('/messages')) return transport.handlePostMessage(request, response);
    if (request.method !== 'GET') return response.writeHead(405).end();
    transport = new SSEServerTransport('/messages', response);
    await olderServer({}).connect(transport);
  });
}

export function modernHttp({ port = 0, state = {} } = {}) {
  const handler = createMcpHandler(() => modernServer(state, handler.notify), { legacy: 'reject' });
  return listen(toNodeHandler(handler), port);
}

const at = (start) => async () => ({ url: (await start()).url });

/** `namesCalls`: whether a question says which call it belongs to. */
export const UPSTREAMS = [
  { name: 'an older server on stdio', start: () => program('older') },
  { name: 'an older server on HTTP', start: at(olderHttp), namesCalls: true },
  { name: 'an older server on HTTP+SSE', start: at(oldSse) },
  { name: 'a 2026 server on stdio', start: () => program('modern'), namesCalls: true, modern: true },
  { name: 'a 2026 server on HTTP', start: at(modernHttp), namesCalls: true, modern: true },
];

export const KEYS = {
  auth: {
    keys: {
      ann: { key: 'key-of-ann-0123456789', role: 'admin' },
      bob: { key: 'key-of-bob-0123456789', role: 'admin' },
    },
  },
};

export async function relayTo(up, options = {}) {
  return (await startGateway([], { mcpServers: { up }, ...options })).url;
}

/** A client that signs each answer with `who`, and keeps what it is asked and told. */
export async function connect(kind, url, who = 'ann') {
  const client = kind.create();
  const heard = [];
  const asked = [];
  client.fallbackNotificationHandler = async (notification) => void heard.push(notification);
  kind.answer(client, 'elicitation/create', ({ params }) => {
    asked.push(params.message);
    return { action: 'accept', content: { answer: `${who}:${params.message}` } };
  });
  kind.answer(client, 'sampling/createMessage', () => ({
    role: 'assistant',
    model: 'any',
    content: { type: 'text', text: `model:${who}` },
  }));
  const headers = KEYS.auth.keys[who] && { authorization: `Bearer ${KEYS.auth.keys[who].key}` };
  await client.connect(new kind.Http(new URL(`${url}/mcp`), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  const call = async (name, args = {}, { _meta, ...options } = {}) =>
    (await kind.call(client, { name: `up__${name}`, arguments: args, _meta }, options)).content[0].text;
  const toolNames = async () => (await client.listTools()).tools.map(({ name }) => name);
  return { client, call, toolNames, heard, asked };
}

export function isRunning(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}
