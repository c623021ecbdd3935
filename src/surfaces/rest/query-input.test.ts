import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { inputFromText } from './query-input.js';

test.each([
  [z.string(), 'a=007', '007'],
  [z.int(), 'a=7', 7],
  [z.number(), 'a=', ''],
  [z.boolean(), 'a=false', false],
  [z.number().nullable(), 'a=null', null],
  [z.literal([1, 2]), 'a=2', 2],
  [z.array(z.number()), 'a=1', [1]],
  [z.array(z.number()), 'a=1&a[]=2', [1, 2]],
  [z.array(z.number()), 'a=[1,2]', [1, 2]],
  [z.tuple([z.string(), z.number()]), 'a=1&a=2', ['1', 2]],
  [z.object({ b: z.number() }), 'a={"b":1}', { b: 1 }],
])('converts by the schema (%#)', (a, query, expected) => {
  expect(inputFromText(new URLSearchParams(query), z.toJSONSchema(z.object({ a })))).toEqual({ a: expected });
});

test('converts the values of a record', () => {
  expect(inputFromText(new URLSearchParams('x=1'), z.toJSONSchema(z.record(z.string(), z.number())))).toEqual({ x: 1 });
});

test('any input comes back from its query string', () => {
  const schema = z.object({ s: z.string(), n: z.number(), b: z.boolean().nullable(), list: z.array(z.int()) });
  const inputs = fc.record({
    s: fc.string({ unit: 'grapheme' }),
    n: fc.double({ noNaN: true, min: Number.MIN_VALUE, max: 2 ** 52 }),
    b: fc.option(fc.boolean()),
    list: fc.array(fc.integer(), { minLength: 1 }),
  });
  fc.assert(
    fc.property(inputs, (input) => {
      const pairs = Object.entries(input).flatMap(([key, value]) => [value].flat().map((one) => [key, String(one)]));
      expect(inputFromText(new URLSearchParams(pairs), z.toJSONSchema(schema))).toEqual(input);
    }),
  );
});

test('any query string gives a plain object', () => {
  const schema = z.toJSONSchema(z.object({ a: z.array(z.number()), b: z.object({}) }));
  const unit = fc.constantFrom('a', 'b', '__proto__', 'constructor', '[]', ...'=&%[]{}"1,');
  fc.assert(
    fc.property(fc.string({ unit, size: 'medium' }), (query) => {
      expect(Object.getPrototypeOf(inputFromText(new URLSearchParams(query), schema))).toBe(Object.prototype);
    }),
  );
});
