// Learns a JSON Schema from data. It keeps no value, and no key that looks like data.
import { isObject, type JsonObject } from '../../core/json.js';

const MAX_DEPTH = 8;
const MAX_SHAPE_LENGTH = 16 * 1024;
const SAMPLED_VALUES = 50;
/** An object with more keys than this is treated as a map. */
const MAX_FIELDS = 150;
/** Words in lower, snake, kebab or camel case. It leaves out ids, addresses, dates, paths and proper names. */
const FIELD_NAME = /^[@$_]{0,2}([a-z]+|([A-Z][a-z]+){2,})([_-][a-z]+|[A-Z]{1,4}[a-z]*){0,6}(64|256)?$/;
const FIELD_WORDS = new Set(
  `id key name title type kind status state code message error success ok result data body header content text value
  item row column record entry entries entity entities relation field count total size length limit offset page next
  cursor more url uri link path file date time at by created updated description summary version user owner author
  email label tag number query source meta metadata detail children parent truncated`.split(/\s+/),
);

interface Shape {
  type?: string[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  additionalProperties?: Shape;
}

/**
 * Widens the JSON Schema `known` so that it also accepts `data`. The depth is reduced until the text fits the limit.
 */
export function widen(known: string | undefined, data: unknown): string {
  const before: Shape | undefined = known && JSON.parse(known);
  for (let depth = MAX_DEPTH; ; depth >>= 1) {
    const text = JSON.stringify(shapeOf([data], before, depth, false));
    if (text.length <= MAX_SHAPE_LENGTH) return text;
  }
}

/** Returns one shape for all the values at one path. `areRows` is true if they are items of a list or a map. */
function shapeOf(all: readonly unknown[], before: Shape | undefined, depth: number, areRows: boolean): Shape {
  if (depth === 0 || (before && !before.type)) return {};
  const types = new Set([...(before?.type ?? []), ...all.map(typeOf)]);
  const items = sample(all.filter(Array.isArray)).flat();
  const objects = sample(all.filter(isObject));
  return {
    type: [...types],
    ...((items.length > 0 || before?.items) && { items: shapeOf(items, before?.items, depth - 1, true) }),
    ...(types.has('object') && fieldsOf(objects, before, depth - 1, areRows)),
  };
}

function fieldsOf(objects: readonly JsonObject[], before: Shape | undefined, depth: number, areRows: boolean): Shape {
  const byKey = new Map<string, unknown[]>();
  for (const [key, value] of objects.flatMap(Object.entries)) {
    if (!byKey.get(key)?.push(value)) byKey.set(key, [value]);
  }
  const known = new Map(Object.entries(before?.properties ?? {}));
  const names = new Set([...known.keys(), ...fieldNames(byKey, areRows ? objects.length : 1)]);
  const others = [...byKey].flatMap(([key, values]) => (names.has(key) ? [] : values));
  const properties = [...names].map((name) => [name, shapeOf(byKey.get(name) ?? [], known.get(name), depth, areRows)]);
  const required = (before?.required ?? [...names]).filter((name) => (byKey.get(name)?.length ?? 0) === objects.length);
  return {
    ...(names.size > 0 && { properties: Object.fromEntries(properties) }),
    required,
    ...((others.length > 0 || before?.additionalProperties) && {
      additionalProperties: shapeOf(others, before?.additionalProperties, depth, true),
    }),
  };
}

/**
 * `alice` (data) and `colour` (a field) look alike, so unusual keys are kept only if the object looks like a record.
 */
function fieldNames(byKey: ReadonlyMap<string, unknown[]>, rows: number): string[] {
  if (byKey.size > MAX_FIELDS) return [];
  const spelled = [...byKey.keys()].filter((key) => key.length <= 40 && FIELD_NAME.test(key));
  const usual = spelled.filter(isUsual);
  // If most keys are clearly data, assume that the unusual keys are data too.
  if (spelled.length * 2 <= byKey.size) return usual;
  const unusual = spelled.filter((key) => !isUsual(key));
  const types = new Set(unusual.flatMap((key) => byKey.get(key)?.map(typeOf)).filter((type) => type !== 'null'));
  const isRecord = usual.length > unusual.length || (usual.length > 0 && (types.size > 1 || rows > 1));
  return isRecord ? spelled : usual;
}

function isUsual(key: string): boolean {
  const last = (key.match(/[A-Z]*[a-z]*/g)?.findLast(Boolean) ?? '').toLowerCase();
  return FIELD_WORDS.has(last) || FIELD_WORDS.has(last.replace(/s$/, ''));
}

function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

function sample<T>(values: readonly T[]): readonly T[] {
  const step = Math.ceil(values.length / SAMPLED_VALUES);
  return values.filter((_, index) => index % step === 0);
}
