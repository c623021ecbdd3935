// The driver ends a text at its first NUL, so SQLite is made to give each as a JSON string.
import { isWord, tokenize } from './statement.js';

/** With an `OFFSET`, each value is computed once, though three places name it. */
export function quotingQuery(sql: string, width: number, shown = width): string {
  const columns = Array.from({ length: width }, (_, index) => `c${index}`);
  // The empty comment ends one of either kind that the query leaves open.
  return `WITH "the query"(${columns}) AS (${sql}\n/**/) SELECT ${columns.slice(0, shown).map(quoted)} FROM (SELECT * FROM "the query" LIMIT -1 OFFSET 0)`;
}

/** A write can't be a subquery, so each item after its `RETURNING` becomes one. */
export function quotingWrite(sql: string, columnsOf: (sql: string) => string[]): string {
  const tokens = tokenize(sql);
  const start = tokens.findIndex((token) => token.toUpperCase() === 'RETURNING') + 1;
  const write = tokens.slice(0, start).join('');
  const all = columnsOf(`${write} *`).map((name) => `"${name.replaceAll('"', '""')}"`);
  const { items, rest } = splitList(tokens.slice(start));
  // A subquery that names no column would be computed for the first row only, so each names one that it doesn't show.
  const columns = items.flatMap((item) =>
    isStar(item) ? all.map(quoted) : `(${quotingQuery(`SELECT ${item.join('')}\n/**/, ${all[0]}`, 2, 1)})`,
  );
  return `${write} ${columns} ${rest.join('')}`;
}

/** `||` drops the mark that makes `json_quote` pass JSON through. */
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
