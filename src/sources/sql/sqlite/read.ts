import type Database from 'libsql';
import { queryFailed } from '../errors.js';
import { type QueryResult, RowCollector } from '../rows.js';
import { binary, float, integer } from '../values.js';
import { quotingQuery, quotingWrite } from './quoted-text.js';
import type { Statement } from './statement.js';

export function read(database: Database.Database, { sql, values, words }: Statement): QueryResult {
  const statement = database.prepare(sql);
  const names = namesOf(statement);
  if (names.length === 0) return new RowCollector(names).result(statement.run(values).changes);

  const writes = words[0] !== 'EXPLAIN' && words.includes('RETURNING');
  const collect = (from: Database.Statement, readText: (text: string) => string): QueryResult => {
    const collector = new RowCollector(names);
    for (const row of from.raw().safeIntegers().iterate(values)) {
      const fits = collector.add((row as unknown[]).map((value) => jsonForm(value, readText)));
      // A write is committed only after its last row.
      if (!fits && !writes) break;
    }
    return collector.result();
  };
  const columnsOf = (text: string): string[] => namesOf(database.prepare(text));
  if (writes) return collect(database.prepare(quotingWrite(sql, columnsOf)), JSON.parse);
  // The others tell of the schema, whose text is SQL and so has no NUL.
  if (!['SELECT', 'VALUES', 'WITH'].includes(words[0] ?? '')) return collect(statement, String);

  const result = collect(database.prepare(quotingQuery(sql, names.length)), JSON.parse);
  // A subquery turns the integers in a union of reals and integers into reals, which rounds the largest.
  const cells = words.includes('UNION') ? result.rows.flatMap(Object.values) : [];
  if (!cells.some(isPastExact)) return result;
  if (!cells.some((cell) => typeof cell === 'string' && cell.includes('\0'))) return collect(statement, String);
  throw queryFailed(
    'A UNION cannot give both a real past 2^53 and text with a NUL. Read the text with CAST(… AS BLOB).',
  );
}

function namesOf(statement: Database.Statement): string[] {
  return statement.columns().map(({ name }) => name);
}

function jsonForm(value: unknown, readText: (text: string) => string): unknown {
  if (typeof value === 'string') return readText(value);
  if (typeof value === 'bigint') return integer(value);
  if (typeof value === 'number') return float(value);
  return value instanceof Uint8Array ? binary(value) : value;
}

function isPastExact(value: unknown): boolean {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}
