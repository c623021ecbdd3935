import { describe, expect, test } from 'vitest';
import { bodyOf, importDocument, openApi, startService } from '../../../test/support/openapi.js';

const string = { type: 'string' };
const binary = { type: 'string', format: 'binary' };
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties, ...required) => ({ type: 'object', properties, required });
const one = (operation, { schemas, path = '/x', method = 'post', ...settings } = {}) =>
  importDocument(
    openApi({ [path]: { [method]: { operationId: 'op', ...operation } } }, { components: { schemas } }),
    settings,
  );
const taking = (types) => ({
  requestBody: {
    required: true,
    content: Object.fromEntries(Object.entries(types).map(([type, schema]) => [type, { schema }])),
  },
});
const typed = ({ headers, body }) => [headers['content-type'], body];
const partsOf = async ({ bytes, headers }) => {
  const form = await new Response(bytes, { headers: { 'content-type': headers['content-type'] } }).formData();
  return Promise.all([...form].map(async ([name, part]) => [name, part.text ? { file: await part.text() } : part]));
};
/** As with `validate: false`. */
const unchecked = async ({ source, service }, args) => {
  await source.entries[0].definition.handler(args);
  return service.requests.at(-1);
};

describe('a required value with a default', () => {
  const kind = (name) => ({ ...string, default: name });

  test('is sent, in parameters and at any depth of the body', async () => {
    const parameters = ['path', 'query', 'header'].map((name) => ({
      name,
      in: name,
      required: true,
      schema: kind('d'),
    }));
    const schemas = {
      Base: object({ kind: kind('base'), size: { default: 1 } }, 'kind'),
      Item: { allOf: [ref('Base'), object({ kind: kind('item') })] },
    };
    const items = { type: 'array', items: { anyOf: [ref('Item'), { type: 'object', nullable: true }] } };
    const body = bodyOf({ allOf: [ref('Item'), object({ items })] });
    const { sent } = await one({ parameters, ...body }, { schemas, path: '/x/{path}' });
    const request = await sent('op', { items: [{}, { kind: 'own' }] });
    expect(request).toMatchObject({ url: '/x/d?query=d', headers: { header: 'd' } });
    expect(JSON.parse(request.body)).toEqual({ kind: 'item', items: [{ kind: 'item' }, { kind: 'own' }] });
  });

  test('does not bring an optional body into being', async () => {
    const { content } = bodyOf(object({ kind: kind('a'), name: string }, 'kind')).requestBody;
    const { sent } = await one({ requestBody: { content } });
    expect([(await sent('op', {})).body, (await sent('op', { name: 'n' })).body]).toEqual([
      '',
      '{"name":"n","kind":"a"}',
    ]);
  });

  test('comes from the choice that the value is for', async () => {
    const pet = {
      oneOf: [object({ kind: kind('cat'), lives: {} }, 'kind'), object({ kind: kind('dog'), tricks: {} }, 'kind')],
    };
    expect((await (await one(bodyOf(object({ pet })))).sent('op', { pet: { tricks: 1 } })).body).toBe(
      '{"pet":{"tricks":1,"kind":"dog"}}',
    );
    expect((await (await one(bodyOf(pet))).sent('op', { tricks: 1 })).body).toBe('{"tricks":1,"kind":"dog"}');
  });
});

test("OData's type annotation is not demanded, and is sent where it has a default", async () => {
  const annotated = (rest) => object({ '@odata.type': { ...string, ...rest }, a: string }, '@odata.type');
  const bodyFor = async (schema) => (await (await one(bodyOf(schema))).sent('op', { a: 'b' })).body;
  expect(await bodyFor(annotated())).toBe('{"a":"b"}');
  expect(await bodyFor({ allOf: [annotated(), annotated({ default: '#t' })] })).toBe('{"a":"b","@odata.type":"#t"}');
});

describe('a read-only field', () => {
  const Id = { ...string, readOnly: true };
  const schemas = { Id, Marks: object({ id: Id, name: string }), Demands: object({ id: string, name: string }, 'id') };
  const shapes = [
    object({ id: ref('Id'), name: string }, 'id'),
    object({ id: { allOf: [ref('Id')] }, name: string }, 'id'),
    object({ id: { anyOf: [ref('Id'), { type: 'null' }] }, name: string }, 'id'),
    { ...object({ id: Id, name: string }, 'id'), additionalProperties: false },
    { allOf: [ref('Marks'), { required: ['id'] }] },
    { allOf: [ref('Demands'), ref('Marks')] },
    { ...ref('Marks'), required: ['id'] },
    { oneOf: [ref('Marks')], required: ['id'] },
    { ...ref('Marks'), anyOf: [{ required: ['id'] }] },
  ];

  test.each(shapes)('is not demanded, but is taken, in %j', async (shape) => {
    const top = await one(bodyOf(shape), { schemas });
    const nested = await one(bodyOf(object({ list: { type: 'array', items: shape } })), { schemas });
    for (const value of [{ name: 'a' }, { id: '1', name: 'a' }]) {
      expect(JSON.parse((await top.sent('op', value)).body)).toEqual(value);
      expect(JSON.parse((await nested.sent('op', { list: [value] })).body)).toEqual({ list: [value] });
    }
  });

  test('may be marked and demanded by two forms of one field', async () => {
    const { sent } = await one(bodyOf({ allOf: [object({ a: ref('Demands') }), object({ a: ref('Marks') })] }), {
      schemas,
    });
    expect((await sent('op', { a: {} })).body).toBe('{"a":{}}');
  });
});

test.each(['header', 'query', 'formData'])('a `token` in the %s is demanded only without a key', async (place) => {
  const parameters = [{ name: 'token', in: place, required: true, type: 'string' }];
  const document = { swagger: '2.0', paths: { '/x': { post: { operationId: 'op', parameters } } } };
  const { sent } = await importDocument(document, { apiKey: 'xoxb-key' });
  expect((await sent('op', {})).headers.authorization).toBe('Bearer xoxb-key');
  expect((await (await importDocument(document)).call('op', {})).error.message).toContain('token');
});

describe('an unknown argument', () => {
  const named = object({ state: string });
  const schemas = {
    Named: named,
    Open: { additionalProperties: true },
    Base: { ...named, discriminator: { propertyName: 'state' } },
  };

  test.each([
    named,
    object({ state: string, id: { readOnly: true } }),
    { allOf: [ref('Named')] },
    { oneOf: [named, object({ a: string })] },
    { allOf: [ref('Base'), named] },
  ])('is refused by %j', async (schema) => {
    const { call, service } = await one(bodyOf(schema), { schemas });
    expect((await call('op', { status: 'closed' })).error.message).toContain('Did you mean "state"?');
    expect(service.requests).toEqual([]);
  });

  test.each([
    { allOf: [named, ref('Open')] },
    { anyOf: [named, { type: 'object' }] },
    { ...named, additionalProperties: {} },
    { ...named, patternProperties: { '^s': string } },
    { ...named, required: ['status'] },
    { ...named, if: {}, else: { properties: { status: string } } },
    ref('Base'),
  ])('is sent by %j', async (schema) => {
    const { sent } = await one(bodyOf(schema), { schemas });
    expect((await sent('op', { status: 'closed' })).body).toBe('{"status":"closed"}');
  });

  test.each([
    [{}, { extra: [1, 2] }, '/x?extra=1&extra=2', ''],
    [bodyOf(named), { extra: 1, state: [] }, '/x', '{"extra":1,"state":[]}'],
    [bodyOf({ type: 'object' }), { body: { a: 1 }, extra: 1 }, '/x', '{"a":1,"extra":1}'],
    [bodyOf({ type: 'array' }), { body: [], extra: 1 }, '/x?extra=1', '[]'],
    [bodyOf(string, 'text/plain'), { body: { a: 1 } }, '/x', '{"a":1}'],
    [bodyOf(binary, 'image/svg'), { body: '<svg/>' }, '/x', '<svg/>'],
    [bodyOf({}, 'application/x-www-form-urlencoded'), { body: 'a=1' }, '/x', 'a=1'],
  ])('is never dropped from an unchecked call (%#)', async (operation, args, url, body) => {
    expect(await unchecked(await one(operation), args)).toMatchObject({ url, body });
  });
});

test.each([
  { type: 'array', items: string },
  { type: 'array', items: string, nullable: true },
  { type: ['array', 'null'], items: string },
  { anyOf: [{ type: 'array', items: string }, { type: 'null' }] },
])('one value stands for a list in a query: %j', async (schema) => {
  const { sent } = await one({ parameters: [{ name: 'ids', in: 'query', schema }] });
  expect((await sent('op', { ids: 'a' })).url).toBe('/x?ids=a');
});

describe('the media type', () => {
  test('of a patch follows its value', async () => {
    const types = ['apply-patch+yaml', 'json-patch+json', 'strategic-merge-patch+json', 'merge-patch+json'];
    const body = taking(Object.fromEntries(types.map((type) => [`application/${type}`, ref('Patch')])));
    const { sent } = await one(body, { method: 'patch', schemas: { Patch: { type: 'object' } } });
    expect(typed(await sent('op', { body: { a: null } }))).toEqual(['application/merge-patch+json', '{"a":null}']);
    expect(typed(await sent('op', { body: [{ op: 'remove' }] }))).toEqual([
      'application/json-patch+json',
      '[{"op":"remove"}]',
    ]);
  });

  test('of a patch with named fields does too, and the two are not mixed', async () => {
    const body = taking({
      'application/json-patch+json': { type: 'array' },
      'application/merge-patch+json': object({ a: string }),
    });
    const { sent, call } = await one(body, { method: 'patch' });
    expect(typed(await sent('op', { a: 'b' }))).toEqual(['application/merge-patch+json', '{"a":"b"}']);
    expect((await sent('op', { a: null })).body).toBe('{"a":null}');
    expect(typed(await sent('op', { body: [] }))).toEqual(['application/json-patch+json', '[]']);
    expect((await call('op', { a: 'b', body: [] })).error.message).toContain('only one of body and a');
  });

  test('is multipart when a file is given', async () => {
    const { sent } = await one(
      taking({
        'application/json': object({ url: string }, 'url'),
        'multipart/form-data': object({ photo: binary }, 'photo'),
      }),
    );
    expect(typed(await sent('op', { url: 'u' }))).toEqual(['application/json', '{"url":"u"}']);
    expect(await partsOf(await sent('op', { photo: { text: 'x' } }))).toEqual([['photo', { file: 'x' }]]);
  });

  test.each([{ '*/*': {} }, { 'application/json': object({ a: string }), 'application/octet-stream': binary }])(
    "is the file's own in %j",
    async (types) => {
      const { sent } = await one(taking(types));
      expect(typed(await sent('op', { file: { text: 'x', contentType: 'image/png' } }))).toEqual(['image/png', 'x']);
    },
  );
});

describe('a file', () => {
  const file = { text: 'x' };

  test.each([
    [binary, file],
    [{ type: 'array', items: ref('File') }, [file]],
    [object({ file: { allOf: [ref('File')], nullable: true } }), file],
    [object({ file: { oneOf: [string, { type: 'array', items: ref('File') }] } }), [file]],
  ])('is a part of %j', async (schema, given) => {
    const { sent } = await one(bodyOf(schema, 'multipart/form-data'), { schemas: { File: binary } });
    expect(await partsOf(await sent('op', { file: given }))).toEqual([['file', { file: 'x' }]]);
  });

  test("keeps its place in the document's order", async () => {
    const { sent } = await one(
      bodyOf(object({ attributes: object({ text: string }), file: binary }), 'multipart/form-data'),
    );
    expect(await partsOf(await sent('op', { file, attributes: { text: 'a' } }))).toEqual([
      ['attributes', '{"text":"a"}'],
      ['file', { file: 'x' }],
    ]);
  });
});

test.each([
  ['{scope}', { 'x-ms-skip-url-encoding': true }],
  ['{scope}', { allowReserved: true }],
  ['{scope}', { 'x-multi-segment': true }],
  ['{+scope}', {}],
  ['{scope+}', {}],
])('a value in %s with %j keeps its slashes, and cannot climb', async (variable, mark) => {
  const parameters = [{ name: 'scope', in: 'path', schema: string, ...mark }];
  const { sent, call, service } = await one({ parameters }, { path: `/${variable}/x` });
  expect((await sent('op', { scope: '/groups/a b?#' })).url).toBe('/groups/a%20b%3F%23/x');
  for (const scope of ['a/../b', 'a/%2e%2E/b', '..\\b', '/']) {
    expect((await call('op', { scope })).error.code).toBe('INVALID_INPUT');
  }
  expect(service.requests).toHaveLength(1);
});

test('an error names the request, without what may be a credential', async () => {
  const answer = (_, response) => response.writeHead(404).end();
  const { url } = await startService(answer);
  const settings = { baseUrl: `${url}/v1/abcdefghijklmnopqrstuvwx?sig=s`, path: '/x/{id}' };
  const { call } = await one({}, settings);
  expect((await call('op', { id: '7' })).error.message).toBe('POST /v1/…/x/7: "api" answered 404 Not Found.');
});
