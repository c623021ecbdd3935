import { toStandardJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod3';
import { z as early4 } from 'zod3/v4';
import { echoTool } from '../../../test/support/tools.js';
import { ToolRegistry } from '../registry.js';
import { CompiledSchema } from './schema.js';

const run = (inputSchema, input, fields) =>
  new ToolRegistry().register(echoTool('t', { inputSchema, ...fields })).execute('t', input);

describe.each([
  ['Zod 4', z.object({ city: z.string(), days: z.number().default(3) })],
  ['Zod 3', z3.object({ city: z3.string(), days: z3.number().default(3) })],
  ['Valibot', toStandardJsonSchema(v.object({ city: v.string(), days: v.optional(v.number(), 3) }))],
  [
    'JSON Schema',
    {
      type: 'object',
      properties: { city: { type: 'string' }, days: { type: 'number', default: 3 } },
      required: ['city'],
    },
  ],
])('%s', (_kind, schema) => {
  test("fills in defaults without touching the caller's value", async () => {
    expect((await run(schema, Object.freeze({ city: 'Oslo' }))).data).toEqual({ city: 'Oslo', days: 3 });
  });

  test('names each bad field', async () => {
    const { error } = await run(schema, { days: 'x' });
    expect(error.code).toBe('INVALID_INPUT');
    expect(error.details.map(({ path }) => path).sort()).toEqual(['city', 'days']);
  });

  test('lists a field with a default as optional', () => {
    expect(new CompiledSchema(schema, 'input').json).toMatchObject({ type: 'object', required: ['city'] });
  });

  test('checks output', async () => {
    expect((await run(undefined, { city: 1 }, { outputSchema: schema })).error.code).toBe('INVALID_OUTPUT');
  });
});

describe.each([
  ['Zod 4', z],
  ['Zod 3', z3],
])('%s', (_kind, zod) => {
  test.each([
    (check) => zod.string().refine(check),
    (check) => zod.string().superRefine(check).describe('Described.').optional(),
    (check) => zod.string().transform(check),
    (check) => zod.preprocess((value) => value, zod.string().refine(check)),
    (check) => zod.lazy(() => zod.union([zod.number(), zod.string().refine(check)])),
  ])('runs an async check once, and fails only the call when it rejects (%#)', async (field) => {
    const check = vi.fn(async () => Promise.reject(new Error('The database is down.')));
    expect((await run(zod.object({ a: field(check) }), { a: '' })).error.message).toBe('The database is down.');
    expect(check).toHaveBeenCalledOnce();
  });

  test('takes dates and big integers in the form that it lists', async () => {
    const schema = zod.object({ at: zod.array(zod.date()), n: zod.bigint() });
    const handler = ({ at, n }) => ({ success: true, data: [at.map(Number), typeof n] });
    const input = Object.freeze({ at: Object.freeze(['1970-01-01T01:00:01+01:00', '1970-01-01']), n: 5 });
    expect((await run(schema, input, { handler })).data).toEqual([[1000, 0], 'bigint']);
    expect((await run(schema, { at: ['1'], n: 0.5 })).error.details).toHaveLength(2);
  });

  test('drops output fields that the schema does not list', async () => {
    expect(
      (await run(undefined, { id: 1, hash: 'x' }, { outputSchema: zod.object({ id: zod.number() }) })).data,
    ).toEqual({ id: 1 });
  });
});

test('a bare Valibot schema is refused with the remedy', () => {
  expect(() => run(v.object({}))).toThrow('toStandardJsonSchema');
});

test.each([z.object({ a: z.array(z.string()) }), { properties: { a: { items: { type: 'string' } } } }])(
  'a large input is checked up to its first issue (%#)',
  async (schema) => {
    expect((await run(schema, { a: Array(50_000).fill(1) })).error.message).toMatch(/^Invalid input: a\.0: [^;]+$/);
    expect((await run(schema, { a: Array(50_000).fill('') })).data.a).toHaveLength(50_000);
  },
);

test.each([
  [{ properties: { constructor: { type: 'string' } } }, {}, true],
  [{ required: ['toString'] }, {}, false],
  [{ properties: { n: { type: 'number' } } }, JSON.parse('{"n":1e999}'), false],
  [{ $async: true, required: ['a'] }, {}, false],
  [{ properties: { n: { type: 'number', nullable: true } } }, { n: null }, true],
  [{ properties: { n: { minimum: 1, exclusiveMinimum: true } } }, { n: 1 }, false],
])('JSON Schema %j on %j gives %s', async (schema, input, valid) => {
  expect((await run(schema, input)).error?.code).toBe(valid ? undefined : 'INVALID_INPUT');
});

test('an integer that a number would round is refused in the terms of JSON', async () => {
  const registry = new ToolRegistry().register(echoTool('t', { inputSchema: z.object({ id: z.number() }) }));
  expect((await registry.execute('t', { id: 9007199254740993n })).error.message).toContain('id: has too many digits');
});

test('a misnamed argument is named beside the missing one', async () => {
  const { error } = await run(z.object({ query: z.string() }), { sql: 'select 1' });
  expect(error.message).toBe('Invalid input: query: is required (string). The tool lists no "sql".');
});

test('what `z.toJSONSchema` gives is taken as JSON Schema', async () => {
  const schema = z.toJSONSchema(z.object({ a: z.number() }));
  expect((await run(schema, { a: 1 })).data).toEqual({ a: 1 });
  expect((await run(schema, { a: '' })).error.code).toBe('INVALID_INPUT');
});

test("lists the descriptions of a project's own, earlier Zod 4", () => {
  const schema = early4.object({ city: early4.string().min(1).describe('Where.').optional() }).meta({ title: 'Trip' });
  expect(new CompiledSchema(schema, 'input').json).toMatchObject({
    title: 'Trip',
    properties: { city: { description: 'Where.', minLength: 1 } },
  });
});
