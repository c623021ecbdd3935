// An MCP server that answers with prepared bytes: one text block of JSON records.
import { ordersFilling } from '../lib/orders.mjs';
import { serve } from './upstream-server.mjs';

const SIZES = { tiny: 0, kb10: 10e3, kb50: 50e3, mb1: 1e6 };
const encode = (result) => Buffer.from(`,"result":${JSON.stringify(result)}}\n`);
const tools = Object.keys(SIZES).map((name) => ({
  name,
  description: 'Gives records.',
  inputSchema: { type: 'object' },
}));
const results = {
  initialize: encode({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'records', version: '1.0.0' },
  }),
  ping: encode({}),
  'tools/list': encode({ tools }),
};
for (const [name, bytes] of Object.entries(SIZES)) {
  // JSON escaping makes the text about an eighth longer.
  const text = JSON.stringify({ orders: bytes ? ordersFilling(bytes * 0.88) : [], end: 'the end of the records' });
  results[name] = encode({ content: [{ type: 'text', text }] });
}
const NOT_FOUND = Buffer.from(',"error":{"code":-32601,"message":"Method not found"}}\n');

function answer(text) {
  const { id, method, params } = JSON.parse(text);
  if (id === undefined) return [];
  return [
    `{"jsonrpc":"2.0","id":${JSON.stringify(id)}`,
    results[method === 'tools/call' ? params.name : method] ?? NOT_FOUND,
  ];
}

serve(answer);
