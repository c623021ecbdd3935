import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod3';
import { startGateway } from './support/gateway.js';
import { echoTool } from './support/tools.js';

const recursive = (zod) => {
  const node = zod.object({ n: zod.number(), next: zod.lazy(() => node).optional() });
  return node;
};
const linked = ($ref, more) => ({ type: 'object', properties: { n: { type: 'number' }, next: { $ref } }, ...more });

test.each([
  ['Zod 4', recursive(z)],
  ['Zod 3', recursive(z3)],
  ['a pointer', linked('#/definitions/node', { definitions: { node: linked('#') } })],
  ['an id', linked('urn:example:node', { $id: 'urn:example:node' })],
  ['an anchor', linked('#node', { $defs: { 'a/b': linked('#node', { $anchor: 'node' }) } })],
])('a schema that recurs by %s gives valid OpenAPI 3.1 with the same meaning', async (_kind, schema) => {
  const fields = { inputSchema: schema, outputSchema: schema, metadata: { examples: [{ input: { n: 1 } }] } };
  const { url } = await startGateway([echoTool('a.b', fields), echoTool('é {c}/d', fields)]);
  const document = await (await fetch(`${url}/openapi.json`)).json();
  const validator = new Validator();
  expect([await validator.validate(structuredClone(document)), validator.version]).toEqual([{ valid: true }, '3.1']);

  const { schema: body } = document.paths['/v1/tools/a.b'].post.requestBody.content['application/json'];
  const accepts = new Ajv2020({ strict: false }).compile({ ...body, components: document.components });
  expect([2, 'x'].map((n) => accepts({ n: 1, next: { n: 1, next: { n } } }))).toEqual([true, false]);
  for (const path in document.paths)
    expect((await fetch(url + path, { method: 'POST', body: '{"n":1}' })).status).toBe(200);
});

test("no tool's schema can cost the others their document", async () => {
  const { url, registry } = await startGateway([echoTool('good')]);
  const text = fc.string({ unit: fc.constantFrom('#', '/', '$defs', 'a', '%', '~', '\ud800'), maxLength: 4 });
  const { schema } = fc.letrec((tie) => ({
    schema: fc.record(
      {
        $ref: text.map((rest) => `#/${rest}`),
        $id: text,
        $anchor: text,
        required: fc.jsonValue({ maxDepth: 1 }),
        $defs: fc.dictionary(text, fc.oneof({ maxDepth: 2 }, fc.boolean(), tie('schema')), { maxKeys: 2 }),
      },
      { requiredKeys: [], noNullPrototype: true },
    ),
  }));
  await fc.assert(
    fc.asyncProperty(schema, async (odd) => {
      registry.unregister('odd');
      registry.register(echoTool('odd', { inputSchema: { type: 'object', ...odd } }));
      expect(Object.keys((await (await fetch(`${url}/openapi.json`)).json()).paths ?? {})).toHaveLength(2);
    }),
  );
});
