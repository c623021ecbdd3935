import type Database from 'libsql';
import { type QueryResult, RowCollector } from '../rows.js';
import { binary, float, integer } from '../values.js';
import type { Statement } from './statement.js';

export function read(database: Database.Database, { sql, values, words }: Statement): QueryResult {
  const statement = database.prepare(sql);
  const names = statement.columns().map(({ name }) => name);
  if (names.length === 0) return new RowCollector(names).result(statement.run(values).changes);

  const writes = words.includes('RETURNING');
  const collect = (from: Database.Statement, readText: (text: string) => string): QueryResult => {
    const collector = new RowCollector(names);
    for (const row of from.raw().safeIntegers().iterate(values)) {
      const fits = collector.add((row as unknown[]).map((value) => jsonForm(value, readText)));
      // A write is committed only after its last row.
      if (!fits && !writes) break;
    }
    return collector.result();
  };
  if (writes || !['SELECT', 'VALUES', 'WITH'].includes(words[0] ?? '')) return collect(statement, String);

  const result = collect(database.prepare(withTextQuoted(sql, names.length)), JSON.parse);
  // A subquery turns the integers in a union of reals and integers into reals, which rounds the largest.
  const mayBeRounded = words.includes('UNION') && result.rows.some((row) => Object.values(row).some(isPastExact));
  return mayBeRounded ? collect(statement, String) : result;
}

/**
 * The driver ends a text at its first NUL, so SQLite is made to give each as a JSON string. With an `OFFSET`, it
 * computes each value once, though three places name it. `||` drops the mark that makes `json_quote` pass JSON through.
 */
function withTextQuoted(sql: string, width: number): string {
  const columns = Array.from({ length: width }, (_, index) => `c${index}`);
  const quoted = columns.map((name) => `iif(typeof(${name}) = 'text', json_quote(${name} || ''), ${name})`);
  // The empty comment ends one of either kind that the query leaves open.
  return `WITH "the query"(${columns}) AS (${sql}\n/**/) SELECT ${quoted} FROM (SELECT * FROM "the query" LIMIT -1 OFFSET 0)`;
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
