import { once } from 'node:events';
import { promisify } from 'node:util';
import { credentials, Metadata, ServerCredentials, status } from '@grpc/grpc-js';
import { createGateway, ToolRegistry } from 'toolyard';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { createGrpcServer, Tools } from '../examples/grpc/adapter.mjs';
import { serveWebSocket } from '../examples/websocket/adapter.mjs';
import { start } from './support/cli.js';

const WITH_KEY = { auth: { keys: { ci: { key: 'secret', role: 'admin' } } } };
const KEY = { authorization: 'Bearer secret' };

async function openGateway(options) {
  const signals = [];
  const registry = new ToolRegistry().register(
    {
      name: 'double',
      description: 'Doubles.',
      inputSchema: z.object({ n: z.number() }),
      handler: ({ n }) => ({ success: true, data: n * 2 }),
    },
    {
      name: 'whoami',
      description: 'Names the caller.',
      metadata: { requiresAuth: true, rateLimit: 1 },
      handler: (_, { userId }) => ({ success: true, data: userId }),
    },
    { name: 'hang', description: 'Never ends.', handler: (_, { signal }) => new Promise(() => signals.push(signal)) },
  );
  const gateway = await createGateway({ registry, port: 0, ...options });
  onTestFinished(() => gateway.close());
  return { gateway, signals };
}

async function startExample(name) {
  const { child } = start(process.execPath, [`examples/${name}/main.mjs`], { env: { PORT: '0' } });
  return String(await once(child.stdout, 'data')).trim();
}

describe('WebSocket', () => {
  async function listen(options) {
    const { gateway, signals } = await openGateway(options);
    const { server, port } = await gateway.listen();
    onTestFinished(serveWebSocket(gateway, server));
    return { url: `ws://127.0.0.1:${port}`, gateway, signals };
  }

  async function connect(url, headers) {
    const socket = new WebSocket(url, { headers });
    await once(socket, 'open');
    const ask = async (message) => {
      socket.send(typeof message === 'string' ? message : JSON.stringify(message));
      return JSON.parse(String(await once(socket, 'message').then(([text]) => text)));
    };
    return { socket, ask, call: (name, input) => ask({ id: 7, method: 'call', name, input }) };
  }

  test('an anonymous caller gets the open tools alone, and bad messages get an answer', async () => {
    const { ask, call } = await connect((await listen()).url);
    for (const bad of ['{', 'null', { method: 'call' }, { method: 'call', name: 'double', input: { n: 'x' } }]) {
      expect((await ask(bad)).error.code).toBe('INVALID_INPUT');
    }
    expect((await ask({ method: 'list' })).data.map(({ name }) => name)).toEqual(['double', 'hang']);
    expect(await call('double', { n: 21 })).toMatchObject({ id: 7, data: 42 });
    expect((await call('whoami')).success).toBe(false);
  });

  test('a key that stops working ends its open socket', async () => {
    const { url, gateway } = await listen(WITH_KEY);
    const { socket, call } = await connect(url, KEY);
    expect((await call('double', { n: 1 })).data).toBe(2);
    vi.spyOn(gateway, 'authenticate').mockRejectedValue(new Error('Revoked.'));
    socket.send('{"method":"list"}');
    expect((await once(socket, 'close'))[0]).toBe(1008);
  });

  test('keys, origins and rate limits are enforced', async () => {
    const { url } = await listen(WITH_KEY);
    await expect(connect(url, { authorization: 'Bearer wrong' })).rejects.toThrow('401');
    await expect(connect(url, { ...KEY, origin: 'https://example.com' })).rejects.toThrow('403');
    const { call } = await connect(url, KEY);
    expect((await call('whoami')).data).toBe('ci');
    expect((await call('whoami')).error.code).toBe('RATE_LIMITED');
  });

  test('a call is cancelled when its caller leaves', async () => {
    const { url, signals } = await listen();
    const { socket } = await connect(url);
    socket.send('{"method":"call","name":"hang"}');
    await vi.waitFor(() => expect(signals[0].aborted).toBe(false));
    socket.terminate();
    await vi.waitFor(() => expect(signals[0].aborted).toBe(true));
  });

  test('the example runs as its header says', async () => {
    const { call } = await connect(await startExample('websocket'));
    expect((await call('text.count', { text: 'Hi' })).data.characters).toBe(2);
  });
});

describe('gRPC', () => {
  async function listen(options) {
    const { gateway, signals } = await openGateway(options);
    const server = createGrpcServer(gateway);
    onTestFinished(() => server.forceShutdown());
    const port = await promisify(server.bindAsync).call(server, '127.0.0.1:0', ServerCredentials.createInsecure());
    return { address: `127.0.0.1:${port}`, signals };
  }

  function connect(address, headers = {}) {
    const client = new Tools(address, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
    onTestFinished(() => client.close());
    const ask = (method, request) =>
      promisify(client[method]).call(client, request, Metadata.fromHttp2Headers(headers));
    return {
      client,
      names: async () => (await ask('list', {})).tools.map(({ name }) => name),
      call: (name, inputJson) =>
        ask('call', { name, inputJson }).then(
          ({ dataJson }) => JSON.parse(dataJson),
          ({ code }) => status[code],
        ),
    };
  }

  test('an anonymous caller gets the open tools alone, and bad input gets an answer', async () => {
    const { names, call } = connect((await listen()).address);
    expect(await names()).toEqual(['double', 'hang']);
    expect(await call('double', '{"n":21}')).toBe(42);
    for (const bad of ['{', '{"n":"x"}']) expect(await call('double', bad)).toBe('INVALID_ARGUMENT');
    expect(await call('whoami')).toMatch(/^(NOT_FOUND|UNAUTHENTICATED)$/);
  });

  test('keys and rate limits are enforced', async () => {
    const { address } = await listen(WITH_KEY);
    await expect(connect(address).names()).rejects.toMatchObject({ code: status.UNAUTHENTICATED });
    expect(await connect(address, { authorization: 'Bearer wrong' }).call('double')).toBe('UNAUTHENTICATED');
    const { call } = connect(address, KEY);
    expect([await call('whoami'), await call('whoami')]).toEqual(['ci', 'RESOURCE_EXHAUSTED']);
  });

  test('a call is cancelled when its caller leaves', async () => {
    const { address, signals } = await listen();
    const call = connect(address).client.call({ name: 'hang' }, () => {});
    await vi.waitFor(() => expect(signals[0].aborted).toBe(false), 10_000);
    call.cancel();
    await vi.waitFor(() => expect(signals[0].aborted).toBe(true), 10_000);
  });

  test('the example runs as its header says', async () => {
    expect(await connect(await startExample('grpc')).names()).toContain('text.count');
  });
});
