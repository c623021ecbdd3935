// What `JSON.parse` and `JSON.stringify` can't do alone: refuse depth before paying for it, and keep big integers exact.
// The console runs this in a browser too, so it imports nothing.

/** Marks a big integer on its way through the built-in functions, as a string that no input can hold. */
const MARK = `${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
/** Deeper than this, a walk through the values could exhaust the stack, so the text is read instead. */
const MAX_WALKED_DEPTH = 256;
const NUMBER = /-?\d+(\.\d+)?([eE][+-]?\d+)?/y;
/** Longer than any id or amount, and short enough for `BigInt` to read at once. */
const MAX_DIGITS = 1000;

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

/** `JSON.parse`, but an integer whose digits a number would change goes through `readBigInteger`. */
export function parseExactly(text: string, readBigInteger: (digits: string) => unknown): unknown {
  const value = JSON.parse(text);
  const marked = mayHoldBigInteger(value, 0) ? markBigIntegers(text) : undefined;
  if (marked === undefined) return value;
  return JSON.parse(marked, (_key, item) =>
    typeof item === 'string' && item.startsWith(MARK) ? readBigInteger(item.slice(MARK.length)) : item,
  );
}

/** `JSON.stringify`, but a `bigint` is written as its digits. */
export function stringifyExactly(value: unknown, indent?: number): string | undefined {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    const mark = (_key: string, item: unknown): unknown => (typeof item === 'bigint' ? MARK + item : item);
    return JSON.stringify(value, mark, indent).replace(MARKED, '$1');
  }
}

function mayHoldBigInteger(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth > MAX_WALKED_DEPTH) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (mayHoldBigInteger(item, depth + 1)) return true;
    return false;
  }
  for (const key in value) if (mayHoldBigInteger(value[key as keyof object], depth + 1)) return true;
  return false;
}

/** Takes valid JSON. Gives nothing if it holds no big integer. */
function markBigIntegers(text: string): string | undefined {
  let marked = '';
  let copiedTo = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') at = endOfString(text, at);
    else if (character === '-' || (character >= '0' && character <= '9')) {
      NUMBER.lastIndex = at;
      const [digits = character, fraction, exponent] = NUMBER.exec(text) ?? [];
      const isBig = digits.length > 15 && digits.length <= MAX_DIGITS && !fraction && !exponent;
      if (isBig && String(Number(digits)) !== digits) {
        marked += `${text.slice(copiedTo, at)}"${MARK}${digits}"`;
        copiedTo = at + digits.length;
      }
      at += digits.length - 1;
    }
  }
  return copiedTo === 0 ? undefined : marked + text.slice(copiedTo);
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}
