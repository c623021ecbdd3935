import { isObject } from '../../core/json.js';
import { jsonTypeOf } from '../../core/json-text.js';
import { cut } from '../../core/text.js';

const SAMPLED_ITEMS = 200;
const MAX_KEYS = 30;
const MAX_DEPTH = 6;
const MAX_KEY_LENGTH = 40;

/** The keys, types and array lengths of JSON data, such as `{rows: [5000 × {id: number}]}`, as deep as fits. */
export function shapeOf(data: unknown, maxBytes: number): string {
  for (let depth = MAX_DEPTH; depth > 0; depth--) {
    const shape = describe([data], depth);
    if (Buffer.byteLength(shape) <= maxBytes) return shape;
  }
  return cut(describe([data], 1), maxBytes);
}

/** Describes all the values found at one path with a single type. */
function describe(values: readonly unknown[], depth: number): string {
  const arrays = values.filter(Array.isArray);
  const objects = values.filter(isObject);
  const forms = new Set(values.filter((value) => typeof value !== 'object' || value === null).map(jsonTypeOf));
  if (arrays.length > 0) forms.add(describeArrays(arrays, depth));
  if (objects.length > 0) forms.add(describeObjects(objects, depth));
  return [...forms].join(' | ');
}

function describeArrays(arrays: readonly unknown[][], depth: number): string {
  const lengths = arrays.map(({ length }) => length);
  const [least, most] = [Math.min(...lengths), Math.max(...lengths)];
  if (most === 0) return '[]';
  const items = depth > 0 ? describe(sample(arrays.flatMap(sample)), depth - 1) : '…';
  return `[${least === most ? most : `${least}–${most}`} × ${items}]`;
}

function describeObjects(objects: readonly Record<string, unknown>[], depth: number): string {
  if (depth === 0) return '{…}';
  const keys = [...new Set(objects.flatMap(Object.keys))];
  const fields = keys.slice(0, MAX_KEYS).map((key) => {
    const holders = objects.filter((object) => Object.hasOwn(object, key));
    const name = /^\w+$/.test(key) ? key : JSON.stringify(key);
    const shape = describe(
      holders.map((object) => object[key]),
      depth - 1,
    );
    return `${cut(name, MAX_KEY_LENGTH)}${holders.length < objects.length ? '?' : ''}: ${shape}`;
  });
  if (keys.length > MAX_KEYS) fields.push(`… ${keys.length - MAX_KEYS} more keys`);
  return `{${fields.join(', ')}}`;
}

function sample(items: readonly unknown[]): unknown[] {
  const count = Math.min(items.length, SAMPLED_ITEMS);
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)]);
}
