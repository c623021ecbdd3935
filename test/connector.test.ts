import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { BaseConnector, executeMcpTool, registerConnector, ServiceError, unifiedRegistry } from 'toolyard';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withQuery } from '../src/sources/connector/http-client.js';
import { makeProject, ROOT, run, serve, toolyard } from './support/cli.js';
import { post } from './support/gateway.js';
import { startVault } from './support/vault.js';

/** A service that repeats each request, and takes only `service.key` where that is set. */
async function startService() {
  const service = { requests: [], key: undefined, url: '' };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = {
      method,
      url,
      authorization: headers.authorization,
      type: headers['content-type'],
      body: await text(request),
    };
    service.requests.push({ ...seen, headers, response });
    if (url.endsWith('/hang')) return;
    const refused = service.key && headers.authorization !== `Bearer ${service.key}`;
    response.writeHead(refused ? 401 : url.endsWith('/missing') ? 404 : 200, { 'content-type': 'application/json' });
    response.end(url.endsWith('/big') ? '{"id":9007199254740993}' : JSON.stringify(seen));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  service.url = `http://127.0.0.1:${server.address().port}/v2`;
  return service;
}

const connectorModule = (name) => `
  import { BaseConnector, ConnectorConfig, ToolDefinition, ToolResult } from 'toolyard'
  export class Shelf extends BaseConnector {
    readonly name = '${name}'
    readonly description = 'Books.'
    getTools(): ToolDefinition[] {
      const properties = { take: { type: 'number', default: 3 }, skip: { type: 'number', default: 0 } }
      return [{ name: '${name}_books', description: 'Lists books.', inputSchema: { type: 'object', properties } }]
    }
    async executeTool(toolName: string, args: Record<string, unknown>): Promise<ToolResult> {
      const { data } = await this.httpClient.get('/books', { params: args })
      return { content: [{ type: 'text', text: JSON.stringify({ ...data, room: this.config.room }) }] }
    }
  }`;

test('connectors follow their secrets in Vault: present, missing, rotated, and with Vault down', async (context) => {
  const [vault, service] = [await startVault(context), await startService()];
  const putKey = (api_key) => vault.put('secret/mcp-servers/shelf', { api_url: service.url, api_key, room: 'east' });
  service.key = 'first-key';
  await putKey(service.key);
  const cwd = makeProject({
    'toolyard.yaml': 'tools: [tools]',
    'tools/shelf.ts': connectorModule('shelf'),
    'tools/attic.ts': connectorModule('attic'),
  });
  const gateway = await serve([], { cwd, env: { VAULT_ADDR: vault.address, VAULT_TOKEN: vault.token } });
  const call = async (name, args = {}) => {
    const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } };
    return (await post(`${gateway.url}/api/v1/mcp`, request)).body.result;
  };
  const answer = { url: '/v2/books?take=5&skip=0', authorization: '[redacted]', room: 'east' };
  const expectAnswer = async () =>
    expect(JSON.parse((await call('shelf_books', { take: 5 })).content[0].text)).toMatchObject(answer);

  await expectAnswer();
  const timings = { resolveMs: expect.any(Number), credentialsMs: expect.any(Number), executeMs: expect.any(Number) };
  expect((await call('shelf_books'))._meta).toEqual({ ...timings, redacted: true });
  expect((await post(`${gateway.url}/v1/tools/shelf_books`, {})).body.metadata).toMatchObject(timings);
  expect((await (await fetch(`${gateway.url}/v1/tools/stats`)).json()).data.shelf_books.timings).toEqual(timings);
  expect((await call('shelf_books', { take: 'many' })).content[0].text).toContain('take: must be number');

  expect((await call('attic_books')).content[0].text).toMatch(/^UNAVAILABLE.*secret\/mcp-servers\/attic/);
  expect(gateway.stderr).toContain('secret/mcp-servers/attic');

  service.key = 'second-key';
  await putKey(service.key);
  await expectAnswer();
  await vault.stop();
  await expectAnswer();

  service.key = 'a key that Vault never had';
  expect((await call('shelf_books')).content[0].text).toMatch(/^UPSTREAM_ERROR.*401/);
  expect(gateway.stderr).not.toMatch(/first-key|second-key/);
});

/** Registers a connector whose one tool does `work` with the connector. */
function connect(config, work, defaults = undefined) {
  class Probe extends BaseConnector {
    name = 'probe';
    description = '';
    defaults = defaults;
    getTools = () => [{ name: 'probe_run', description: '' }];
    executeTool = async () => ({ success: true, data: await work(this.httpClient, this) });
  }
  registerConnector(new Probe(config));
  onTestFinished(() => void unifiedRegistry.unregister('probe_run'));
  return (context) => unifiedRegistry.execute('probe_run', {}, context);
}

test.each([
  ['post', { a: null }, {}, 'application/json', '{"a":null}'],
  ['put', 'words', {}, 'text/plain; charset=utf-8', 'words'],
  ['patch', new URLSearchParams({ a: 'b c' }), {}, 'application/x-www-form-urlencoded', 'a=b+c'],
  ['put', new TextEncoder().encode('bytes').buffer, { 'content-type': 'image/png' }, 'image/png', 'bytes'],
  ['put', new DataView(new TextEncoder().encode('bytes').buffer, 1, 3), { 'content-type': 'a/b' }, 'a/b', 'yte'],
  [
    'post',
    { a: [1, 2] },
    { 'Content-Type': 'application/x-www-form-urlencoded' },
    'application/x-www-form-urlencoded',
    'a=1&a=2',
  ],
])('%s sends %o', async (method, given, headers, type, body) => {
  const { url } = await startService();
  const call = connect({ apiUrl: url, apiKey: 'test-key' }, (http) => http[method]('/x', given, { headers }));
  expect((await call()).data).toMatchObject({ status: 200, data: { method: method.toUpperCase(), type, body } });
});

test.each([new Blob(['text']), new Blob(['text']).stream()])('a body of %o is rejected', async (body) => {
  const { url } = await startService();
  const call = connect({ apiUrl: url, apiKey: 'test-key' }, (http) => http.post('/x', body));
  expect((await call()).error.message).toContain('Read it into a Buffer');
});

test('a connector chooses how to sign in, and can catch a status', async () => {
  const service = await startService();
  const work = (http) => http.delete('/missing').catch((error) => error instanceof ServiceError && error.status);
  const call = connect({ apiKey: 'test-key' }, work, { apiUrl: service.url, auth: { type: 'header', name: 'X-Key' } });
  expect((await call()).data).toBe(404);
  expect(service.requests).toMatchObject([
    { method: 'DELETE', authorization: undefined, headers: { 'x-key': 'test-key' } },
  ]);
});

test('a big integer keeps its digits, and a key stays hidden when the connector itself gives it away', async () => {
  const { url } = await startService();
  connect({ apiUrl: url, apiKey: 'test-key' }, async (http, { config }) => ({
    ...(await http.get('/big')).data,
    key: config.apiKey,
  }));
  expect((await executeMcpTool('probe_run')).structuredContent).toEqual({ id: '9007199254740993', key: '[redacted]' });
});

test("a request's cache is its caller's own", async () => {
  const service = await startService();
  const call = connect({ apiUrl: service.url, apiKey: 'test-key' }, (http) => http.get('/x', { cache: '1m' }));
  for (const userId of ['one', 'one', 'two', 'one']) expect((await call({ userId })).success).toBe(true);
  expect(service.requests).toHaveLength(2);
});

test('a request ends with its timeout, and when its caller leaves', async () => {
  const service = await startService();
  let timeout = 50;
  const call = connect({ apiUrl: service.url, apiKey: 'test-key' }, (http) => http.get('/hang', { timeout }));
  expect((await call()).error.code).toBe('TIMEOUT');

  timeout = 'heavy';
  service.requests.length = 0;
  const leaving = new AbortController();
  const pending = call({ signal: leaving.signal });
  await vi.waitFor(() => expect(service.requests).toHaveLength(1));
  leaving.abort();
  expect((await pending).error.code).toBe('CANCELLED');
  await vi.waitFor(() => expect(service.requests[0].response.destroyed).toBe(true));
});

test('any text in a query stays that one value', () => {
  const anyText = fc.string({ unit: 'binary' });
  fc.assert(
    fc.property(anyText, fc.array(anyText), (name, values) => {
      const url = new URL(withQuery('/a?b=c', { [name]: values, skipped: undefined }), 'http://localhost');
      expect([url.pathname, url.hash, ...url.searchParams]).toEqual([
        '/a',
        '',
        ['b', 'c'],
        ...values.map((value) => [name, value]),
      ]);
    }),
  );
});

test('`init connector` writes a connector that is served, and whose test passes', async () => {
  const cwd = makeProject();
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/toolyard'));
  expect((await toolyard(['init', 'connector', 'help-desk'], { cwd })).stdout).toContain(
    'node --test tools/help-desk.test.mjs',
  );
  expect((await toolyard(['list'], { cwd })).stdout).toContain('help_desk_get_item');
  const tested = await run(process.execPath, ['--test', 'tools/help-desk.test.mjs'], { cwd });
  expect(tested).toMatchObject({ code: 0, stdout: expect.stringMatching(/pass 1/) });
  expect((await toolyard(['init', 'connector', 'help-desk'], { cwd })).stderr).toContain('already exists');
});
