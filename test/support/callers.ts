import { expect } from 'vitest';
import { rpc } from './gateway.js';

export const whoami = {
  name: 'whoami',
  description: 'Says who is calling.',
  handler: async (_, { principal }) => ({ success: true, data: principal }),
};

/** Opens a session's event stream. `ended` settles when the gateway closes or aborts the stream. */
export async function openStream(url, token) {
  const headers = { authorization: `Bearer ${token}` };
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const session = (await rpc(url, 'initialize', hello, headers)).headers.get('mcp-session-id');
  const response = await fetch(`${url}/mcp`, {
    headers: { ...headers, 'mcp-session-id': session, accept: 'text/event-stream' },
  });
  expect(response.status).toBe(200);
  const stream = { isOpen: true };
  stream.ended = response
    .text()
    .catch(() => {})
    .then(() => Object.assign(stream, { isOpen: false }));
  return stream;
}
