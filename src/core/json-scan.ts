// Checks JSON in bytes without building its values. It gives up on anything unusual, which is then parsed instead.

const MAX_DEPTH = 128;
const [TAB, NEWLINE, RETURN, SPACE, QUOTE, PLUS, COMMA, MINUS, DOT, ZERO, NINE, COLON] = [
  9, 10, 13, 32, 34, 43, 44, 45, 46, 48, 57, 58,
];
const [OPEN_ARRAY, BACKSLASH, LETTER_E, LETTER_U, OPEN_OBJECT] = [91, 92, 101, 117, 123];
/** A closing bracket's code is this far past its opening one's. */
const TO_CLOSE = 2;
const LOWER_CASE = 0x20;
const LITERALS = ['true', 'false', 'null'];
/** No encoder escapes these, and a search of the bytes for a secret or an address would miss them if one did. */
const NEEDLESSLY_ESCAPED = /[\w:]/;
/** Returned instead of a position when the JSON is invalid. */
const INVALID = -1;

// The states inside a string. Each is also the position of its bits in a table's entry.
const [PLAIN, ESCAPED, STOP] = [0, 3, 6];
const STATE_MASK = 7;

function nextState(state: number, byte: number): number {
  if (state === PLAIN) return byte === BACKSLASH ? ESCAPED : byte === QUOTE || byte < SPACE ? STOP : PLAIN;
  return state === ESCAPED && '"\\/bfnrt'.includes(String.fromCharCode(byte)) ? PLAIN : STOP;
}

/** The state transition tables, for one byte and for a pair of bytes. */
let steps: { single: Uint16Array; pair: Uint16Array } | undefined;

function makeSteps(): NonNullable<typeof steps> {
  const entryOf = (next: (state: number) => number): number =>
    (next(PLAIN) << PLAIN) | (next(ESCAPED) << ESCAPED) | (STOP << STOP);
  const single = Uint16Array.from({ length: 256 }, (_, byte) => entryOf((state) => nextState(state, byte)));
  const step = (state: number, byte: number): number => ((single[byte] as number) >> state) & STATE_MASK;
  const pair = new Uint16Array(65_536).map((_, two) => entryOf((state) => step(step(state, two & 255), two >> 8)));
  return { single, pair };
}

/** Where an array or object lies, and whether it has space between its tokens. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly hasSpace: boolean;
}

/**
 * The arrays and objects at a depth, where the outermost is 0. Returns `undefined` unless `bytes` are one JSON value.
 * It doesn't check UTF-8.
 */
export function scanJson(bytes: Buffer, spanDepth: number): Span[] | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const { length } = bytes;
  const closers: number[] = [];
  const spans: Span[] = [];
  let lastSpace = -1;
  let spanStart = 0;
  let wanted: 'value' | 'key' | 'colon' | 'comma' = 'value';
  let mayClose = false;

  for (let at = 0; at < length; ) {
    const byte = bytes[at] as number;
    if (byte === QUOTE && (wanted === 'value' || wanted === 'key')) {
      at = endOfString(bytes, view, at + 1);
      mayClose = wanted === 'value';
      wanted = mayClose ? 'comma' : 'colon';
    } else if (byte === COLON && wanted === 'colon') {
      wanted = 'value';
      at++;
    } else if (byte === COMMA && wanted === 'comma' && closers.length > 0) {
      wanted = closers[closers.length - 1] === OPEN_OBJECT + TO_CLOSE ? 'key' : 'value';
      mayClose = false;
      at++;
    } else if (isSpace(byte)) {
      lastSpace = at++;
    } else if (mayClose && closers.length > 0 && byte === closers[closers.length - 1]) {
      closers.pop();
      wanted = 'comma';
      at++;
      if (closers.length === spanDepth) spans.push({ start: spanStart, end: at, hasSpace: lastSpace > spanStart });
    } else if (wanted !== 'value') {
      return undefined;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (closers.length === spanDepth) spanStart = at;
      if (closers.push(byte + TO_CLOSE) > MAX_DEPTH) return undefined;
      wanted = byte === OPEN_OBJECT ? 'key' : 'value';
      mayClose = true;
      at++;
    } else {
      at = byte <= NINE ? endOfNumber(bytes, at) : endOfLiteral(bytes, at);
      wanted = 'comma';
      mayClose = true;
    }
    if (at === INVALID) return undefined;
  }
  return wanted === 'comma' && closers.length === 0 ? spans : undefined;
}

/** A copy of valid JSON with no space between its tokens, and so with no line end. */
export function withoutSpace(bytes: Buffer): Buffer {
  const compact = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  let isInString = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (isInString || !isSpace(byte)) compact[length++] = byte;
    if (byte === BACKSLASH) compact[length++] = bytes[++at] as number;
    else if (byte === QUOTE) isInString = !isInString;
  }
  return compact.subarray(0, length);
}

function isSpace(byte: number): boolean {
  return byte === SPACE || byte === NEWLINE || byte === RETURN || byte === TAB;
}

/** Takes eight bytes at a time with no branch on any of them, since escapes come too often to be predicted. */
function endOfString(bytes: Buffer, view: DataView, start: number): number {
  steps ??= makeSteps();
  const { single, pair } = steps;
  const { length } = bytes;
  let state = PLAIN;
  for (let at = start; at < length; ) {
    for (; at + 8 <= length; at += 8) {
      let next = ((pair[view.getUint16(at, true)] as number) >> state) & STATE_MASK;
      next = ((pair[view.getUint16(at + 2, true)] as number) >> next) & STATE_MASK;
      next = ((pair[view.getUint16(at + 4, true)] as number) >> next) & STATE_MASK;
      next = ((pair[view.getUint16(at + 6, true)] as number) >> next) & STATE_MASK;
      if (next === STOP) break;
      state = next;
    }
    for (; at < length; at++) {
      const next = ((single[bytes[at] as number] as number) >> state) & STATE_MASK;
      if (next === STOP) break;
      state = next;
    }
    if (state === PLAIN) return at < length && bytes[at] === QUOTE ? at + 1 : INVALID;
    if (at + 4 >= length || bytes[at] !== LETTER_U || !isUsualEscape(bytes, at + 1)) return INVALID;
    at += 5;
    state = PLAIN;
  }
  return INVALID;
}

function isUsualEscape(bytes: Buffer, start: number): boolean {
  let code = 0;
  for (let at = start; at < start + 4; at++) {
    const byte = bytes[at] as number;
    const letter = (byte | LOWER_CASE) - 0x61;
    if (!isDigit(byte) && !(letter >= 0 && letter < 6)) return false;
    code = code * 16 + (isDigit(byte) ? byte - ZERO : letter + 10);
  }
  return code > 127 || !NEEDLESSLY_ESCAPED.test(String.fromCharCode(code));
}

function endOfNumber(bytes: Buffer, start: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = bytes[at] === ZERO ? at + 1 : endOfDigits(bytes, at);
  if (at !== INVALID && bytes[at] === DOT) at = endOfDigits(bytes, at + 1);
  if (at === INVALID || ((bytes[at] ?? 0) | LOWER_CASE) !== LETTER_E) return at;
  return endOfDigits(bytes, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
}

function endOfDigits(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && isDigit(bytes[at] as number)) at++;
  return at > start ? at : INVALID;
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= NINE;
}

function endOfLiteral(bytes: Buffer, start: number): number {
  for (const literal of LITERALS) {
    let matched = 0;
    while (matched < literal.length && bytes[start + matched] === literal.charCodeAt(matched)) matched++;
    if (matched === literal.length) return start + matched;
  }
  return INVALID;
}
