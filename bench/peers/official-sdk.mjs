// A server on the official SDK. It uses HTTP if PORT is set, and stdio otherwise.
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { tools } from '../projects/echo/tools.mjs';
import { textResult } from './results.mjs';

function createPeer() {
  const server = new McpServer({ name: 'peer', version: '1.0.0' });
  for (const { name, description, inputSchema } of tools) {
    server.registerTool(name, { description, inputSchema }, textResult);
  }
  return server;
}

if (process.env.PORT) {
  const [{ createServer }, { toNodeHandler }] = await Promise.all([
    import('node:http'),
    import('@modelcontextprotocol/node'),
  ]);
  createServer(toNodeHandler(createMcpHandler(createPeer))).listen(Number(process.env.PORT), '127.0.0.1');
} else {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  serveStdio(createPeer);
}
