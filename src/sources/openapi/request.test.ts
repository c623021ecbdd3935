import { expect, test } from 'vitest';
import { bodyOf, importDocument, openApi } from '../../../test/support/openapi.js';

const string = { type: 'string' };
const list = { type: 'array', items: string };
const object = (properties, rest) => ({ type: 'object', properties, ...rest });
const one = (operation, path = '/x', options = {}) =>
  importDocument(openApi({ [path]: { post: { operationId: 'op', ...operation } } }), options);
const formOf = ({ bytes, headers }) =>
  new Response(bytes, { headers: { 'content-type': headers['content-type'] } }).formData();

test('parameters go to their places, in their styles', async () => {
  const parameters = [
    { name: 'id', in: 'path', style: 'matrix', schema: list },
    { name: 'filter[x]', in: 'query', schema: string },
    { name: 'tags', in: 'query', schema: list },
    { name: 'where', in: 'query', content: { 'application/json': { schema: { type: 'object' } } } },
    { name: 'limit', in: 'query', schema: { type: 'integer', default: 5 } },
    { name: 'X-Trace', in: 'header', schema: list },
    { name: 'theme', in: 'cookie', schema: string },
  ];
  const { sent } = await one({ parameters }, '/x/{id}/{undeclared}');
  const args = { id: ['a', 'b'], undeclared: 'c/d?', 'filter[x]': '&', tags: ['p', 'q'], where: { a: 1 } };
  expect(await sent('op', { ...args, 'X-Trace': ['1', '2'], theme: 'a;b' })).toMatchObject({
    url: '/x/;id=a,b/c%2Fd%3F?filter%5Bx%5D=%26&tags=p&tags=q&where=%7B%22a%22%3A1%7D',
    headers: { 'x-trace': '1,2', cookie: 'theme=a%3Bb' },
  });
});

test.each([
  ["!#$&'()*+/:<=>?@[]^`{|}~", "!#$&'()*+/:<=>?@[]^`{|}~"],
  [' ",;\\%3D\r\né', '%20%22%2C%3B%5C%253D%0D%0A%C3%A9'],
])('a cookie is encoded only where it must be: %j', async (id, expected) => {
  const { sent } = await one({ parameters: [{ name: 'id', in: 'cookie', schema: string }] });
  expect((await sent('op', { id })).headers.cookie).toBe(`id=${expected}`);
});

test('the error for an empty path parameter names it', async () => {
  const { sent } = await one({}, '/x/{folder}');
  await expect(sent('op', { folder: '' })).rejects.toThrow('folder: must not be empty');
});

test.each([{ id: '..' }, { id: '' }, { id: '../admin' }, { id: 'a', h: 'x\r\ny: z' }, { id: 'a', typo: 1 }, {}])(
  '%j is refused, and nothing is sent',
  async (args) => {
    const { call, service } = await one({ parameters: [{ name: 'h', in: 'header', schema: string }] }, '/x/{id}');
    expect((await call('op', args)).error.code).toBe('INVALID_INPUT');
    expect(service.requests).toEqual([]);
  },
);

test('one name can be in the path, the query and the body', async () => {
  const parameters = [{ name: 'name', in: 'query', schema: string }];
  const { sent } = await one({ parameters, ...bodyOf(object({ name: string })) }, '/x/{name}');
  expect(await sent('op', { name: 'a', query_name: 'b', body_name: 'c' })).toMatchObject({
    url: '/x/a?name=b',
    body: '{"name":"c"}',
  });
});

test('a body keeps its nulls and big integers, and gains no defaults', async () => {
  const id = { type: 'integer', format: 'int64' };
  const schema = object({ due: { ...string, nullable: true }, size: { ...id, default: 1 }, parent: id });
  const { sent } = await one({ parameters: [{ name: 'id', in: 'path', schema: id }], ...bodyOf(schema) }, '/x/{id}');
  expect(await sent('op', { id: 9007199254740993n, due: null, parent: 9007199254740995n })).toMatchObject({
    url: '/x/9007199254740993',
    headers: { 'content-type': 'application/json' },
    body: '{"due":null,"parent":9007199254740995}',
  });
});

test.each([
  ['an array', list, 'application/json', ['a'], '["a"]'],
  ['a free object', { type: 'object' }, 'application/merge-patch+json', { a: null }, '{"a":null}'],
  ['text', string, 'text/plain', 'é\n', 'é\n'],
  ['bytes', { ...string, format: 'binary' }, 'application/octet-stream', { base64: 'AAE=' }, '\0\x01'],
])('%s is the argument `body`', async (_kind, schema, type, given, body) => {
  const { sent } = await one(bodyOf(schema, type));
  expect(await sent('op', { body: given })).toMatchObject({ headers: { 'content-type': type }, body });
});

test('an optional body is sent only if a field is given', async () => {
  const { content } = bodyOf(object({ title: string }, { required: ['title'] })).requestBody;
  const { sent, source } = await one({ requestBody: { content } });
  expect((await sent('op', {})).body).toBe('');
  expect(source.entries[0].definition.description).toContain('A request body needs: title.');
});

test('a form follows its encoding', async () => {
  const schema = object({ a: string, tags: list, meta: { type: 'object' } });
  const encoding = { meta: { style: 'deepObject' } };
  const { sent } = await one(bodyOf(schema, 'application/x-www-form-urlencoded', { encoding }));
  expect((await sent('op', { a: '1 &', tags: ['x', 'y'], meta: { k: { n: 1 } } })).body).toBe(
    'a=1%20%26&tags=x&tags=y&meta%5Bk%5D%5Bn%5D=1',
  );
});

test('a multipart body holds text, JSON and files', async () => {
  const files = { type: 'array', items: { ...string, format: 'binary' } };
  const { sent, call } = await one(bodyOf(object({ note: string, meta: {}, files }), 'multipart/form-data'));
  const given = [{ base64: '/wA=', filename: 'a"\r\n.png', contentType: 'image/png' }, { text: 'é' }];
  const form = await formOf(await sent('op', { note: 'a\nb', meta: { a: 1 }, files: given }));
  expect([form.get('note'), form.get('meta')]).toEqual(['a\nb', '{"a":1}']);
  const [image, text] = form.getAll('files');
  expect([image.type, ...new Uint8Array(await image.arrayBuffer())]).toEqual(['image/png', 255, 0]);
  expect(await text.text()).toBe('é');
  expect((await call('op', { files: [{ base64: 'not base64!' }] })).error.code).toBe('INVALID_INPUT');
});

test('Swagger 2.0 has its own lists, bodies and forms', async () => {
  const post = (operationId, ...parameters) => ({ post: { operationId, parameters } });
  const ids = (name, collectionFormat) => ({ name, in: 'query', ...list, collectionFormat });
  const { sent } = await importDocument({
    swagger: '2.0',
    basePath: '/v2',
    paths: {
      '/a': post('a', ids('csv'), ids('multi', 'multi'), ids('tsv', 'tsv'), { name: 'b', in: 'body', schema: list }),
      '/b': post('b', { name: 'n', in: 'formData', type: 'integer' }),
      '/c': post('c', { name: 'f', in: 'formData', type: 'file' }),
    },
  });
  expect(await sent('a', { csv: ['1', '2'], multi: ['1', '2'], tsv: ['1', '2'], body: [] })).toMatchObject({
    url: '/v2/a?csv=1,2&multi=1&multi=2&tsv=1%092',
    body: '[]',
  });
  expect((await sent('b', { n: 1 })).body).toBe('n=1');
  expect(await (await formOf(await sent('c', { f: { text: 'x' } }))).get('f').text()).toBe('x');
});

const JSON_TYPE = { 'content-type': 'application/json' };
const PAGING = { link: '</x?page=2>; rel="next"', 'x-total-count': '9', 'x-next-page': '2' };
const blockOf = (block) => ({ content: [{ type: 'text', text: '{"status":200}' }, block] });

test.each([
  ['is empty', {}, '', { status: 200 }],
  ['disagrees with its document', JSON_TYPE, '[1]', { status: 200, body: [1] }],
  ['is not the JSON that it claims', JSON_TYPE, 'OK', { status: 200, body: 'OK' }],
  ['has a big integer', JSON_TYPE, '[9007199254740993]', { status: 200, body: [9007199254740993n] }],
  ['is a page', { ...JSON_TYPE, ...PAGING, 'set-cookie': 'a=b' }, '[]', { status: 200, headers: PAGING, body: [] }],
  [
    'is an image',
    { 'content-type': 'image/png' },
    '\0',
    blockOf({ type: 'image', mimeType: 'image/png', data: 'AA==' }),
  ],
  [
    'is other bytes',
    { 'content-type': 'application/zip' },
    '\0',
    blockOf({
      type: 'resource',
      resource: { uri: 'toolyard://reply/api__op', mimeType: 'application/zip', blob: 'AA==' },
    }),
  ],
])('a reply that %s is a success', async (_kind, headers, body, data) => {
  const responses = { 200: { content: { 'application/json': { schema: object({}, { required: ['id'] }) } } } };
  const { call } = await one({ responses }, '/x', {
    answer: (_, response) => response.writeHead(200, headers).end(body),
  });
  expect((await call('op')).data).toEqual(data);
});
