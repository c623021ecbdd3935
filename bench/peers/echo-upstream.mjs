// An MCP server that returns its input, for the relay benchmarks.
import { structuredResult, textResult } from './results.mjs';
import { serve } from './upstream-server.mjs';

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
  if (id === undefined) return [];
  const result = methods[method]?.(params);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  return [`${JSON.stringify({ jsonrpc: '2.0', id, ...outcome })}\n`];
}

serve(answer);
