// What `JSON.parse` and `JSON.stringify` can't do alone: refuse depth before paying for it, keep every digit of a
// number, and write a `Map`, `Set` or `Error`. The console runs this in a browser too, so it imports nothing.

/** Marks a number's digits on their way through the built-in functions, as a string that no input can hold. */
const MARK = `${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;
const MARKED = new RegExp(`"${MARK}([\\d.eE+-]+)"`, 'g');
/** Deeper than this, a walk through the values could exhaust the stack, or be going round a circle. */
const MAX_WALKED_DEPTH = 256;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
/** A double holds any 15 digits. The class is repeated rather than counted, because V8 then scans faster. */
const LONG_NUMBER = new RegExp('[\\d.]'.repeat(16));
/** Longer than any id or amount, and short enough for `BigInt` to read at once. */
const MAX_DIGITS = 1000;

/** A decimal with more digits than a double holds. It computes as the nearest double, and is written as it came. */
export class ExactDecimal extends Number {
  readonly #digits: string;

  constructor(digits: string) {
    super(digits);
    this.#digits = digits;
  }

  override toString(): string {
    return this.#digits;
  }
}

function exactNumber(digits: string): bigint | ExactDecimal {
  return /^-?\d+$/.test(digits) ? BigInt(digits) : new ExactDecimal(digits);
}

export function isExactNumber(value: unknown): value is bigint | ExactDecimal {
  return typeof value === 'bigint' || value instanceof ExactDecimal;
}

/** The name that JSON Schema has for a value's type. */
export function jsonTypeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : isExactNumber(value) ? 'number' : typeof value;
}

export function nestsDeeperThan(text: string, limit: number): boolean {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at);
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > limit) return true;
  }
  return false;
}

/** `JSON.parse`, but a number whose digits a double would change goes through `readExact`. */
export function parseExactly(text: string, readExact: (digits: string) => unknown = exactNumber): unknown {
  const value = JSON.parse(text);
  const marked = LONG_NUMBER.test(text) || holds(value, isInfinite) ? markInexactNumbers(text) : undefined;
  if (marked === undefined) return value;
  return JSON.parse(marked, (_key, item) =>
    typeof item === 'string' && item.startsWith(MARK) ? readExact(item.slice(MARK.length)) : item,
  );
}

/** `JSON.stringify`, but exact numbers keep their digits, and nothing with content is written as `{}`. */
export function stringifyExactly(value: unknown, indent?: number): string | undefined {
  if (!holds(value, isUnusual)) return JSON.stringify(value, undefined, indent);
  return JSON.stringify(value, (key, item) => (isUnusual(item) ? writable(item, key) : item), indent)?.replace(
    MARKED,
    '$1',
  );
}

const isInfinite = (value: unknown): boolean => value === Infinity || value === -Infinity;

function isUnusual(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint';
  return !Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype && !(value instanceof Date);
}

function writable(value: object | bigint, key: string): unknown {
  if (isExactNumber(value)) return MARK + value.toString();
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (/^(Object|Number|String|Boolean)$/.test(kind) || Object.keys(value).length > 0) return value;
  if (kind === 'RegExp' || kind === 'URLSearchParams') return String(value);
  if (kind === 'Set' || (kind.endsWith('Array') && Symbol.iterator in value)) return [...(value as Set<unknown>)];
  if (kind === 'Map' || kind === 'Headers') {
    const entries = [...(value as Map<unknown, unknown>)];
    return entries.every(([name]) => typeof name === 'string') ? Object.fromEntries(entries) : entries;
  }
  throw new TypeError(`${key ? `"${key}"` : 'it'} is of the type ${kind}, whose content would be lost.`);
}

/** Whether anything in `value` passes `test`. Where it nests too deep to tell, the answer is yes. */
export function holds(value: unknown, test: (item: unknown) => boolean, depth = 0): boolean {
  if (typeof value === 'string') return false;
  if (test(value) || depth > MAX_WALKED_DEPTH) return true;
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) {
    for (const item of value) if (holds(item, test, depth + 1)) return true;
    return false;
  }
  for (const key in value) if (holds(value[key as keyof object], test, depth + 1)) return true;
  return false;
}

/** Takes valid JSON. Gives nothing if a double holds each of its numbers. */
function markInexactNumbers(text: string): string | undefined {
  let marked = '';
  let copiedTo = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') at = endOfString(text, at);
    else if (character === '-' || (character >= '0' && character <= '9')) {
      NUMBER.lastIndex = at;
      const digits = NUMBER.exec(text)?.[0] ?? character;
      if (digits.length <= MAX_DIGITS && !fitsDouble(digits)) {
        marked += `${text.slice(copiedTo, at)}"${MARK}${digits}"`;
        copiedTo = at + digits.length;
      }
      at += digits.length - 1;
    }
  }
  return copiedTo === 0 ? undefined : marked + text.slice(copiedTo);
}

function fitsDouble(digits: string): boolean {
  const number = Number(digits);
  if (digits.length <= 15) return Number.isFinite(number);
  const written = String(number);
  return written === digits || (/[.eE]/.test(digits) && significantDigits(written) === significantDigits(digits));
}

export function significantDigits(literal: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(literal.replace(/\.|[eE].*/g, ''))?.[0] ?? '';
}

/** The index of the quote that closes the string which opens at `start`. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}
