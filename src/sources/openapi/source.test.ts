import { describe, expect, test, vi } from 'vitest';
import { bodyOf, importDocument, openApi, openSource, startService } from '../../../test/support/openapi.js';

const KEY = 'key-0123456789abcdef';
const PING = { '/ping': { get: { operationId: 'ping' } } };
const YAML = 'swagger: 2.0\npaths:\n  /ping:\n    get: { operationId: ping }\n';
const serving = (document) => (_request, response) => response.end(JSON.stringify(document));

describe('a document', () => {
  test.each([YAML, `\ufeff${YAML.replaceAll('\n', '\r\n')}`, `\ufeff ${JSON.stringify(openApi(PING))}`])(
    'is read from %j',
    async (text) => {
      const { names, told } = await importDocument(text);
      expect(names()).toEqual(['ping']);
      expect(told.dependsOn).toEqual([expect.stringMatching(/spec$/)]);
    },
  );

  test.each([
    ['{"openapi": ', "openapi.api: Can't import spec. Line 1 is not valid JSON"],
    ['name: x', 'not an OpenAPI document'],
    ['swagger: "1.2"', 'Its version is "1.2"'],
    [YAML, 'Set `baseUrl`'],
  ])('%j is refused', (spec, message) => expect(openSource({ spec: 'spec' }, { spec })).rejects.toThrow(message));

  test('names the operations that it leaves out', async () => {
    const post = (operationId, $ref) => ({ post: { operationId, ...bodyOf({ $ref }) } });
    const { names, told } = await importDocument(
      openApi({
        ...PING,
        '/c': post('broken', '#/nothing'),
        '/d': { $ref: '#/paths/~1d' },
      }),
    );
    expect(names()).toEqual(['ping']);
    expect(told.warnings).toEqual(
      [/\/d is left out.*circular/, /broken \(POST \/c\).*points to nothing/].map((pattern) =>
        expect.stringMatching(pattern),
      ),
    );
  });
});

describe('operations', () => {
  const document = openApi({
    '/users/{id}': { get: { tags: ['Users'] }, delete: { operationId: 'users/remove', tags: ['Users'] } },
    '/a': { get: { operationId: 'same' }, post: { operationId: 'same' } },
    '/b': { get: {} },
    '/b/': { get: {} },
  });

  test('get distinct names, and hints from their methods', async () => {
    const { names, source } = await importDocument(document);
    expect(names()).toEqual(['get_users_by_id', 'users_remove', 'same_get_a', 'same_post_a', 'get_b_1', 'get_b_2']);
    const [get, remove, , post] = source.entries.map(({ definition }) => definition.annotations);
    expect([get.readOnlyHint, remove.destructiveHint, post]).toEqual([true, true, { readOnlyHint: false }]);
  });

  test.each([
    [{ include: ['tag:users'], exclude: ['method:DELETE'] }, ['get_users_by_id']],
    [{ include: ['users/*', 'api__same_post_a'] }, ['users_remove', 'same_post_a']],
    [{ exclude: ['same', 'get_*'] }, ['users_remove']],
    [{ exclude: ['same', 'get_*'] }, ['users_remove']],
  ])('are filtered by %j', async (filters, kept) => {
    expect((await importDocument(document, filters)).names()).toEqual(kept);
  });

  test('warn of a filter that matches nothing', async () => {
    const { told } = await importDocument(document, { exclude: ['tag:user'] });
    expect(told.warnings).toEqual(['openapi.api: The filter "tag:user" matches no operation.']);
  });
});

describe('credentials', () => {
  const secured = (scheme, paths = PING) => openApi(paths, { components: { securitySchemes: { scheme } } });
  const keyIn = (place, name, description) => ({ type: 'apiKey', in: place, name, description });

  test.each([
    [{ type: 'http', scheme: 'Bearer' }, { headers: { authorization: `Bearer ${KEY}` } }],
    [{ type: 'http', scheme: 'basic' }, { headers: { authorization: `Basic ${btoa(`${KEY}:`)}` } }],
    [keyIn('header', 'X-Key'), { headers: { 'x-key': KEY } }],
    [keyIn('header', 'Authorization', 'Start with "token".'), { headers: { authorization: `token ${KEY}` } }],
    [keyIn('query', 'key'), { url: `/ping?key=${KEY}` }],
    [keyIn('cookie', 'id'), { headers: { cookie: `id=${KEY}` } }],
  ])('follow the scheme %j', async (scheme, request) => {
    const { sent } = await importDocument(secured(scheme), { apiKey: KEY });
    expect(await sent('ping')).toMatchObject(request);
  });

  test('are no arguments', async () => {
    const parameters = ['x-key', 'X-Tenant', 'Host', 'X-Own'].map((name) => ({ name, in: 'header' }));
    const document = secured(keyIn('header', 'X-Key'), { '/x': { get: { parameters } } });
    const { schemaOf } = await importDocument(document, { apiKey: KEY, headers: { 'x-tenant': 'a' } });
    expect(Object.keys(schemaOf('get_x').properties)).toEqual(['X-Own']);
  });

  test('are rotated after a 401, with no new import', async () => {
    const answer = ({ headers }, response) =>
      response.writeHead(headers.authorization.endsWith('new') ? 204 : 401).end();
    const { source, told, service, call } = await importDocument(openApi(PING), { apiKey: KEY, answer });
    const rotated = { spec: 'spec', baseUrl: service.url, apiKey: `${KEY}-new` };
    expect([source.accepts(rotated), source.accepts({ ...rotated, include: ['a'] })]).toEqual([true, false]);
    told.refresh = () => source.reconfigure(rotated);
    expect((await call('ping')).data).toEqual({ status: 204 });
  });

  test("go to a local file's server", async () => {
    const { url, requests } = await startService();
    const servers = [{ url: `${url}/{version}`, variables: { version: { default: 'v1' } } }];
    const { call } = await openSource(
      { spec: 'spec', apiKey: KEY },
      { spec: JSON.stringify(openApi(PING, { servers })) },
    );
    await call('ping');
    expect(requests).toMatchObject([{ url: '/v1/ping', headers: { authorization: `Bearer ${KEY}` } }]);
  });

  test("can't be steered by a fetched document", async () => {
    const other = await startService();
    const open = async (document) =>
      openSource({ spec: `${(await startService(serving(document))).url}/spec`, apiKey: KEY });
    const servers = [{ url: other.url.replace('http:', '') }];
    for (const document of [
      openApi(PING, { servers }),
      { swagger: '2.0', host: new URL(other.url).host, paths: PING },
    ]) {
      expect((await open(document)).source).toMatchObject({
        entries: [],
        problem: expect.stringContaining('`baseUrl`'),
      });
    }
    expect((await open(openApi({ ...PING, '/away': { get: { servers } } }))).names()).toEqual(['ping']);
    expect(other.requests).toEqual([]);
  });

  test('stay away from the host of a document that is kept elsewhere', async () => {
    const [host, service] = [await startService(serving(openApi(PING))), await startService()];
    const settings = { spec: `${host.url}/spec`, baseUrl: service.url, apiKey: KEY, headers: { 'x-key': KEY } };
    await (await openSource(settings)).call('ping');
    expect(JSON.stringify(host.requests)).not.toContain(KEY);
    expect(service.requests[0].headers['x-key']).toBe(KEY);
  });

  test.each([401, 200])('fetch a document that the service guards with a sign-in page and %i', async (status) => {
    const { url } = await startService((request, response) =>
      request.headers.authorization ? response.end(YAML) : response.writeHead(status).end('<h1>Sign in</h1>'),
    );
    expect((await openSource({ spec: `${url}/spec`, apiKey: KEY })).names()).toEqual(['ping']);
  });
});

describe('a URL', () => {
  test('that fails is tried again', async () => {
    let status = 404;
    const { url } = await startService((_request, response) => response.writeHead(status).end(YAML));
    const { source, told, names } = await openSource({ spec: `${url}/spec` });
    expect(source.problem).toContain('404');
    status = 200;
    await vi.waitFor(() => expect(told.changes).toBe(2), { timeout: 5000 });
    expect([source.problem, names()]).toEqual([undefined, ['ping']]);
  });

  test('that is slow holds up neither the start nor the end', async () => {
    const waiting = new Map();
    const { url } = await startService((request, response) => waiting.set(request.url, response));
    const open = (path) => openSource({ spec: url + path }, {}, { waits: false });
    const [late, never] = await Promise.all(['/late', '/never'].map(open));
    await vi.waitFor(() => expect(waiting.size).toBe(2));
    waiting.get('/late').end(YAML);
    await late.source.starting;
    expect([late.told.changes, late.names(), late.source.starting]).toEqual([1, ['ping'], undefined]);
    await never.source.close();
    await vi.waitFor(() => expect(waiting.get('/never').destroyed).toBe(true));
  });
});
