// Schemas in the wild break the rules of JSON Schema, and one of them can fail a validator or a model's whole request.
import { isObject, type JsonObject, stringifyJson } from '../json.js';
import type { JsonSchema } from './json-schema.js';
import { editSchema, normalizeSchema } from './json-schema-tree.js';

/** Returns a valid form of a keyword's value, or `undefined` if its meaning is unclear. */
type Mend = (value: unknown) => unknown;

const TYPE_NAMES = Object.entries({
  string: /^(str|string|text)$/i,
  integer: /^(integer|long|u?int\d*)$/i,
  number: /^(number|decimal|double|float\d*)$/i,
  boolean: /^bool(ean)?$/i,
  array: /^(array|list|tuple)$/i,
  object: /^(object|dict|map)$/i,
  null: /^(null|none)$/i,
});
const DIALECT = 'https://json-schema.org/draft/2020-12/schema';

const text: Mend = (value) => (typeof value === 'string' ? value : undefined);
const flag: Mend = (value) => [true, false].find((known) => value === known || value === String(known));
const schemas: Mend = (value) => nonEmpty(listOf(value).map(subschema));
const names: Mend = (value) => unique(listOf(value).filter((name) => typeof name === 'string'));

const KEYWORDS: Record<string, Mend> = {
  ...each(['title', 'description', '$comment', 'format', 'pattern', 'contentEncoding', 'contentMediaType'], text),
  ...each(['$ref', '$dynamicRef', '$recursiveRef'], text),
  ...each(['$anchor', '$dynamicAnchor', '$recursiveAnchor'], matching(/^[A-Za-z_][\w.-]*$/)),
  ...each(['deprecated', 'readOnly', 'writeOnly', 'uniqueItems'], flag),
  ...each(['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'], numberWhere(Number.isFinite)),
  ...each(
    ['Length', 'Items', 'Contains', 'Properties'].flatMap((measure) => [`min${measure}`, `max${measure}`]),
    numberWhere((count) => Number.isInteger(count) && count >= 0),
  ),
  ...each(['items', 'contains', 'unevaluatedItems', 'contentSchema', 'not', 'if', 'then', 'else'], schemaIn),
  ...each(['additionalProperties', 'unevaluatedProperties', 'propertyNames'], schemaIn),
  ...each(['allOf', 'anyOf', 'oneOf', 'prefixItems'], schemas),
  ...each(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'], mapOf(subschema)),
  $id: matching(/^[^#]*#?$/),
  $schema: (value) => (value === DIALECT ? value : undefined),
  $vocabulary: () => undefined,
  type: typeIn,
  enum: (value) => (Array.isArray(value) ? nonEmpty(unique(value)) : undefined),
  examples: listOf,
  multipleOf: numberWhere((step) => Number.isFinite(step) && step > 0),
  required: names,
  dependentRequired: mapOf(names),
  dependencies: mapOf((value) => (isObject(value) || typeof value === 'boolean' ? value : names(value))),
};

/** A copy of `schema` that passes the 2020-12 meta-schema. What is valid already stays as it is. */
export function mendSchema(schema: JsonSchema): JsonObject {
  return editSchema(normalizeSchema(schema), mendNode);
}

/** Takes a node in draft 2020-12 syntax and edits it in place. */
export function mendNode(node: JsonObject): JsonObject {
  for (const keyword in node) {
    if (!Object.hasOwn(KEYWORDS, keyword)) continue;
    const mended = KEYWORDS[keyword]?.(node[keyword]);
    if (mended === undefined) delete node[keyword];
    else node[keyword] = mended;
  }
  return node;
}

/** An unknown type name could mean any value, so the whole keyword is dropped. */
function typeIn(value: unknown): unknown {
  const types = listOf(value).map((name) =>
    name === null ? 'null' : TYPE_NAMES.find(([, spellings]) => typeof name === 'string' && spellings.test(name))?.[0],
  );
  if (types.includes(undefined)) return undefined;
  return Array.isArray(value) ? nonEmpty(unique(types)) : types[0];
}

/** A bare name such as `"string"` is taken for that type. */
function schemaIn(value: unknown): unknown {
  if (isObject(value)) return value;
  const type = typeof value === 'string' ? typeIn(value) : undefined;
  return type ? { type } : flag(value);
}

function subschema(value: unknown): unknown {
  return schemaIn(value) ?? {};
}

function numberWhere(isValid: (number: number) => boolean): Mend {
  return (value) => {
    const number = typeof value === 'string' && value.trim() ? Number(value) : value;
    return (typeof number === 'number' || typeof number === 'bigint') && isValid(Number(number)) ? number : undefined;
  };
}

function matching(pattern: RegExp): Mend {
  return (value) => (typeof value === 'string' && pattern.test(value) ? value : undefined);
}

function mapOf(mend: Mend): Mend {
  return (value) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mend(item)])) : undefined;
}

function each(keywords: readonly string[], mend: Mend): Record<string, Mend> {
  return Object.fromEntries(keywords.map((keyword) => [keyword, mend]));
}

function listOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return value === undefined || value === null ? [] : [value];
}

function unique(values: readonly unknown[]): unknown[] {
  return [...new Map(values.map((value) => [stringifyJson(value), value])).values()];
}

function nonEmpty(values: unknown[]): unknown[] | undefined {
  return values.length > 0 ? values : undefined;
}
