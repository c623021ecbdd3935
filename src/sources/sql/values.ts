/*
 * The JSON forms of values, alike on every engine. A decimal is its text. A date is `2024-02-29`, a timestamp
 * `2024-02-29T23:59:59.123456`, with `Z` or an offset only if it has a time zone. None passes through `Date`.
 */
import { significantDigits } from '../../core/json-text.js';

/** Returns a number if that is exact, and otherwise a string of digits. */
export function integer(value: string | bigint | number): number | string {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : String(value);
}

/** JSON has no `NaN` or `Infinity`, so those are text. */
export function float(value: string | number): number | string {
  const number = Number(value);
  return Number.isFinite(number) ? number : String(number);
}

/** Hex after `\x`, which PostgreSQL also takes as a parameter. */
export function binary(bytes: Uint8Array): string {
  return `\\x${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('hex')}`;
}

/** Converts `2024-02-29 23:59:59+00` to ISO 8601. Other values, such as `infinity`, are returned unchanged. */
export function timestamp(text: string): string {
  const [, date, time, zone = ''] = /^(\d{4,}-\d\d-\d\d) ([\d:.]+)([+-][\d:]+)?$/.exec(text) ?? [];
  if (!date) return text;
  return `${date}T${time}${zone === '+00' ? 'Z' : zone.length === 3 ? `${zone}:00` : zone}`;
}

/** Matches single tokens, because a pattern for a whole string would overflow the stack on millions of escapes. */
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

/**
 * Parses JSON, keeping as a string any number that a double would round. Unlike `parseExactly`, this handles 1e-999 and
 * any number of digits.
 */
export function json(text: string): unknown {
  if (!/[\d.]{16}|\d[eE][+-]?\d{3}/.test(text)) return JSON.parse(text);
  let inString = false;
  const protect = (token: string): string => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || survives(token) ? token : `"${token}"`;
  };
  return JSON.parse(text.replace(ESCAPE_QUOTE_OR_NUMBER, protect));
}

function survives(literal: string): boolean {
  const number = Number(literal);
  if (/^-?\d+$/.test(literal)) return Number.isSafeInteger(number);
  return Number.isFinite(number) && significantDigits(literal) === significantDigits(String(number));
}
