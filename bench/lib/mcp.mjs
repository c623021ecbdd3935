// MCP requests as the official clients send them, for the load generator.
const ACCEPT = { accept: 'application/json, text/event-stream' };
const CLIENT = { name: 'bench', version: '1.0.0' };
export const HANDSHAKE = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: CLIENT };

/** Returns the arguments for the functions below: the method, its parameters, and text that the response must contain. */
export const toolCall = (name, input, expected) => ['tools/call', { name, arguments: input }, expected];
export const ECHO = toolCall('echo', { text: 'The quick brown fox' }, '"text":"The quick brown fox"');

/** Leaves out the tool that the gateway adds to every list. */
export const configuredTools = (listed) => listed.filter(({ name }) => name !== 'result_read');

const post = (url, headers, body) =>
  fetch(url, { method: 'POST', headers: { 'content-type': 'application/json', ...headers }, body });

export const bodyOf = (method, params) =>
  JSON.stringify({ jsonrpc: '2.0', id: '@ID@', method, params }).replace('"@ID@"', '@ID@');

/** Performs the handshake, and returns a request that uses the session if the server opened one. */
export async function legacyRequest(server, method, params, expected, { path = '/mcp', headers: extra } = {}) {
  const url = server.url + path;
  const send = async (message, headers) => {
    const response = await post(url, headers, JSON.stringify({ jsonrpc: '2.0', ...message }));
    return { session: response.headers.get('mcp-session-id'), text: await response.text() };
  };
  const { session } = await send({ id: 0, method: 'initialize', params: HANDSHAKE }, { ...ACCEPT, ...extra });
  const headers = {
    ...ACCEPT,
    ...extra,
    'mcp-protocol-version': HANDSHAKE.protocolVersion,
    ...(session && { 'mcp-session-id': session }),
  };
  await send({ method: 'notifications/initialized' }, headers);
  return { url, headers, body: bodyOf(method, params), expected };
}

/** MCP clients must accept streams, and mcp-lite then always streams. It is much faster for a caller that doesn't. */
export const PLAIN_JSON = { headers: { accept: 'application/json' } };

export function modernRequest(server, method, params, expected, { path = '/mcp', headers } = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientInfo': CLIENT,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return {
    url: server.url + path,
    headers: {
      ...ACCEPT,
      ...headers,
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      ...(params.name && { 'mcp-name': params.name }),
    },
    body: bodyOf(method, { ...params, _meta }),
    expected,
  };
}

/** Sends a workload's request once, and checks the answer. */
export async function sendOnce({ url, headers, body, expected }) {
  const response = await post(url, headers, body.replace('@ID@', '1'));
  const text = await response.text();
  if (!text.includes(expected)) throw new Error(`${url} gave a wrong answer: ${text.slice(0, 300)}`);
  return text;
}
