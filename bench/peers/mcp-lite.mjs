// mcp-lite at its fastest: no sessions, and its handler straight on Hono's Node adapter.
import { serve } from '@hono/node-server';
import { McpServer, StreamableHttpTransport } from 'mcp-lite';
import { z } from 'zod';
import { structuredResult, textResult } from './results.mjs';

const [tools, handler] = process.env.ORDERS
  ? [[(await import('../projects/orders/tools.mjs')).zodTool], structuredResult]
  : [(await import('../projects/echo/tools.mjs')).tools, textResult];

const server = new McpServer({ name: 'peer', version: '1.0.0', schemaAdapter: (schema) => z.toJSONSchema(schema) });
for (const { name, description, inputSchema } of tools) {
  server.tool(name, { description, inputSchema, handler });
}
const handle = new StreamableHttpTransport().bind(server);
serve({ fetch: (request) => handle(request), hostname: '127.0.0.1', port: Number(process.env.PORT) });
