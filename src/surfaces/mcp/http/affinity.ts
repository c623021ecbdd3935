import type { Affinity } from '../../../platform/replicas/forwarder.js';
import { parseMessage } from '../jsonrpc.js';

/** A session and a parked call each live in the replica that their id names. */
export const mcpAffinity: Affinity = {
  idIn: ({ headers }, body) => requestStateIn(body) ?? headers['mcp-session-id']?.toString(),
  isLasting: ({ method, headers }) => method === 'GET' || headers['mcp-method'] === 'subscriptions/listen',
};

function requestStateIn(body: Buffer | string): string | undefined {
  if (!body.includes('"requestState"')) return undefined;
  try {
    const message = parseMessage(body);
    const state = message.kind === 'request' && message.params.requestState;
    return typeof state === 'string' ? state : undefined;
  } catch {
    // The route will report the parse error.
    return undefined;
  }
}
