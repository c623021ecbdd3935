// What is particular to the in-memory transport. clients.test.ts runs the whole protocol over it.
import { setTimeout as sleep } from 'node:timers/promises';
import { createMCPClient } from '@ai-sdk/mcp';
import { Client } from '@modelcontextprotocol/client';
import fc from 'fast-check';
import { defineFeature } from 'toolyard';
import { expect, onTestFinished, test } from 'vitest';
import { whoami } from '../support/callers.js';
import { makeProject, toolyard } from '../support/cli.js';
import { rpc, startGateway } from '../support/gateway.js';
import { send, taskRequest } from '../support/mcp-wire.js';
import { echoTool, heldTool } from '../support/tools.js';

const ADA = { id: 'ada', via: 'app', roles: ['reader'] };
const auth = {
  roles: { reader: { allow: ['whoami', 'rows', 'echo'] } },
  keys: { bot: { key: 'k-bot', role: 'admin' } },
};
const rows = echoTool('rows', {
  description: 'Lists the orders.',
  annotations: { readOnlyHint: true },
  handler: () => ({ success: true, data: Array.from({ length: 30_000 }, (_, id) => ({ id })) }),
});

async function connect(gateway, options) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(gateway.transport(options));
  onTestFinished(() => client.close());
  return client;
}
const namesOf = async (client) => (await client.listTools()).tools.map(({ name }) => name);

test('a client sees and calls only what its principal may, and with none it is trusted', async () => {
  const { gateway } = await startGateway([whoami, echoTool('orders.delete')], { auth });
  const [ada, trusted] = [await connect(gateway, { principal: ADA }), await connect(gateway)];
  expect(await namesOf(ada)).not.toContain('orders_delete');
  expect((await ada.callTool({ name: 'whoami' })).structuredContent).toEqual(ADA);
  await expect(ada.callTool({ name: 'orders_delete' })).rejects.toMatchObject({ data: { code: 'TOOL_NOT_FOUND' } });
  expect(await namesOf(trusted)).toContain('orders_delete');
  expect((await trusted.callTool({ name: 'whoami' })).structuredContent.via).toBe('local');
});

test('a principal or a discovery mode that is not one is refused', async () => {
  const { gateway } = await startGateway([], { auth });
  const withBadIds = [undefined, '', 7].map((id) => ({ ...ADA, id }));
  for (const principal of [undefined, null, 'ada', { id: 'ada' }, Promise.resolve(ADA), ...withBadIds]) {
    expect(() => gateway.transport({ principal })).toThrow('A principal looks like');
    expect((await gateway.call(principal, 'echo')).error.code).toBe('UNAUTHENTICATED');
  }
  expect(() => gateway.transport({ discovery: 'find' })).toThrow('`list` or `search`');
});

test('without `auth`, a principal that is undefined is anonymous, not trusted', async () => {
  const { gateway } = await startGateway([whoami, echoTool('private', { metadata: { requiresAuth: true } })]);
  const visitor = await connect(gateway, { principal: undefined });
  expect((await visitor.callTool({ name: 'whoami' })).structuredContent.via).toBe('anonymous');
  expect(await namesOf(visitor)).not.toContain('private');
});

test('in search mode a client searches, runs a script and reads a stored result that is its own', async () => {
  const { gateway } = await startGateway([rows], { auth });
  const ada = await connect(gateway, { principal: ADA, discovery: 'search' });
  const textOf = async (client, name, given) => (await client.callTool({ name, arguments: given })).content[0].text;
  expect(await namesOf(ada)).not.toContain('rows');
  expect(await textOf(ada, 'tools_search', { query: 'list orders' })).toContain('rows');
  expect(await textOf(ada, 'tools_run', { code: 'return (await tools.rows()).length' })).toBe('30000');

  const summary = await textOf(ada, 'tools_call', { name: 'rows' });
  expect(summary.length).toBeLessThan(4000);
  const [, id] = /with the id ([\w-]+)/.exec(summary);
  expect(await textOf(ada, 'result_read', { id, jq: '.[-1].id' })).toContain('29999');
  const other = await connect(gateway, { principal: { ...ADA, id: 'bob' } });
  expect(await textOf(other, 'result_read', { id })).toContain('NOT_FOUND');
});

test('any arguments give the result that /mcp gives', async () => {
  const { gateway, url } = await startGateway([echoTool('echo')]);
  const client = await connect(gateway);
  const sameResult = fc.asyncProperty(fc.dictionary(fc.string({ unit: 'grapheme' }), fc.jsonValue()), async (given) => {
    const params = { name: 'echo', arguments: given };
    expect(await client.callTool(params)).toEqual((await rpc(url, 'tools/call', params)).body.result);
  });
  await fc.assert(sameResult, { seed: 1, numRuns: 60 });
});

test("a handler can't change the client's arguments, and a message over the limit is refused", async () => {
  const handler = ({ list }) => ({ success: true, data: list.push('added') });
  const { gateway } = await startGateway([echoTool('push', { handler })]);
  const client = await connect(gateway);
  const list = [];
  await client.callTool({ name: 'push', arguments: { list } });
  expect(list).toEqual([]);
  await expect(client.callTool({ name: 'push', arguments: { list: ['é'.repeat(9e6)] } })).rejects.toThrow('16 MiB');
});

test('closing a client cancels its call, and closing the gateway lets a call finish first', async () => {
  const [left, kept] = [heldTool('left'), heldTool('kept')];
  const { gateway } = await startGateway([left.tool, kept.tool]);
  const [leaving, staying] = [await connect(gateway), await connect(gateway)];
  const cancelled = leaving.callTool({ name: 'left' }).catch((error) => error);
  const { signal } = await left.started;
  await leaving.close();
  expect([signal.aborted, (await cancelled).message]).toEqual([true, expect.stringContaining('closed')]);

  const finishing = staying.callTool({ name: 'kept' });
  await kept.started;
  const closed = Promise.all([gateway.close(), new Promise((resolve) => Object.assign(staying, { onclose: resolve }))]);
  await expect(staying.listTools()).rejects.toThrow('shutting down');
  kept.finish('done');
  expect((await finishing).content[0].text).toBe('done');
  await closed;
  await expect(connect(gateway)).rejects.toThrow('shutting down');
});

test('closing the gateway twice at once leaves the store open until every part has closed', async () => {
  const writes = [];
  const open = (_settings, { store }) => ({
    async close() {
      await store.transact(() => sleep(50));
      writes.push('committed');
    },
  });
  const { gateway } = await startGateway([], { plugins: [defineFeature({ key: 'late', open })] });
  await Promise.race([gateway.close(), gateway.close()]);
  expect(writes).toEqual(['committed']);
});

test('a task outlives its transport, and a shutdown stops it only while it waits for an answer', async () => {
  const steps = [];
  const handler = async (_input, { elicit, progress }) => {
    progress(1, 2, 'Halfway.');
    await new Promise((resolve) => steps.push(resolve));
    return {
      success: true,
      data: (await elicit({ message: 'Go on?', requestedSchema: { type: 'object', properties: {} } })).action,
    };
  };
  const { gateway, url } = await startGateway([echoTool('slow', { handler, metadata: { longRunning: true } })], {
    auth,
  });
  const headers = { authorization: 'Bearer k-bot' };
  const principal = await gateway.authenticate(headers);
  async function onNewTransport(method, params) {
    const transport = gateway.transport({ principal });
    const response = new Promise((onmessage) => Object.assign(transport, { onmessage }));
    await transport.start();
    await transport.send(taskRequest(method, params).body);
    return (await response.finally(() => transport.close())).result;
  }
  async function startAsking() {
    const { taskId } = await onNewTransport('tools/call', { name: 'slow' });
    const read = () => onNewTransport('tasks/get', { taskId });
    expect((await read()).statusMessage).toBe('Halfway.');
    steps.pop()();
    await expect.poll(read).toMatchObject({ status: 'input_required' });
    return { taskId, read };
  }

  const { taskId, read } = await startAsking();
  const [key] = Object.keys((await read()).inputRequests);
  await send(url, taskRequest('tasks/update', { taskId, inputResponses: { [key]: { action: 'decline' } } }), headers);
  await expect.poll(read, { timeout: 5000 }).toMatchObject({ result: { content: [{ text: 'decline' }] } });
  await startAsking();
  await gateway.close();
});

test("a principal's requests count toward the limit that all callers share", async () => {
  const signals = [];
  const handler = (_input, { signal }) => new Promise(() => signals.push(signal));
  const { gateway } = await startGateway([whoami, echoTool('echo', { handler })], { auth });
  const greedy = await connect(gateway, { principal: ADA });
  const quiet = await connect(gateway, { principal: { ...ADA, id: 'bob' } });
  const [oldest] = Array.from({ length: 5000 }, () =>
    greedy.callTool({ name: 'echo' }).catch(({ message }) => message),
  );
  await expect.poll(() => signals.length, { timeout: 10_000 }).toBe(5000);
  await expect(greedy.callTool({ name: 'whoami' })).rejects.toThrow('overloaded');
  expect((await quiet.callTool({ name: 'whoami' })).structuredContent.id).toBe('bob');
  expect(await oldest).toContain('overloaded');
  expect(signals.filter(({ aborted }) => aborted)).toEqual([signals[0]]);
});

test('a client is disconnected when its key is revoked', async () => {
  const cwd = makeProject({ 'toolyard.yaml': 'auth: {}\nstore: sqlite:store.db' });
  const key = (await toolyard(['keys', 'create', 'ci', '--role', 'admin'], { cwd })).stdout.trim();
  const { gateway } = await startGateway([whoami], { auth: {}, store: `sqlite:${cwd}/store.db` });
  const principal = await gateway.authenticate({ authorization: `Bearer ${key}` });
  const client = await connect(gateway, { principal });
  expect((await client.callTool({ name: 'whoami' })).structuredContent.id).toBe('stored:ci');

  const closed = new Promise((resolve) => Object.assign(client, { onclose: resolve }));
  await toolyard(['keys', 'revoke', 'ci'], { cwd });
  await closed;
  await expect(connect(gateway, { principal })).rejects.toThrow('no longer works');
});

test("the AI SDK's client gets names that a model accepts, and calls them", async () => {
  const { gateway } = await startGateway([echoTool('people.greet')]);
  const client = await createMCPClient({ transport: gateway.transport() });
  onTestFinished(() => client.close());
  const { people_greet } = await client.tools();
  expect((await people_greet.execute({ name: 'Ada' }, { messages: [] })).structuredContent).toEqual({ name: 'Ada' });
});
