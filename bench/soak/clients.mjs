// Each client's `call` resolves to `{ text, error }`, or to nothing if the call was left unfinished.
// `onProgress` can return 'cancel' to cancel the call. `onQuestion` returns an answer, or nothing to abandon the call.
import assert from 'node:assert/strict';
import { checkMarks, markOf, messagesOf } from './wire.mjs';

const ACCEPT = { accept: 'application/json, text/event-stream' };
const CAPABILITIES = { elicitation: {} };
const MODERN = '2026-07-28';

export function restClient(wire) {
  return {
    wire,
    async call(name, input) {
      const answer = await wire.json('POST', `/v1/tools/${name}`, input);
      const text = JSON.stringify(answer);
      checkMarks(text, markOf(input));
      return { text, error: answer.error };
    },
  };
}

export function modernClient(wire) {
  const send = (method, params) => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientCapabilities': CAPABILITIES,
      ...params._meta,
    };
    const headers = { ...ACCEPT, 'mcp-protocol-version': MODERN, 'mcp-method': method };
    if (params.name) headers['mcp-name'] = params.name;
    return wire.send('POST', '/mcp', { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }, { headers });
  };
  return {
    wire,
    listen: () => send('subscriptions/listen', { notifications: { toolsListChanged: true } }),
    async call(name, input, listeners = {}) {
      for (let resumed; ; ) {
        const response = await send('tools/call', { ...paramsOf(name, input, listeners), ...resumed });
        const reply = await follow(response, input, listeners);
        const { inputRequests, requestState } = reply?.result ?? {};
        if (!inputRequests) return outcomeOf(reply);
        const [[key, { params }]] = Object.entries(inputRequests);
        const answer = listeners.onQuestion(params.message);
        if (!answer) return undefined;
        resumed = { requestState, inputResponses: { [key]: answer } };
      }
    },
  };
}

/** Opens a session, which lasts until `end`. */
export async function legacyClient(wire) {
  const headers = { ...ACCEPT };
  let ids = 0;
  const send = (message) => wire.send('POST', '/mcp', { jsonrpc: '2.0', ...message }, { headers });
  const tell = async (message) => assert.equal((await send(message)).resume().statusCode, 202);

  const handshake = { protocolVersion: '2025-11-25', capabilities: CAPABILITIES };
  const greeting = await send({ id: 0, method: 'initialize', params: handshake });
  headers['mcp-session-id'] = greeting.resume().headers['mcp-session-id'];
  await tell({ method: 'notifications/initialized' });
  return {
    wire,
    listen: () => wire.send('GET', '/mcp', undefined, { headers }),
    end: async () => assert.equal((await wire.send('DELETE', '/mcp', undefined, { headers })).resume().statusCode, 200),
    async call(name, input, listeners = {}) {
      const id = ++ids;
      const response = await send({ id, method: 'tools/call', params: paramsOf(name, input, listeners) });
      const cancel = () => tell({ method: 'notifications/cancelled', params: { requestId: id } });
      const reply = await follow(response, input, { ...listeners, tell, cancel });
      if (reply) assert.equal(reply.id, id);
      return outcomeOf(reply);
    },
  };
}

/** Makes each call from inside a script, which `client` sends to `tools.run`. */
export function scriptClient(client) {
  return {
    wire: client.wire,
    async call(name, input, listeners) {
      const { mark } = input;
      const code = `
        if (globalThis.earlier) throw new Error('An earlier script left ' + globalThis.earlier);
        globalThis.earlier = '${mark}';
        const echoes = await Promise.all([1, 2].map(() => tools.local__echo({ mark: globalThis.earlier })));
        if (echoes.some((echo) => echo.mark !== '${mark}')) throw new Error('An inner call gave a wrong result.');
        return await tools['${name}'](${JSON.stringify(input)}).catch(({ code, message }) => ({ failure: { code, message } }));`;
      const outcome = await client.call('tools.run', { code, mark }, listeners);
      if (!outcome || outcome.error) return outcome;
      const answer = JSON.parse(outcome.text);
      return { text: outcome.text, error: (answer.data ?? answer).failure };
    },
  };
}

function paramsOf(name, input, { onProgress }) {
  return { name, arguments: input, _meta: onProgress && { progressToken: input.mark } };
}

/** Reads a response to its end and returns the final reply. Returning early closes the connection. */
async function follow(response, input, { onProgress, onQuestion, tell, cancel }) {
  let reply;
  for await (const message of messagesOf(response)) {
    const { id, method, params } = message;
    checkMarks(JSON.stringify(message), markOf(input));
    if (!method) reply = message;
    else if (method === 'elicitation/create') {
      const result = onQuestion(params.message);
      if (!result) return undefined;
      await tell({ id, result });
    } else if (method === 'notifications/progress' && onProgress(params.message) === 'cancel') {
      if (!cancel) return undefined;
      await cancel();
    }
  }
  return reply;
}

function outcomeOf(reply) {
  if (!reply) return undefined;
  const { result, error } = reply;
  return { text: result?.content[0].text, error: error ?? result._meta?.['toolyard/error'] };
}
