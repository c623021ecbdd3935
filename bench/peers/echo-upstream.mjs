// The MCP server behind every relay, lean enough not to be what is measured. Over stdio, or with `http` on PORT.
import { createServer } from 'node:http';
import { structuredResult, textResult } from './results.mjs';

const inputSchema = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };
const tools = [
  { name: 'echo', description: 'Says it back.', inputSchema },
  { name: 'mirror', description: 'Gives back any input, as text and structured.', inputSchema: { type: 'object' } },
];
const serverInfo = { name: 'echo', version: '1.0.0' };
const methods = {
  initialize: () => ({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo }),
  ping: () => ({}),
  'tools/list': () => ({ tools }),
  'tools/call': ({ name, arguments: input }) => (name === 'echo' ? textResult(input) : structuredResult(input)),
};

function answer(text) {
  const { id, method, params } = JSON.parse(text);
  if (id === undefined) return '';
  const result = methods[method]?.(params);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  return `${JSON.stringify({ jsonrpc: '2.0', id, ...outcome })}\n`;
}

if (process.argv[2] === 'http') {
  createServer((request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const body = answer(Buffer.concat(chunks).toString());
      response.statusCode = body ? 200 : 202;
      response.setHeader('content-type', 'application/json').end(body);
    });
  }).listen(Number(process.env.PORT), '127.0.0.1');
} else {
  let partial = '';
  process.stdin.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    if (lines.length > 0) process.stdout.write(lines.map(answer).join(''));
  });
}
