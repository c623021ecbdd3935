import { type Cursor, u2At } from './cursor.js';

const UTF8 = 1;
const LONG = 5;
const DOUBLE = 6;
const CLASS = 7;

/** The number of bytes after each tag (JVMS 4.4). Zero means that the size varies or the tag is unknown. */
const SIZE_BY_TAG = Uint8Array.of(0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2);

/** Strings this long are cached, so that many references to one string don't multiply memory use. */
const LONG_TEXT = 128;

/** A file's count of constants is a 16-bit number. */
export const MAX_CONSTANTS = 0x10000;

/** Knows where each constant starts, and decodes one only when asked. */
export class ConstantPool {
  private readonly bytes: Buffer;
  private readonly count: number;
  private readonly offsets: Uint32Array;
  private longTexts?: Map<number, string>;

  /** With `scratch`, the pool allocates nothing, but is valid only until `scratch` is reused. */
  constructor(cursor: Cursor, scratch?: Uint32Array) {
    const { bytes } = cursor;
    const count = cursor.u2();
    const offsets = scratch ?? new Uint32Array(count);
    const start = cursor.skip(0);
    let at = start;
    for (let index = 1; index < count; index++) {
      // Every constant has at least three bytes. Skipping beyond the end throws the error for a truncated file.
      if (at + 3 > bytes.length) cursor.skip(bytes.length);
      const tag = bytes[at++] as number;
      const size = tag === UTF8 ? 2 + u2At(bytes, at) : SIZE_BY_TAG[tag];
      if (!size) throw new Error(`Constant ${index} has the unknown tag ${tag}.`);
      offsets[index] = at;
      at += size;
      if (tag === LONG || tag === DOUBLE) offsets[++index] = 0;
    }
    cursor.skip(at - start);
    this.bytes = bytes;
    this.count = count;
    this.offsets = offsets;
  }

  text(index: number): string {
    return this.decode(index, false);
  }

  /** Compares a constant with ASCII text, without decoding it. */
  textIs(index: number, ascii: string): boolean {
    const offset = this.offsetOf(index, UTF8, 'text');
    if (u2At(this.bytes, offset) !== ascii.length) return false;
    for (let at = 0; at < ascii.length; at++) if (this.bytes[offset + 2 + at] !== ascii.charCodeAt(at)) return false;
    return true;
  }

  /** A class constant's binary name, such as `a.B$C`. */
  className(index: number): string {
    return this.decode(u2At(this.bytes, this.offsetOf(index, CLASS, 'a class')), true);
  }

  /** The binary name in a descriptor such as `La/B;`. */
  descriptorName(index: number): string {
    return this.decode(index, true).slice(1, -1);
  }

  private decode(index: number, dotted: boolean): string {
    const start = this.offsetOf(index, UTF8, 'text') + 2;
    const length = u2At(this.bytes, start - 2);
    if (length < LONG_TEXT) return decodeModifiedUtf8(this.bytes, start, start + length, dotted);
    this.longTexts ??= new Map();
    const key = dotted ? -index : index;
    const text = this.longTexts.get(key) ?? decodeModifiedUtf8(this.bytes, start, start + length, dotted);
    this.longTexts.set(key, text);
    return text;
  }

  private offsetOf(index: number, tag: number, expected: string): number {
    const offset = index < this.count ? this.offsets[index] : 0;
    if (!offset || this.bytes[offset - 1] !== tag) throw new Error(`Constant ${index} should be ${expected}.`);
    return offset;
  }
}

const SLASH = 0x2f;
const DOT = 0x2e;

/** A scratch buffer that fits the longest string in a class file. */
const ascii = Buffer.alloc(0xffff);

/**
 * Decodes modified UTF-8 (JVMS 4.4.7), which encodes each UTF-16 unit separately and NUL as two bytes. `dotted`
 * converts `a/B` to `a.B` while decoding, which is much faster than a second pass.
 */
function decodeModifiedUtf8(bytes: Buffer, start: number, end: number, dotted: boolean): string {
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte >= 0x80) {
      const text = decodeBeyondAscii(bytes, start, end);
      return dotted ? text.replaceAll('/', '.') : text;
    }
    ascii[at - start] = dotted && byte === SLASH ? DOT : byte;
  }
  return ascii.toString('latin1', 0, end - start);
}

function decodeBeyondAscii(bytes: Buffer, start: number, end: number): string {
  let at = start;
  let text = '';
  const malformed = () => new Error(`The text at byte ${start} is not modified UTF-8.`);
  const nextSixBits = (): number => {
    const byte = at < end ? (bytes[at++] as number) : 0;
    if (byte >> 6 !== 0b10) throw malformed();
    return byte & 0x3f;
  };
  while (at < end) {
    const first = bytes[at++] as number;
    if (first < 0x80) text += String.fromCharCode(first);
    else if (first >> 5 === 0b110) text += String.fromCharCode(((first & 0x1f) << 6) | nextSixBits());
    else if (first >> 4 === 0b1110)
      text += String.fromCharCode(((first & 0x0f) << 12) | (nextSixBits() << 6) | nextSixBits());
    else throw malformed();
  }
  return text;
}
