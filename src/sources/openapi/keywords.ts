// Sanitizes one schema node. A model's API rejects the whole tool list if a single keyword is malformed, so each
// keyword is either converted to its proper type or dropped.
import { checkStructure, isObject, type JsonObject } from '../../core/json.js';
import { listOf, objectOf, stringOf, textOf } from './values.js';

const MAX_DESCRIPTION_LENGTH = 1000;
const TYPES = new Set(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const ODATA_TYPE = '@odata.type';
const NUMBER_FORMAT = /^(u?int\d*|float|double)$/;

type Reader = (value: unknown) => unknown;

/** Parsing may have rounded such an integer, so it can't be trusted. */
const isRounded = (value: unknown): boolean => Number.isInteger(value) && !Number.isSafeInteger(value);
const filled = (list: unknown[]): unknown[] | undefined => (list.length > 0 ? list : undefined);

const flag: Reader = (value) => (typeof value === 'boolean' ? value : undefined);
const text: Reader = (value) => (typeof value === 'string' ? value : undefined);
const data: Reader = (value) => {
  checkStructure(value);
  return [value].flat().some(isRounded) ? undefined : value;
};
const number: Reader = (value) => (Number.isFinite(Number(textOf(value))) ? data(Number(value)) : undefined);
const schema = (value: unknown): unknown => flag(value) ?? objectOf(value);
const schemaList: Reader = (value) => filled(listOf(value).map(schema));
const schemaMap: Reader = (value) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).map(([name, child]) => [name, schema(child)])) : undefined;
const each = (reader: Reader, ...keywords: string[]): [string, Reader][] =>
  keywords.map((keyword) => [keyword, reader]);

const READERS = new Map<string, Reader>([
  ...each(text, '$ref', 'pattern', 'contentEncoding', 'contentMediaType'),
  ...each(flag, 'nullable', 'deprecated', 'uniqueItems'),
  ...each(data, 'const', 'default'),
  ...each(number, 'minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'),
  ...each(number, 'minProperties', 'maxProperties'),
  ...each((value) => flag(value) ?? number(value), 'exclusiveMinimum', 'exclusiveMaximum'),
  ...each(schemaList, 'prefixItems', 'allOf', 'anyOf', 'oneOf'),
  ...each(schemaMap, 'properties', 'patternProperties'),
  ['additionalProperties', schema],
  ['items', (value) => schemaList(value) ?? schema(value)],
  ['enum', (value) => data(filled(listOf(value)))],
  ['required', (value) => filled([...new Set(listOf(value).map(stringOf))])],
  ['format', (value) => (NUMBER_FORMAT.test(stringOf(value)) ? undefined : text(value))],
  ['description', (value) => shorten(textOf(value) ?? '') || undefined],
  ['type', readType],
]);

export function keptKeywords(written: JsonObject): JsonObject {
  const node: JsonObject = {};
  for (const keyword in written) {
    const value = READERS.get(keyword)?.(written[keyword]);
    if (value !== undefined) node[keyword] = value;
  }
  if (written['x-nullable'] === true) node.nullable = true;
  if (written['x-kubernetes-preserve-unknown-fields'] === true || written.unevaluatedProperties) {
    node.additionalProperties ??= true;
  }
  // Conditional schemas are dropped, but the fields that they define must still be accepted.
  for (const branch of [written.then, written.else, ...Object.values(objectOf(written.dependentSchemas))]) {
    const known = objectOf(node.properties);
    const added = Object.keys(objectOf(objectOf(branch).properties)).filter((name) => !Object.hasOwn(known, name));
    if (added.length > 0) node.properties = { ...known, ...Object.fromEntries(added.map((name) => [name, {}])) };
  }
  // OData documents require this annotation everywhere, but services need it only to identify a subtype.
  if (listOf(node.required).includes(ODATA_TYPE) && !('default' in objectOf(objectOf(node.properties)[ODATA_TYPE]))) {
    node.required = listOf(node.required).filter((name) => name !== ODATA_TYPE);
  }
  if (written.type === 'file') Object.assign(node, { type: 'string', format: 'binary' });

  // Repair enums that no value could match: those placed on an array instead of its items, or of the wrong type.
  if (node.type === 'array' && node.enum && !listOf(node.enum).some(Array.isArray)) {
    node.items = { enum: node.enum, ...objectOf(node.items) };
    delete node.enum;
  }
  if (node.enum) node.enum = [...new Set(listOf(node.enum).map((choice) => asType(node.type, choice)))];
  for (const keyword of ['const', 'default']) if (keyword in node) node[keyword] = asType(node.type, node[keyword]);
  // Turn `oneOf` into `anyOf`. Branches often overlap, and `oneOf` would reject a value that matches two.
  if (!node.oneOf) return node;
  const { oneOf, ...rest } = node;
  return rest.anyOf ? { ...rest, allOf: [...listOf(rest.allOf), { anyOf: oneOf }] } : { ...rest, anyOf: oneOf };
}

export function shorten(text: string): string {
  if (text.length <= MAX_DESCRIPTION_LENGTH) return text;
  return `${text.slice(0, MAX_DESCRIPTION_LENGTH).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Converts a value to the schema's type, for documents that quote a number or forget to quote a string. */
function asType(type: unknown, value: unknown): unknown {
  const [only, ...others] = [type].flat().filter((name) => name !== 'null');
  if (others.length > 0 || typeof value === 'object') return value;
  if (only === 'string') return stringOf(value);
  return only === 'integer' || only === 'number' ? (number(value) ?? value) : value;
}

function readType(value: unknown): unknown {
  if (!Array.isArray(value)) return typeof value === 'string' && TYPES.has(value) ? value : undefined;
  // In YAML, an unquoted `null` is not a string, so convert it.
  const types = [...new Set(value.map(stringOf))];
  return types.every((type) => TYPES.has(type)) ? filled(types) : undefined;
}
