import { vi } from 'vitest';

/** Records the events that a transport reports. */
export function recordEvents() {
  const seen = { messages: [], failures: [], closings: [] };
  const events = {
    message: (message, during) => seen.messages.push(during === undefined ? message : { ...message, during }),
    failed: (id, failure) => seen.failures.push({ id, ...failure }),
    closed: (reason) => seen.closings.push(reason),
  };
  const until = (kind, count = 1) =>
    vi.waitUntil(() => seen[kind].length >= count && seen[kind], { timeout: 15_000, interval: 5 });
  return { ...seen, events, until };
}

export const request = (id, method = 'ping', params = {}) => ({ jsonrpc: '2.0', id, method, params });
