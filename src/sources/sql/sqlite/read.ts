import type Database from 'libsql';
import { queryFailed } from '../errors.js';
import { type QueryResult, RowCollector } from '../rows.js';
import { binary, float, integer } from '../values.js';
import { isWord, type Statement, tokenize } from './statement.js';

export function read(database: Database.Database, { sql, values, words }: Statement): QueryResult {
  const statement = database.prepare(sql);
  const names = namesOf(statement);
  if (names.length === 0) return new RowCollector(names).result(statement.run(values).changes);

  const writes = words[0] !== 'EXPLAIN' && words.includes('RETURNING');
  const collect = (from: Database.Statement, readText: (text: string) => string): QueryResult => {
    const collector = new RowCollector(names);
    for (const row of from.raw().safeIntegers().iterate(values)) {
      const fits = collector.add((row as unknown[]).map((value) => jsonForm(value, readText)));
      // A write commits only after its last row is read, so keep reading beyond the limit.
      if (!fits && !writes) break;
    }
    return collector.result();
  };
  const columnsOf = (text: string): string[] => namesOf(database.prepare(text));
  if (writes) return collect(database.prepare(quotingWrite(sql, columnsOf)), JSON.parse);
  // Other statements, such as PRAGMA, return text from the schema, which has no NUL.
  if (!['SELECT', 'VALUES', 'WITH'].includes(words[0] ?? '')) return collect(statement, String);

  const result = collect(database.prepare(quotingQuery(sql, names.length)), JSON.parse);
  // The wrapping subquery converts integers to reals in a UNION that mixes them, which rounds large integers. In that
  // case, run the query again unwrapped.
  const cells = words.includes('UNION') ? result.rows.flatMap(Object.values) : [];
  if (!cells.some(isPastExact)) return result;
  if (!cells.some((cell) => typeof cell === 'string' && cell.includes('\0'))) return collect(statement, String);
  throw queryFailed(
    'A UNION cannot return both a floating-point number beyond 2^53 and text with a NUL character. Read the text with CAST(… AS BLOB).',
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

// The driver truncates text at the first NUL, so the functions below make SQLite return text as JSON strings.

/** Wraps a query. The `OFFSET` makes SQLite compute each value once, although `quoted` refers to it several times. */
function quotingQuery(sql: string, width: number, shown = width): string {
  const columns = Array.from({ length: width }, (_, index) => `c${index}`);
  // The newline and the empty comment close any comment that the query leaves open.
  return `WITH "the query"(${columns}) AS (${sql}\n/**/) SELECT ${columns.slice(0, shown).map(quoted)} FROM (SELECT * FROM "the query" LIMIT -1 OFFSET 0)`;
}

/** A write can't be a subquery, so this wraps each item of its `RETURNING` clause instead. */
function quotingWrite(sql: string, columnsOf: (sql: string) => string[]): string {
  const tokens = tokenize(sql);
  const start = tokens.findIndex((token) => token.toUpperCase() === 'RETURNING') + 1;
  const write = tokens.slice(0, start).join('');
  const all = columnsOf(`${write} *`).map((name) => `"${name.replaceAll('"', '""')}"`);
  const { items, rest } = splitList(tokens.slice(start));
  // SQLite evaluates an uncorrelated subquery only once, so each subquery also selects a hidden column of the row.
  const columns = items.flatMap((item) =>
    isStar(item) ? all.map(quoted) : `(${quotingQuery(`SELECT ${item.join('')}\n/**/, ${all[0]}`, 2, 1)})`,
  );
  return `${write} ${columns} ${rest.join('')}`;
}

/** Concatenation removes the JSON subtype, which would make `json_quote` return the text unquoted. */
function quoted(column: string): string {
  return `iif(typeof(${column}) = 'text', json_quote(${column} || ''), ${column})`;
}

function splitList(tokens: string[]): { items: string[][]; rest: string[] } {
  const items: string[][] = [[]];
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    if (token === '(' || token === ')') depth += token === '(' ? 1 : -1;
    if (depth === 0 && /^(ORDER|LIMIT)$/i.test(token)) return { items, rest: tokens.slice(at) };
    if (depth === 0 && token === ',') items.push([]);
    else items.at(-1)?.push(token);
  }
  return { items, rest: [] };
}

function isStar(item: string[]): boolean {
  return item.filter(isWord).join('') === '*';
}
