import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RowCollector } from './rows.js';
import { json } from './values.js';

test('an integer in JSON keeps every digit, and text is left alone', () => {
  fc.assert(
    fc.property(fc.bigInt(), fc.string(), (number, text) => {
      const [parsed, same] = json(`[${number}, ${JSON.stringify(text + number)}]`);
      expect([String(parsed), same]).toEqual([String(number), text + number]);
    }),
  );
  expect(json('[0.30000000000000004, 0.1234567890123456789, 1e999]')).toEqual([
    0.30000000000000004,
    '0.1234567890123456789',
    '1e999',
  ]);
});

test('every column keeps its value, whatever the names', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom('a', 'a_2', 'a_3', '', '__proto__'), { minLength: 1 }), (names) => {
      const collector = new RowCollector(names);
      collector.add([...names.keys()]);
      const { columns, rows } = collector.result();
      expect(columns.map((name) => rows[0][name])).toEqual([...names.keys()]);
    }),
  );
});

test('a result of exactly 100,000 rows is whole', () => {
  const collector = new RowCollector(['n']);
  for (let n = 0; n < 100_000; n++) collector.add([n]);
  expect(collector.result().truncated).toBeUndefined();
});

test('JSON is read as it was, next to a number that needs care', () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      const asText = (_key, value) => (typeof value === 'number' ? String(value) : value);
      expect(JSON.stringify(json(`[${text},1e999]`), asText)).toBe(JSON.stringify([JSON.parse(text), '1e999'], asText));
    }),
  );
});
