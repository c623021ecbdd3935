// `gateway.fetch`: in this process, in Hono, and beside Node's own path.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { defineFeature } from 'toolyard';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bytesInFlight } from '../src/platform/bytes-in-flight.js';
import { downloadRoute } from '../src/platform/links/download.js';
import { sessionCookie } from './support/account.js';
import { makeProject } from './support/cli.js';
import { startPostgres } from './support/databases.js';
import { fetchGateway, startHono } from './support/fetch.js';
import { rpc } from './support/gateway.js';
import { CLIENTS } from './support/mcp-clients.js';
import { askingTool, FIRST, modernRequest, TWO_KEYS } from './support/mcp-wire.js';
import { startRedis } from './support/replicas.js';
import { echoTool, heldTool } from './support/tools.js';

const MEGABYTE = 1024 * 1024;
const large = echoTool('large', { handler: () => ({ success: true, data: 'x'.repeat(4 * MEGABYTE) }) });
const posting = (body, headers) => ({ method: 'POST', body: JSON.stringify(body), headers });
const uploading = (source) => ({ method: 'POST', body: new ReadableStream(source), duplex: 'half' });
const withRoutes = (...routes) => ({ plugins: [defineFeature({ key: 'extra', open: () => ({ routes }) })] });
const codeOf = async (response) => (await response.json()).error.code;

async function openSession(send, headers) {
  const params = { protocolVersion: '2025-11-25', capabilities: {} };
  const response = await send('/mcp', posting({ jsonrpc: '2.0', id: 1, method: 'initialize', params }, headers));
  return { ...headers, 'mcp-session-id': response.headers.get('mcp-session-id') };
}

function useFakeTimeouts() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
}

test.each(CLIENTS)('$name lists, calls and answers a question with no server', async (kind) => {
  const { send } = await fetchGateway([askingTool()], TWO_KEYS);
  const client = kind.create();
  kind.answer(client, 'elicitation/create', () => ({ action: 'accept', content: { sure: true } }));
  await client.connect(
    new kind.Http(new URL('http://localhost/mcp'), { fetch: send, requestInit: { headers: FIRST } }),
  );
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('pay');
  const { structuredContent } = await kind.call(client, { name: 'pay', arguments: {} });
  expect(structuredContent).toEqual({ action: 'accept', content: { sure: true } });
});

describe('who is let in', () => {
  test('with no `auth`, only the probes answer, whatever the request says of its origin', async () => {
    const { send } = await fetchGateway([echoTool('echo')], { auth: undefined });
    for (const path of ['/v1/tools', '/mcp', '/console', '/account', '/metrics']) {
      const response = await send(path, { headers: { host: 'localhost', 'x-forwarded-for': '127.0.0.1' } });
      expect(response.status, path).toBe(403);
      expect(await response.text(), path).toContain('Set `auth` with a key, or write `auth: none`');
    }
    expect((await send('/healthz')).status).toBe(200);
  });

  test('`auth: none` keeps the checks of host and origin, and leaves the console shut', async () => {
    const { send } = await fetchGateway([], { allowedHosts: ['tools.test'] });
    expect((await send('http://tools.test/v1/tools')).status).toBe(200);
    expect((await send('http://other.test/v1/tools')).status).toBe(403);
    expect((await send('/v1/tools', { headers: { host: 'other.test' } })).status).toBe(403);
    expect((await send('/v1/tools', { headers: { origin: 'https://other.test' } })).status).toBe(403);
    expect((await send('/console/api/overview')).status).toBe(401);
    expect((await send('/console/api/session', posting({ token: '' }))).status).toBe(401);
  });

  test('a form needs no stated length, and an https address gets a secure cookie', async () => {
    const { send } = await fetchGateway([], TWO_KEYS);
    const origin = 'https://localhost';
    const signIn = (key) =>
      send(`${origin}/account/sign-in`, { method: 'POST', headers: { origin }, body: new URLSearchParams({ key }) });
    const { status, headers } = await signIn('first-key');
    expect([status, headers.get('location')]).toEqual([303, `${origin}/account`]);
    expect(headers.getSetCookie()).toEqual([expect.stringMatching(/^__Host-.*Secure/)]);
    expect((await signIn('x'.repeat(70_000))).status).toBe(413);
  });
});

test.each([
  ['removes', '/agents', (app, path, handle) => app.mount(path, handle)],
  ['keeps', '/agents', (app, path, handle) => app.all(`${path}/*`, ({ req }) => handle(req.raw))],
  ['removes', '/v1', (app, path, handle) => app.mount(path, handle)],
  ['keeps', '/v1', (app, path, handle) => app.all(`${path}/*`, ({ req }) => handle(req.raw))],
])('links and cookies work where Hono %s the mount path %s', async (_, path, mount) => {
  const { app, url: origin } = await startHono();
  const url = origin + path;
  const { gateway } = await fetchGateway([large], { ...TWO_KEYS, publicUrl: url });
  mount(app, path, gateway.fetch);

  const { content } = (await rpc(url, 'tools/call', { name: 'large' }, FIRST)).body.result;
  const { uri } = content.find(({ type }) => type === 'resource_link');
  expect(uri).toContain(`${url}/v1/results/`);
  expect((await (await fetch(uri)).text()).length).toBeGreaterThanOrEqual(4 * MEGABYTE);
  const cookie = await sessionCookie(url, 'first-key');
  expect(await (await fetch(`${url}/account`, { headers: { cookie } })).text()).toContain('Your account');
  expect((await fetch(`${url}/nothing/mcp`, { headers: FIRST })).status).toBe(404);
});

test("with no mount path, a doubled slash doesn't reach a route past the host's middleware", async () => {
  const { gateway } = await fetchGateway([], { ...TWO_KEYS, publicUrl: 'http://localhost' });
  const statusAt = async (path) =>
    (await gateway.fetch(new Request(`http://localhost${path}`, { headers: FIRST }))).status;
  expect([await statusAt('/v1/tools'), await statusAt('//v1/tools')]).toEqual([200, 404]);
});

describe('a caller who leaves', () => {
  test('cancels the call by aborting, and runs nothing if it has aborted already', async () => {
    const held = heldTool('held');
    const handler = vi.fn(held.tool.handler);
    const { send } = await fetchGateway([{ ...held.tool, handler }]);
    expect((await send('/v1/tools/held', { method: 'POST', signal: AbortSignal.abort() })).ok).toBe(false);
    const aborter = new AbortController();
    const response = send('/v1/tools/held', { method: 'POST', signal: aborter.signal });
    const { signal } = await held.started;
    aborter.abort();
    expect((await response).ok).toBe(false);
    await expect.poll(() => signal.aborted).toBe(true);
    expect(handler).toHaveBeenCalledOnce();
  });

  test("cancels the console's run by cancelling its stream, which is live until then", async () => {
    const held = heldTool('held');
    const { send } = await fetchGateway([held.tool], TWO_KEYS);
    const { body } = await send('/console/api/run', posting({ name: 'held' }, FIRST));
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    const context = await held.started;
    context.progress(1, 2);
    expect(JSON.parse((await reader.read()).value)).toEqual({ progress: { progress: 1, total: 2 } });
    await reader.cancel();
    await expect.poll(() => context.signal.aborted).toBe(true);
  });
});

describe('an upload', () => {
  test('with no end is refused at the limit, and is read no further', async () => {
    const { send } = await fetchGateway([echoTool('echo')]);
    let megabytes = 0;
    const pull = (controller) => controller.enqueue(new Uint8Array(++megabytes && MEGABYTE));
    expect(await codeOf(await send('/v1/tools/echo', uploading({ pull })))).toBe('TOO_LARGE');
    await sleep(50);
    expect(megabytes).toBeLessThan(24);
  });

  test('that stalls or breaks off runs nothing', async () => {
    const handler = vi.fn();
    const { send } = await fetchGateway([echoTool('echo', { handler })]);
    const start = (controller) => controller.enqueue(Buffer.from('{}'));
    const broken = uploading({ start, pull: (controller) => controller.error('gone') });
    expect(await codeOf(await send('/v1/tools/echo', broken))).toBe('CANCELLED');
    useFakeTimeouts();
    const stalled = send('/v1/tools/echo', uploading({}));
    await vi.advanceTimersByTimeAsync(10_000);
    expect(await codeOf(await stalled)).toBe('UPLOAD_STALLED');
    expect(handler).not.toHaveBeenCalled();
  });

  test('that middleware has read is not taken for an empty one', async () => {
    const { gateway } = await fetchGateway([echoTool('echo')]);
    const request = new Request('http://localhost/v1/tools/echo', posting({ a: 1 }));
    await request.json();
    await expect(gateway.fetch(request)).rejects.toThrow('read a clone');
  });
});

describe('a response', () => {
  test('that is unread counts as bytes in flight, and is cut off after 30 s', async () => {
    const { send } = await fetchGateway([large]);
    const take = vi.spyOn(bytesInFlight, 'take');
    useFakeTimeouts();
    const response = await send('/v1/tools/large', posting({}));
    await vi.advanceTimersByTimeAsync(29_000);
    const holding = take.mock.results.at(-1).value;
    expect(holding.isHeld).toBe(true);
    await vi.advanceTimersByTimeAsync(2000);
    await expect(response.text()).rejects.toThrow('cut off');
    expect(holding.isHeld).toBe(false);
  });

  test('is produced no faster than it is read, and fails if its source does', async () => {
    let chunks = 0;
    async function* content() {
      while (++chunks <= 100) yield new Uint8Array(64 * 1024);
      throw new Error('The disk is gone.');
    }
    const route = downloadRoute('/file', () => ({ fileName: 'file', mediaType: 'text/plain', content }));
    const { send } = await fetchGateway([], withRoutes(route));
    const response = await send('/file');
    await sleep(50);
    expect(chunks).toBeLessThan(5);
    await expect(response.arrayBuffer()).rejects.toThrow('cut off');
    expect(chunks).toBe(101);
  });
});

test('closing finishes running calls, ends every stream and refuses new requests', async () => {
  const held = heldTool('held');
  const endless = { method: 'GET', path: '/endless', handle: ({ response }) => void response.write('…') };
  const { gateway, send } = await fetchGateway([held.tool], withRoutes(endless));
  const { body, headers } = modernRequest('subscriptions/listen', { notifications: { toolsListChanged: true } });
  const streams = [
    await send('/mcp', { headers: await openSession(send) }),
    await send('/mcp', posting(body, { ...headers, accept: 'text/event-stream' })),
    await send('/endless'),
  ];
  expect(streams.map(({ status }) => status)).toEqual([200, 200, 200]);
  const ends = Promise.allSettled(streams.map((stream) => stream.text()));
  const running = send('/v1/tools/held', posting({}));
  await held.started;
  const closed = gateway.close();
  held.finish('done');
  await closed;
  expect((await (await running).json()).data).toBe('done');
  expect((await ends).map(({ status }) => status)).toEqual(['fulfilled', 'fulfilled', 'rejected']);
  expect((await send('/v1/tools')).status).toBe(503);
});

test('a session and its stream are reached through another replica', { timeout: 60_000 }, async (context) => {
  const [postgres, redis] = await Promise.all([startPostgres(context), startRedis(context)]);
  const settings = { ...TWO_KEYS, store: postgres.url, redis: redis.url };
  const [owner, other] = [await fetchGateway([echoTool('mine')], settings), await fetchGateway([], settings)];
  const session = await openSession(owner.send, FIRST);
  const call = { jsonrpc: '2.0', id: 2, method: 'tools/call', params: { name: 'mine', arguments: { a: 1 } } };
  expect((await (await other.send('/mcp', posting(call, session))).json()).result.structuredContent).toEqual({ a: 1 });
  const { body } = await other.send('/mcp', { headers: session });
  owner.gateway.registry.register(echoTool('later'));
  const { value } = await body.pipeThrough(new TextDecoderStream()).getReader().read();
  expect(value).toContain('notifications/tools/list_changed');
});

test("its responses agree with those on the gateway's own port", { timeout: 60_000 }, async () => {
  const statusRoute = {
    method: 'GET',
    path: '/status/:code',
    handle({ response, params }) {
      response.setHeader('set-cookie', ['a=1', 'b=2']).appendHeader('set-cookie', 'c=3').setHeader('x-kind', 'old');
      response.writeHead(Number(params.code), { 'x-kind': 'new' }).end('é');
    },
  };
  const { gateway, send } = await fetchGateway([echoTool('echo')], {
    ...TWO_KEYS,
    ...withRoutes(statusRoute),
    store: `sqlite:${makeProject()}/db`,
    allowedOrigins: ['https://app.test'],
  });
  const { url } = await gateway.listen({ port: 0 });
  const message = (method, params) => JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
  const bodies = fc.oneof(
    fc.json(),
    fc.uint8Array(),
    fc.json().map((json) => `\uFEFF${json}\r\n`),
    fc.nat(200_000).map((length) => JSON.stringify({ text: 'é'.repeat(length % 2 ? length : 1) })),
    fc.constantFrom('ping', 'initialize', 'tools/list', 'unknown').map((method) => message(method, {})),
    fc.object().map((input) => message('tools/call', { name: 'echo', arguments: input })),
  );
  const usual = (value, ...others) => fc.constantFrom(value, value, value, value, ...others);
  const targets = fc.oneof(
    fc.tuple(usual('POST', 'GET', 'DELETE', 'OPTIONS'), fc.constantFrom('/mcp', '/v1/tools/echo?a=%20', '/mcp/none')),
    fc.tuple(usual('GET', 'HEAD', 'PUT'), fc.constantFrom('/status/200', '/status/204', '/status/304', '/healthz')),
    fc.tuple(
      usual('GET', 'HEAD', 'POST'),
      fc.constantFrom('/v1/tools', '/openapi.json', '/console', '/console/', '/account', '/account/sign-out', '/%zz'),
    ),
    fc.tuple(usual('GET', 'HEAD'), fc.webPath()),
  );
  const headers = fc.record({
    authorization: usual(FIRST.authorization, 'Bearer wrong'),
    origin: usual(url, 'https://app.test', 'https://other.test'),
    accept: fc.constantFrom('application/json', 'application/json, text/event-stream'),
  });
  // Node's server adds the first four itself. The other two vary from one call to the next.
  const incidental = ['date', 'connection', 'keep-alive', 'transfer-encoding', 'content-length', 'mcp-session-id'];
  const summarize = async (response) => ({
    status: response.status,
    headers: [...response.headers].filter(([name]) => !incidental.includes(name)),
    text: (await response.text())
      .replace(/"(executionId|duration|stats)":("[^"]*"|[\d.]+|\{.*)/g, '')
      .replace(' Under a mount path, set `publicUrl`.', ''),
  });
  const statuses = new Set();
  await fc.assert(
    fc.asyncProperty(targets, headers, bodies, async ([method, path], headers, body) => {
      const init = { method, headers, body: ['GET', 'HEAD'].includes(method) ? undefined : body, redirect: 'manual' };
      const expected = await summarize(await fetch(url + path, init));
      expect(await summarize(await send(url + path, init))).toEqual(expected);
      statuses.add(expected.status);
    }),
    { seed: 21, numRuns: 400 },
  );
  expect([...statuses]).toEqual(expect.arrayContaining([200, 204, 304, 308, 400, 401, 403, 404, 405]));
});
