import { queryFailed } from '../errors.js';
import { expectParams, placeholderNumber, type Scalar, tokenizer, toScalar } from '../placeholders.js';

export const tokenize = tokenizer(
  /'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?/,
  /\ufeff|--[^\n]*|\/\*.*?(?:\*\/|$)/,
  /\?\d*|[:@][\w$\u0080-\uffff]+/,
);

export interface Statement {
  sql: string;
  values: Exclude<Scalar, boolean>[];
  /** Its tokens in upper case, without spaces and comments. */
  words: string[];
}

/** Replaces `$1` with `?1`, because SQLite treats `$1` as a name and numbers names in order of appearance. */
export function parseStatement(text: string, params: readonly unknown[]): Statement {
  if (text.includes('\0')) throw queryFailed('The query has a NUL character, where SQLite would stop reading it.');
  const tokens = tokenize(text).map((token) => (placeholderNumber(token) ? `?${token.slice(1)}` : token));
  const words = tokens.filter(isWord).map((token) => token.toUpperCase());
  expectOneStatement(words);
  expectParams(countParams(tokens), params);
  // Drop the trailing semicolon, so that the statement can be wrapped in another.
  const end = words[0] === 'CREATE' || words[0] === 'EXPLAIN' ? -1 : tokens.indexOf(';');
  return { sql: (end < 0 ? tokens : tokens.slice(0, end)).join(''), values: params.map(toScalar).map(toValue), words };
}

export function isWord(token: string): boolean {
  return !/^(\s+$|--|\/\*)/.test(token);
}

/** The driver would run the first statement and silently ignore the rest. */
function expectOneStatement(words: string[]): void {
  if (words.length === 0 || words[0] === ';') throw queryFailed('The query is empty.');
  const isTrigger = /^CREATE (TEMP\w* )?TRIGGER/.test(words.slice(0, 3).join(' '));
  const end = words.findIndex(
    (word, at) => word === ';' && (!isTrigger || (words[at - 1] === 'END' && words[at - 2] === ';')),
  );
  if (end >= 0 && words.slice(end).some((word) => word !== ';')) throw queryFailed('Send one statement at a time.');
}

/** Parameters are counted here, because SQLite would treat a missing parameter as NULL. */
function countParams(tokens: string[]): number {
  const names = new Set<string>();
  let count = 0;
  for (const token of tokens) {
    if (token[0] === '?') count = token === '?' ? count + 1 : Math.max(count, Number(token.slice(1)));
    else if (/^[:@$]./.test(token) && !names.has(token)) {
      names.add(token);
      count++;
    }
  }
  return count;
}

/** The driver binds numbers as reals, which a text column would store as `1.0`. Its integers are limited to 64 bits. */
function toValue(param: Scalar): Statement['values'][number] {
  if (typeof param === 'boolean' || Number.isSafeInteger(param)) return BigInt(param as boolean | number);
  return typeof param === 'bigint' && BigInt.asIntN(64, param) !== param ? String(param) : param;
}
