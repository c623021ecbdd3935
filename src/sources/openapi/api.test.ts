import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bodyOf, importDocument, openApi } from '../../../test/support/openapi.js';
import { Redactor } from '../../core/redaction/redactor.js';
import { compileJsonSchema } from '../../core/schema/json-schema.js';
import { Api } from './api.js';
import { ApiDocument } from './document.js';

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const taking = (a, schemas) =>
  importDocument(openApi({ '/x': { post: bodyOf({ properties: { a } }) } }, { components: { schemas } }));
const read = async (a, schemas) => (await taking(a, schemas)).schemaOf('post_x').properties.a;
const chain = (length, link) =>
  Object.fromEntries(Array.from({ length }, (_, at) => [at, at + 1 < length ? link(ref(at + 1)) : { minimum: 1 }]));

test('a schema may nest 64 levels', async () => {
  const nested = (levels) => (levels === 1 ? {} : { items: nested(levels - 1) });
  expect(await read(nested(64))).toEqual(nested(64));
  expect((await taking(nested(65))).told.warnings).toEqual([expect.stringContaining('deeper than 64')]);
});

test('references are spelled out 8 deep, and for 24,000 characters', async () => {
  const deep = async (length) =>
    JSON.stringify(
      await read(
        ref(0),
        chain(length, (items) => ({ items })),
      ),
    );
  expect([await deep(8), await deep(9)].map((text) => text.includes('minimum'))).toEqual([true, false]);
  const sized = (length) => ({ type: 'string', pattern: 'a'.repeat(length - '{"type":"string","pattern":""}'.length) });
  expect(await read(ref('A'), { A: sized(24_000) })).toEqual(sized(24_000));
  expect(await read(ref('A'), { A: sized(24_001) })).toEqual({ type: 'string' });
});

test('a field whose forms double at each level stays small', async () => {
  const branch = (next, maximum) => ({ allOf: [next, { properties: { a: { maximum } } }] });
  const schemas = chain(40, (next) => ({ oneOf: [branch(next, 1), branch(next, 2)] }));
  const { schemaOf } = await importDocument(openApi({ '/x': { post: bodyOf(ref(0)) } }, { components: { schemas } }));
  expect(JSON.stringify(schemaOf('post_x').properties.a).length).toBeLessThan(25_000);
});

test('a reference may lead on 32 times', () => {
  const follow = (length) =>
    new ApiDocument({ components: { schemas: chain(length, (next) => next) } }, new Map()).dereference(ref(0));
  expect(follow(32)).toEqual({ minimum: 1 });
  expect(() => follow(33)).toThrow('circular');
});

test('a description is cut after 1,000 characters', async () => {
  const description = 'a'.repeat(1000);
  expect(await read({ description })).toEqual({ description });
  expect(await read({ description: `${description}b` })).toEqual({ description: `${description}…` });
});

test('any document gives tools whose schemas compile, and reasons of ours for the rest', () => {
  const any = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constant({ toString: 1 }));
  const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 8 }, any);
  const word = (...words) => mostly(fc.constantFrom(...words));
  const some = (fields) => mostly(fc.record(fields, { requiredKeys: [] }));
  const list = (item) => mostly(fc.array(item, { maxLength: 2 }));
  const $ref = word(undefined, undefined, undefined, ref('a').$ref, ref('b').$ref, ref('a/items').$ref, '#/%', '');
  const type = word('object', 'array', 'string', 'integer', 'file', ['string', null]);
  const leaf = { $ref, type, enum: list(any), default: any, minimum: any, exclusiveMinimum: any, nullable: word(true) };
  const nest = (child) => {
    const parts = { items: child, properties: some({ a: child, b: child }), allOf: list(child), oneOf: list(child) };
    return some({ ...leaf, ...parts, required: word(['a']), readOnly: word(true, false), format: word('binary') });
  };
  const schema = nest(nest(some(leaf)));
  const place = word('query', 'path', 'header', 'cookie', 'body', 'formData');
  const parameter = mostly(fc.record({ name: word('a', 'id'), in: place, style: word(undefined, 'form'), schema }));
  const media = some({ schema, encoding: any });
  const content = some({ 'application/json': media, 'multipart/form-data': media, '*/*': media });
  const fields = { operationId: any, tags: any, servers: any, security: any, responses: any };
  const operation = some({ ...fields, parameters: list(parameter), requestBody: some({ $ref, content }) });
  const document = fc.record({
    paths: fc.record({ '/a/{id}': some({ get: operation, post: operation }) }),
    components: fc.record({ schemas: fc.record({ a: schema, b: schema }) }),
  });

  fc.assert(
    fc.property(fc.constantFrom({ openapi: 3 }, { swagger: 2 }), document, (version, rest) => {
      const root = JSON.parse(JSON.stringify({ ...version, ...rest }));
      const warn = (message) =>
        expect(message).toMatch(/no operations|left out\. (The (reference|parameter|key)|A |")/);
      const settings = { spec: 'spec', baseUrl: 'http://127.0.0.1:1', apiKey: 'key' };
      const host = { log: { warn }, redactor: new Redactor() };
      for (const {
        definition: { inputSchema },
      } of new Api('api', new ApiDocument(root, new Map()), () => settings, host).entries) {
        compileJsonSchema(inputSchema['~standard'].jsonSchema.input(), { applyDefaults: false })({});
      }
    }),
  );
});
