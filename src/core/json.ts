import { messageOf, ToolError } from './errors.js';
import { ExactDecimal, nestsDeeperThan, parseExactly, stringifyExactly } from './json-text.js';

export type JsonObject = Record<string, unknown>;

export const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
export const MAX_NESTING = 128;
const MAX_VALUES = 1_000_000;

/**
 * From this length on, the depth is checked first, because parsing a text only to reject it would block other calls.
 */
const SCAN_FROM_LENGTH = 256 * 1024;
/** The levels that a protocol may wrap around a tool's input. */
const ENVELOPE_NESTING = 4;

/** Past this many values, a list of everything that is wrong with them could exhaust memory. */
const BULKY_VALUES = 10_000;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** An object or an array. */
export function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !(value instanceof ExactDecimal);
}

export function isObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

/** A deep copy of arrays and plain objects. Anything else goes through `convert`. */
export function copyJson(value: unknown, convert = (leaf: unknown): unknown => leaf): unknown {
  if (Array.isArray(value)) return value.map((item) => copyJson(item, convert));
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return convert(value);
  const copy = { ...value };
  for (const key in copy) copy[key] = copyJson(copy[key], convert);
  return copy;
}

export function messageTooLarge(): ToolError {
  return new ToolError('TOO_LARGE', 'The message is over the limit of 16 MiB. Send less at a time.');
}

/** A number that a double would change becomes a `bigint` or an `ExactDecimal`, or what `readExact` makes of it. */
export function parseJson(source: string | Uint8Array, readExact?: (digits: string) => unknown): unknown {
  try {
    const text = typeof source === 'string' ? source : utf8.decode(source);
    if (text.length >= SCAN_FROM_LENGTH && nestsDeeperThan(text, MAX_NESTING + ENVELOPE_NESTING)) throw nestedTooDeep();
    return parseExactly(text, readExact);
  } catch (thrown) {
    if (thrown instanceof ToolError) throw thrown;
    throw new ToolError('INVALID_INPUT', `Malformed JSON: ${messageOf(thrown)}`);
  }
}

/** For JSON that the gateway wrote itself, to which the limits on input don't apply. */
export function parseOwnJson(text: string): unknown {
  return parseExactly(text);
}

/** The JSON text of a result. `undefined` becomes `null`, and a `bigint` its digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return stringifyExactly(value, indent) ?? 'null';
  } catch (thrown) {
    throw new ToolError('INVALID_OUTPUT', `The result can't be written as JSON: ${messageOf(thrown)}`);
  }
}

/** Refuses what could exhaust a validator's stack or memory, or reach a prototype through a careless merge. */
export function checkStructure(value: unknown): void {
  if (countValues(value, 1) > MAX_VALUES) {
    throw new ToolError('TOO_LARGE', 'The input holds over the limit of a million values. Send less at a time.');
  }
}

function countValues(value: unknown, depth: number): number {
  let count = 1;
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return count;
  if (depth > MAX_NESTING) throw nestedTooDeep();
  if (Array.isArray(value)) {
    for (const item of value) count += countValues(item, depth + 1);
    return count;
  }
  for (const key in value) {
    if (key === '__proto__') throw new ToolError('INVALID_INPUT', 'The key "__proto__" is not allowed. Remove it.');
    count += countValues((value as JsonObject)[key], depth + 1);
  }
  return count;
}

export function isBulky(value: unknown): boolean {
  return budgetAfter(value, BULKY_VALUES, 1) < 0;
}

function budgetAfter(value: unknown, budget: number, depth: number): number {
  let left = budget - 1;
  if (typeof value !== 'object' || value === null || depth > MAX_NESTING || ArrayBuffer.isView(value)) return left;
  if (Array.isArray(value) && value.length > left) return -1;
  for (const key in value) {
    if (left < 0) break;
    left = budgetAfter((value as JsonObject)[key], left, depth + 1);
  }
  return left;
}

function nestedTooDeep(): ToolError {
  return new ToolError('INVALID_INPUT', `The input nests deeper than the limit of ${MAX_NESTING} levels. Flatten it.`);
}
