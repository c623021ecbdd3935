// Raw MCP over HTTP, for messages that the official clients never send or never expose.
import { post, rpc } from './gateway.js';

export const MODERN = '2026-07-28';

export function modernRequest(method, params = {}, capabilities = { elicitation: {} }) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': capabilities,
  };
  return {
    body: { jsonrpc: '2.0', id: 1, method, params: { _meta, ...params } },
    headers: { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': params.name ?? params.taskId },
  };
}

/** Builds a request from a client that declares the Tasks extension. */
export function taskRequest(method, params) {
  return modernRequest(method, params, { elicitation: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } });
}

/** A header that is `undefined` is left out. */
const present = (headers) => Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined));

export function send(url, { body, headers }, otherHeaders = {}) {
  return post(`${url}/mcp`, body, present({ ...headers, ...otherHeaders }));
}

/** Performs the handshake, and returns the headers that later requests need. */
export async function openSession(url, headers = {}, capabilities = { elicitation: {} }) {
  const answer = await rpc(url, 'initialize', { protocolVersion: '2025-11-25', capabilities }, headers);
  return { ...headers, 'mcp-session-id': answer.headers.get('mcp-session-id') };
}

/** Opens an event stream, with POST if there is a body and otherwise GET. `text` grows until `ended` settles. */
export async function openStream(url, { body, headers }) {
  const response = await fetch(`${url}/mcp`, {
    method: body ? 'POST' : 'GET',
    headers: present({ 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers }),
    body: JSON.stringify(body),
  });
  const stream = {
    headers: response.headers,
    text: '',
    messages: () => [...stream.text.matchAll(/^data: (.*)\n/gm)].map(([, json]) => JSON.parse(json)),
  };
  const read = async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) stream.text += text;
  };
  return Object.assign(stream, { ended: read() });
}

export const TWO_KEYS = {
  auth: { keys: { first: { key: 'first-key', role: 'admin' }, second: { key: 'second-key', role: 'admin' } } },
};
export const FIRST = { authorization: 'Bearer first-key' };
export const SECOND = { authorization: 'Bearer second-key' };

export const echo = {
  name: 'echo',
  description: 'Echoes.',
  inputSchema: { type: 'object' },
  handler: (data) => ({ success: true, data }),
};

/** A tool that runs until the test calls `finish`. `signals` holds the abort signal of each run. */
export function slowTool() {
  const slow = { name: 'slow', description: 'Waits.', signals: [] };
  const finished = new Promise((resolve) => {
    slow.finish = () => resolve({ success: true, data: 'finished' });
  });
  slow.handler = (_input, { signal }) => {
    slow.signals.push(signal);
    return finished;
  };
  return slow;
}

/** A tool that asks the user a question with the key `sure`. `signals` holds the abort signal of each run. */
export function askingTool() {
  const signals = [];
  const requestedSchema = { type: 'object', properties: { sure: { type: 'boolean' } }, required: ['sure'] };
  return {
    name: 'pay',
    description: 'Asks first.',
    inputSchema: { type: 'object' },
    signals,
    async handler(_input, { signal, elicit }) {
      signals.push(signal);
      return { success: true, data: await elicit({ key: 'sure', message: 'Sure?', requestedSchema }) };
    },
  };
}
