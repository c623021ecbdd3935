import { createGateway, ToolRegistry } from 'toolyard';
import { onTestFinished } from 'vitest';

/** A gateway in this process, on a free port and a registry of its own. It closes with the test. */
export async function startGateway(definitions = [], options = {}) {
  const registry = new ToolRegistry().register(...definitions);
  const gateway = await createGateway({ registry, port: 0, store: 'sqlite::memory:', ...options });
  onTestFinished(() => gateway.close());
  const { url } = await gateway.listen();
  return { gateway, registry, url };
}

/** Posts a value as JSON, or a string unchanged, and returns the parsed response. */
export async function post(url, body, headers = {}) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  const text = await response.text();
  return { status: response.status, headers: response.headers, text, body: text ? JSON.parse(text) : undefined };
}

/** One JSON-RPC request with no handshake. */
export function rpc(url, method, params = {}, headers = {}) {
  return post(`${url}/mcp`, { jsonrpc: '2.0', id: 1, method, params }, headers);
}
