// Large JSON from a service stays as the bytes that came, until something needs its value.
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { borrowJoined, type Chunks, decode, slice } from './chunks.js';
import { isObject, type JsonObject, parseOwnJson, stringifyJson } from './json.js';
import { type Span, scanJson, withoutSpace } from './json-scan.js';

/** A smaller value is faster to parse than to keep as bytes. */
const LEAST_RAW_BYTES = 2048;
/** Stands for a raw value while the rest of its message is parsed. No service can guess it. */
const PLACEHOLDER = randomUUID();
const OPEN_OBJECT = 0x7b;

/** An array or object, as valid JSON on one line. */
export class RawJson {
  readonly chunks: Chunks;

  /** `bytes` are the `chunks` joined, which `spansIn` has checked. */
  constructor(chunks: Chunks, bytes: Buffer, { start, end, hasSpace }: Span) {
    this.chunks = hasSpace ? [withoutSpace(bytes.subarray(start, end))] : slice(chunks, start, end);
  }

  /** Returns `undefined` if `bytes` should be parsed instead. */
  static of(bytes: Buffer): RawJson | undefined {
    const [span] = spansIn(bytes, 0);
    return span && new RawJson([bytes], bytes, span);
  }

  get isObject(): boolean {
    return this.chunks[0]?.[0] === OPEN_OBJECT;
  }

  /** The value, parsed anew. */
  toJSON(): unknown {
    return parseOwnJson(decode(this.chunks));
  }
}

/** The large arrays and objects that are `depth` levels deep. Returns none unless `bytes` are clearly valid JSON. */
function spansIn(bytes: Buffer, depth: number): Span[] {
  const spans = bytes.length >= LEAST_RAW_BYTES && isUtf8(bytes) ? scanJson(bytes, depth) : undefined;
  return spans?.filter(({ start, end }) => end - start >= LEAST_RAW_BYTES) ?? [];
}

/**
 * Parses an object, but keeps the large members of its `holder` field as bytes. Returns `undefined` if a large value is
 * not under one of `keys`.
 */
export function parseAround(chunks: Chunks, holder: string, keys: readonly string[]): JsonObject | undefined {
  const bytes = borrowJoined(chunks);
  const spans = spansIn(bytes, 2);
  if (spans.length === 0 || spans.length > keys.length) return undefined;
  let outline = '';
  let copiedTo = 0;
  for (const [index, { start, end }] of spans.entries()) {
    outline += `${bytes.toString('utf8', copiedTo, start)}"${PLACEHOLDER}${index}"`;
    copiedTo = end;
  }
  const value = parseOwnJson(outline + bytes.toString('utf8', copiedTo));
  const members = isObject(value) && value[holder];
  if (!isObject(members)) return undefined;
  for (const [index, span] of spans.entries()) {
    const key = keys.find((candidate) => members[candidate] === PLACEHOLDER + index);
    if (key === undefined) return undefined;
    members[key] = new RawJson(chunks, bytes, span);
  }
  return value as JsonObject;
}

export function hasRawMember(value: unknown): value is JsonObject {
  if (!isObject(value)) return false;
  for (const key in value) if (value[key] instanceof RawJson) return true;
  return false;
}

export function withMembersParsed(object: JsonObject): JsonObject {
  const members = Object.entries(object).map(([key, value]) => [
    key,
    value instanceof RawJson ? value.toJSON() : value,
  ]);
  return Object.fromEntries(members);
}

/** An object's members as JSON, without its braces. Raw ones are not copied. */
export function writeMembers(object: JsonObject): (string | Buffer)[] {
  const pieces: (string | Buffer)[] = [];
  let text = '';
  let separator = '';
  for (const key in object) {
    const value = object[key];
    if (value === undefined) continue;
    text += `${separator}${JSON.stringify(key)}:`;
    separator = ',';
    if (value instanceof RawJson) {
      pieces.push(text);
      for (const chunk of value.chunks) pieces.push(chunk);
      text = '';
    } else text += stringifyJson(value);
  }
  return text ? [...pieces, text] : pieces;
}
