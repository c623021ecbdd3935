import { stringifyJson } from '../../core/json.js';
import { queryFailed } from './errors.js';

/** An unquoted identifier, which may contain `$`. */
const WORD = /[\w$\u0080-\uffff]+/;

/**
 * Makes a lossless tokenizer. `whole` matches tokens that can't contain a placeholder, such as strings and comments.
 */
export function tokenizer(...whole: RegExp[]): (text: string) => string[] {
  const token = new RegExp([...whole, WORD, /\s+|./].map(({ source }) => source).join('|'), 'gs');
  return (text) => text.match(token) ?? [];
}

/** Returns 2 for `$2`, and undefined for a token that is not a placeholder. */
export function placeholderNumber(token: string): number | undefined {
  if (!/^\$\d+$/.test(token)) return undefined;
  const number = Number(token.slice(1));
  if (number === 0) throw queryFailed('Placeholders are counted from $1.');
  return number;
}

export function expectParams(wanted: number, params: readonly unknown[]): void {
  if (wanted !== params.length) throw queryFailed(`The query takes ${wanted} parameters, and got ${params.length}.`);
}

export type Scalar = string | number | bigint | boolean | Buffer | null;

/** An object or an array becomes JSON. A `Date` or a `Buffer` can come from a caller in this process. */
export function toScalar(param: unknown): Scalar {
  if (param === undefined || param === null) return null;
  if (param instanceof Date) return param.toISOString();
  return typeof param === 'object' && !Buffer.isBuffer(param) ? stringifyJson(param) : (param as Scalar);
}
