import { queryFailed } from '../errors.js';
import { expectParams, placeholderNumber, tokenizer, toScalar } from '../placeholders.js';

// The server runs what is in a comment that opens with `!` or `M!`, and `--` opens one only before a space.
const NAMES_AND_COMMENTS = [/`[^`]*`?/, /(?:#|--(?=\s))[^\n]*/, /\/\*(?!M?!).*?(?:\*\/|$)/, /@[\w$.]+/];
const withEscapes = tokenizer(/'[^'\\]*(?:\\.[^'\\]*)*'?/, /"[^"\\]*(?:\\.[^"\\]*)*"?/, ...NAMES_AND_COMMENTS);
const withoutEscapes = tokenizer(/'[^']*'?/, /"[^"]*"?/, ...NAMES_AND_COMMENTS);

/** Turns each `$1` into `?`, with a value for each in the order that they are written. */
export function bind(
  text: string,
  params: readonly unknown[],
  backslashEscapes = true,
): { sql: string; values: unknown[] } {
  const tokens = (backslashEscapes ? withEscapes : withoutEscapes)(text);
  const numbers = tokens.flatMap((token) => placeholderNumber(token) ?? []);
  const marks = tokens.filter((token) => token === '?').length;
  if (marks > 0 && numbers.length > 0) throw queryFailed('Use either $1 or ? in a query, not both.');
  expectParams(
    numbers.reduce((highest, number) => Math.max(highest, number), marks),
    params,
  );

  const values = marks > 0 ? params : numbers.map((number) => params[number - 1]);
  return {
    sql: tokens.map((token) => (placeholderNumber(token) ? '?' : token)).join(''),
    values: values.map(toScalar),
  };
}
