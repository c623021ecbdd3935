import fc from 'fast-check';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { binary, integer } from '../values.js';
import { read } from './read.js';
import { parseStatement } from './statement.js';

const database = new Database(':memory:');
database.exec(`CREATE TABLE t (r REAL, x TEXT, i INTEGER, b);
  INSERT INTO t VALUES (2.5, 'b', 9007199254740993, 3), (1, '1', 1, '2'), (NULL, 'A', 7, x'00')`);
const form = (given) => (typeof given === 'bigint' ? integer(given) : Buffer.isBuffer(given) ? binary(given) : given);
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

test('the rows of a write are those that the driver gives, but with their text whole', () => {
  const item = fc.constantFrom(
    ...[
      '*',
      '/**/ * ',
      'r',
      't.x',
      'i AS "a,b"',
      'b c0',
      'rowid',
      'last_insert_rowid() AS r',
      "'007'",
      'json_array(i, x)',
      'r * 2 -- ,\n',
    ],
    ...['(SELECT max(i) FROM t)', '(SELECT value FROM json_each(json_array(x)) ORDER BY 1 LIMIT 1)'],
  );
  const write = fc.constantFrom(
    'INSERT INTO t SELECT * FROM t',
    "UPDATE t SET x = x || 'y', r = 3",
    'WITH few AS (SELECT 7) DELETE FROM t WHERE i <> (SELECT * FROM few)',
  );
  const undone = (work) => {
    database.exec('BEGIN; INSERT INTO t (i) VALUES (8)');
    const rows = work();
    database.exec('ROLLBACK');
    return rows;
  };
  fc.assert(
    fc.property(write, fc.array(item, { minLength: 1, maxLength: 4 }), (start, items) => {
      const text = `${start} returning ${items}`;
      const direct = undone(() => database.prepare(text).raw().safeIntegers().all());
      expect(undone(() => valuesOf(text))).toEqual(direct.map((row) => row.map(form)));
    }),
  );
  const whole = undone(() => valuesOf('INSERT INTO t (x) VALUES (?) RETURNING *, x || ?', 'a\0b', 'c'));
  expect(whole).toEqual([[null, 'a\0b', null, null, 'a\0bc']]);
});

test('a union that would lose either digits or text is refused', () => {
  expect(() => valuesOf('SELECT 1e300 UNION SELECT ?', 'a\0b')).toThrow('text with a NUL');
});
