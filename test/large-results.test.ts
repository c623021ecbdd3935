import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { CLI, makeProject, run, serve } from './support/cli.js';
import { post, rpc, startGateway } from './support/gateway.js';

const people = (count) => Array.from({ length: count }, (_, id) => ({ id, name: `Pérson ${id}`, bio: 'x'.repeat(60) }));
const LOG = Array.from({ length: 9000 }, (_, line) => `日本語 line ${line + 1}`).join('\n');
const text = (text) => ({ type: 'text', text });
const IMAGE = { type: 'image', data: 'A'.repeat(100_000), mimeType: 'image/png' };
const bearer = (key) => ({ authorization: `Bearer ${key}` });

async function shelved(returned, options = {}, extra = {}) {
  const folder = makeProject();
  const settings = { store: `sqlite:${folder}/state/db`, ...options };
  const { url, gateway } = await startGateway(
    [{ name: 'big', description: '', handler: () => returned, ...extra }],
    settings,
  );
  const call = async (name, args, headers) =>
    (await rpc(url, 'tools/call', { name, arguments: args }, headers)).body.result;
  const read = async (args, headers) => (await call('result.read', args, headers)).content.map(({ text }) => text);
  return { url, gateway, folder, settings, call, read };
}
const idOf = (notice) => notice.structuredContent.storedResult.id;
const commandIn = (notice) => /^curl .*/m.exec(notice.content[0].text)[0];

test('a 50 MB result passes the official client, downloads byte for byte, and gives up one record', async () => {
  const data = { people: people(500_000) };
  const outputSchema = z.object({ people: z.array(z.any()) });
  const { url, folder, read } = await shelved({ success: true, data }, {}, { outputSchema });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)));
  onTestFinished(() => client.close());
  await client.listTools();
  const notice = await client.callTool({ name: 'big' });

  const json = Buffer.from(JSON.stringify(data));
  expect(json.length).toBeGreaterThan(50e6);
  expect(Buffer.byteLength(JSON.stringify(notice))).toBeLessThan(4096);
  expect(notice.content[0].text).toContain('{people: [500000 × {id: number, name: string, bio: string}]}');
  expect(notice.content[1]).toMatchObject({
    type: 'resource_link',
    uri: `${url}/v1/results/${idOf(notice)}`,
    size: json.length,
  });
  await run('sh', ['-c', commandIn(notice)], { cwd: folder });
  expect(readFileSync(join(folder, `.agents/result-${idOf(notice)}.json`)).equals(json)).toBe(true);
  expect(await read({ id: idOf(notice), jq: '.people[] | select(.id == 499999) | .name' })).toEqual(['Pérson 499999']);
}, 90_000);

test.each([
  ['text', { content: [text(LOG), IMAGE] }, LOG],
  ['a string', { success: true, data: LOG }, LOG],
  ['one byte too many', { content: [text('x'.repeat(65_537))] }, 'x'.repeat(65_537)],
  ['text that is repeated as structure', { content: [text(LOG)], structuredContent: { content: LOG } }, LOG],
  ['an error', { content: [text(LOG)], isError: true }, LOG],
  [
    'awkward keys',
    { success: true, data: { ['"\u0001'.repeat(40_000)]: 1 } },
    JSON.stringify({ ['"\u0001'.repeat(40_000)]: 1 }),
  ],
  [
    'several parts',
    { content: [text(LOG), text('b')], structuredContent: { c: 1 } },
    JSON.stringify({ content: [text(LOG), text('b')], structuredContent: { c: 1 } }),
  ],
])('%s is stored whole', async (_, returned, stored) => {
  const notice = await (await shelved(returned)).call('big');
  expect(await (await fetch(notice.content[1].uri)).text()).toBe(stored);
  expect(notice.isError).toBe(returned.isError);
  expect(notice.content.slice(2)).toEqual(returned.content?.filter((block) => block === IMAGE) ?? []);
  expect(Buffer.byteLength(JSON.stringify({ ...notice, content: notice.content.slice(0, 2) }))).toBeLessThan(4096);
});

test('small results, images, REST and `results: false` need no store', async () => {
  const image = await shelved({ content: [IMAGE, text('x'.repeat(65_536))] });
  expect((await image.call('big')).content[0]).toEqual(IMAGE);
  const log = await shelved({ success: true, data: LOG });
  expect((await post(`${log.url}/v1/tools/big`, {})).body.data).toBe(LOG);
  const off = await shelved({ success: true, data: LOG }, { results: false });
  expect((await off.call('big')).content).toEqual([text(LOG)]);
  expect([image, log, off].filter(({ folder }) => existsSync(join(folder, 'state')))).toEqual([]);
});

test('a store in memory leaves no file', async () => {
  const notice = await (await shelved({ success: true, data: LOG }, { store: 'sqlite::memory:' })).call('big');
  expect(await (await fetch(notice.content[1].uri)).text()).toBe(LOG);
  expect(existsSync(':memory:')).toBe(false);
});

test('pages add up to the whole, and lines are found', async () => {
  const { call, read } = await shelved({ success: true, data: LOG });
  const id = idOf(await call('big'));
  let whole = '';
  for (let offset = 0; offset >= 0; ) {
    const [page, note] = await read({ id, offset });
    whole += page;
    offset = Number(/offset (\d+)/.exec(note)?.[1] ?? -1);
  }
  expect(whole).toBe(LOG);
  const byte = Buffer.from(LOG).indexOf('line 8999');
  expect((await read({ id, find: 'LINE 8999' }))[0]).toBe(`8999:${byte}: 日本語 line 8999`);
  const [first, more] = await read({ id, find: 'line' });
  const [next] = await read({ id, find: 'line', offset: Number(/offset (\d+)/.exec(more)[1]) });
  expect(Number.parseInt(next, 10)).toBe(first.split('\n').length + 1);
  expect(await read({ id, jq: 'split("\\n") | length' })).toEqual(['9000']);
});

test('jq is exact, bounded and shut in', async () => {
  const { call, read, url } = await shelved({ success: true, data: { big: 9007199254740993n, people: people(1000) } });
  const id = idOf(await call('big'));
  const jq = (jq) => read({ id, jq });
  expect(await jq('.big')).toEqual(['9007199254740993']);
  expect(await jq('[env, $ENV]')).toEqual(['[{},{}]']);
  expect((await jq('.), $ENV, limit(1; .')).join()).not.toContain(process.env.PATH);
  expect((await jq('.people |'))[0]).toMatch(/^INVALID_INPUT.*syntax error/s);
  expect((await jq('range(1e12) | ""'))[1]).toContain('cut');
  expect(await jq('range(10000) | ""')).toHaveLength(1);
  expect([(await jq('"x" * 16384')).length, (await jq('"x" * 16385')).length]).toEqual([1, 2]);
  let isOver = false;
  const runaway = jq('last(repeat(1))').finally(() => (isOver = true));
  expect([(await fetch(`${url}/healthz`)).status, await jq('.people | length'), isOver]).toEqual([
    200,
    ['1000'],
    false,
  ]);
  expect((await runaway)[0]).toMatch(/^TIMEOUT/);
});

test("a result is its caller's; a link works for that one download, for a while, and after a restart", async () => {
  const auth = { keys: { one: { key: 'key-one', role: 'admin' }, two: { key: 'key-two', role: 'admin' } } };
  const { call, read, folder, gateway, settings } = await shelved({ success: true, data: LOG }, { auth });
  const [notice, other] = [await call('big', {}, bearer('key-one')), await call('big', {}, bearer('key-one'))];
  expect((await read({ id: idOf(notice), offset: 0 }, bearer('key-two')))[0]).toMatch(/^NOT_FOUND/);
  await run('sh', ['-c', commandIn(notice)], { cwd: folder });
  expect(readFileSync(join(folder, `.agents/result-${idOf(notice)}.txt`), 'utf8')).toBe(LOG);
  expect(['state', 'state/db', 'state/db-wal'].map((path) => statSync(join(folder, path)).mode & 0o077)).toEqual([
    0, 0, 0,
  ]);

  await gateway.close();
  const { url } = await startGateway([], settings);
  const { pathname, search } = new URL(notice.content[1].uri);
  const status = async (path, headers) => (await fetch(url + path, { headers })).status;
  expect(await status(pathname + search)).toBe(200);
  expect([
    await status(pathname),
    await status(pathname, bearer('key-one')),
    await status(pathname, bearer('key-two')),
  ]).toEqual([401, 200, 404]);
  expect([
    await status(`/v1/results/${idOf(other)}${search}`),
    await status(`/v1/tools${search}`),
    await status(`${pathname}${search}x`),
  ]).toEqual([401, 401, 401]);

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 14 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await status(pathname + search)).toBe(200);
  vi.setSystemTime(Date.now() + 60_000);
  expect(await status(pathname + search)).toBe(401);
  vi.setSystemTime(Date.now() + 24 * 3_600_000);
  expect(await status(pathname, bearer('key-one'))).toBe(410);
});

test('when the store is full, the caller who holds most makes room', async () => {
  const auth = { keys: { one: { key: 'key-one', role: 'admin' }, two: { key: 'key-two', role: 'admin' } } };
  const { call, read } = await shelved(
    { success: true, data: 'x'.repeat(100_000) },
    { auth, results: { maxBytes: 350_000 } },
  );
  const stored = [];
  for (const key of ['key-two', 'key-one', 'key-one', 'key-one'])
    stored.push([idOf(await call('big', {}, bearer(key))), key]);
  const starts = await Promise.all(
    stored.map(async ([id, key]) => (await read({ id, offset: 0 }, bearer(key)))[0].slice(0, 7)),
  );
  expect(starts).toEqual(['xxxxxxx', 'EXPIRED', 'xxxxxxx', 'xxxxxxx']);
});

const PROJECT = {
  'toolyard.yaml': 'tools: [big.mjs]',
  'big.mjs': `export default { name: 'big', description: '', handler: ({ size }) => ({ success: true, data: 'y'.repeat(size) }) }`,
};

test('over stdio, the notice names a local file', async () => {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'stdio'], cwd: makeProject(PROJECT) }),
  );
  onTestFinished(() => client.close());
  const { content } = await client.callTool({ name: 'big', arguments: { size: 100_000 } });
  expect(readFileSync(new URL(content[1].uri), 'utf8')).toBe('y'.repeat(100_000));
});

test('processes share a store, and one that is killed harms nothing', async () => {
  const cwd = makeProject(PROJECT);
  const gateways = await Promise.all([0, 1, 2].map(() => serve([], { cwd })));
  const store = async ({ url }, size) =>
    (await rpc(url, 'tools/call', { name: 'big', arguments: { size } })).body.result;
  const ids = (await Promise.all(gateways.flatMap((gateway) => [store(gateway, 3e6), store(gateway, 3e6)]))).map(idOf);

  const before = statSync(join(cwd, '.toolyard/state.db')).size;
  store(gateways[0], 3e8).catch(() => {});
  await vi.waitFor(() => expect(statSync(join(cwd, '.toolyard/state.db')).size).toBeGreaterThan(before + 1e7), {
    timeout: 20_000,
    interval: 5,
  });
  gateways[0].child.kill('SIGKILL');
  ids.push(idOf(await store(gateways[1], 3e6)));
  for (const id of ids) expect((await (await fetch(`${gateways[2].url}/v1/results/${id}`)).text()).length).toBe(3e6);
});
