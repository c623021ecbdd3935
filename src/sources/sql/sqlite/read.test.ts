import fc from 'fast-check';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { binary, integer } from '../values.js';
import { read } from './read.js';
import { parseStatement } from './statement.js';

const database = new Database(':memory:');
database.exec(`CREATE TABLE t (r REAL, x TEXT, i INTEGER, b);
  INSERT INTO t VALUES (2.5, 'b', 9007199254740993, 3), (1, '1', 1, '2'), (NULL, 'A', 7, x'00')`);
const valuesOf = (text, ...params) => read(database, parseStatement(text, params)).rows.map(Object.values);

test('any text comes whole, a NUL included', () => {
  const text = fc.string({ unit: fc.oneof(fc.constantFrom(...'\0"\\\n'), fc.string({ unit: 'grapheme' })) });
  fc.assert(
    fc.property(text, fc.constantFrom('', ';', ' -- open', ' /* open', '; -- end'), (value, ending) => {
      expect(valuesOf(`SELECT ?${ending}`, value)).toEqual([[value]]);
    }),
  );
});

test('values and their order are those that the driver gives', () => {
  const value = fc.constantFrom('r', 'x', 'i', 'b', "'007'", 'CAST(x AS REAL)', 'json_array(i)', 'x COLLATE NOCASE');
  const joint = fc.constantFrom(',', 'FROM t UNION SELECT', 'FROM t UNION ALL SELECT', 'FROM t EXCEPT SELECT');
  const ending = fc.constantFrom('', 'ORDER BY 1 DESC', 'ORDER BY 1 LIMIT 2 OFFSET 1', 'GROUP BY 1');
  const form = (given) => (typeof given === 'bigint' ? integer(given) : Buffer.isBuffer(given) ? binary(given) : given);
  fc.assert(
    fc.property(fc.tuple(value, joint, value, fc.constant('FROM t'), ending), (parts) => {
      const text = `SELECT ${parts.join(' ')}`;
      const direct = database.prepare(text).raw().safeIntegers().all();
      expect(valuesOf(text)).toEqual(direct.map((row) => row.map(form)));
    }),
    { numRuns: 500 },
  );
});

test('each value is computed once', () => {
  const rows = valuesOf("SELECT iif(random() > 0, 'text', 1) FROM generate_series(1, 200)");
  expect(new Set(rows.flat())).toEqual(new Set(['text', 1]));
});
