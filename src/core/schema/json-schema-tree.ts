import { unescape as percentDecode } from 'node:querystring';
import { isObject, type JsonObject } from '../json.js';
import type { JsonSchema } from './json-schema.js';

const HOLDS_SCHEMAS = new Set([
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains', 'contentSchema'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
]);
const NAMES_SCHEMAS = new Set([
  ...['properties', 'patternProperties', 'dependentSchemas', 'dependencies'],
  ...['$defs', 'definitions'],
]);

/** A copy of `schema` with each direct subschema replaced. Data, such as a `default`, is left alone. */
export function mapSubschemas(
  schema: JsonSchema,
  replace: (subschema: JsonSchema | boolean, keyword: string) => unknown,
): JsonObject {
  const copy: JsonObject = { ...schema };
  const visit = (child: unknown, keyword: string): unknown =>
    isObject(child) || typeof child === 'boolean' ? replace(child, keyword) : child;
  for (const keyword in copy) {
    const value = copy[keyword];
    if (HOLDS_SCHEMAS.has(keyword)) {
      copy[keyword] = Array.isArray(value) ? value.map((child) => visit(child, keyword)) : visit(value, keyword);
    } else if (NAMES_SCHEMAS.has(keyword) && isObject(value)) {
      const named = { ...value };
      for (const name in named) named[name] = visit(named[name], keyword);
      copy[keyword] = named;
    }
  }
  return copy;
}

/** A copy of `schema` with `edit` applied to every node, children first. */
export function editSchema(schema: JsonSchema, edit: (node: JsonObject) => JsonObject): JsonObject {
  return edit(mapSubschemas(schema, (child) => (typeof child === 'boolean' ? child : editSchema(child, edit))));
}

/** Rewrites a schema in draft 2020-12 syntax. */
export function normalizeSchema(schema: JsonSchema): JsonObject {
  return editSchema(schema, normalizeNode);
}

/** Rewrites, in place, one node's keywords from older drafts and OpenAPI 3.0. */
export function normalizeNode(node: JsonObject): JsonObject {
  if (Array.isArray(node.items)) {
    node.prefixItems = node.items;
    node.items = node.additionalItems ?? {};
    delete node.additionalItems;
  }
  for (const [exclusive, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof node[exclusive] !== 'boolean') continue;
    if (node[exclusive] && bound in node) {
      node[exclusive] = node[bound];
      delete node[bound];
    } else delete node[exclusive];
  }
  if (typeof node.required === 'boolean') delete node.required;
  if ('$schema' in node && !(typeof node.$schema === 'string' && node.$schema.includes('2020-12'))) delete node.$schema;
  if ('id' in node) delete node.id;
  return 'nullable' in node ? spellOutNullable(node) : node;
}

function spellOutNullable({ nullable, ...node }: JsonObject): JsonObject {
  if (nullable !== true) return node;
  const { description, ...constraints } = node;
  if (!node.type || node.oneOf || node.anyOf || node.allOf || node.$ref) {
    return { ...(description !== undefined && { description }), anyOf: [constraints, { type: 'null' }] };
  }
  if (Array.isArray(node.enum) && !node.enum.includes(null)) node.enum = [...node.enum, null];
  return { ...node, type: [...new Set([node.type, 'null'].flat())] };
}

export function splitPointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** What a local reference such as `#/$defs/User` points at. */
export function resolveReference(root: unknown, reference: string): unknown {
  if (reference !== '#' && !reference.startsWith('#/')) return undefined;
  return splitPointer(percentDecode(reference)).reduce<unknown>(
    (node, step) =>
      typeof node === 'object' && node && Object.hasOwn(node, step) ? (node as JsonObject)[step] : undefined,
    root,
  );
}

export function referredBy({ $ref }: JsonSchema, root: JsonSchema): unknown {
  return typeof $ref === 'string' ? resolveReference(root, $ref) : undefined;
}

/** The keywords whose schemas all hold for a value. */
export const CONJOINED = ['allOf'];
const COMBINED = [...CONJOINED, 'anyOf', 'oneOf'];
/** The keywords whose schemas may hold for a value, depending on what it is. */
export const DEPENDENT = [...COMBINED, 'then', 'else', 'dependentSchemas', 'dependencies'];

/** `schema` and every schema that it refers to or combines by `keywords`, without descending into properties. */
export function branchesOf(schema: unknown, root: JsonSchema, keywords: readonly string[] = COMBINED): JsonSchema[] {
  const seen = new Set<JsonSchema>();
  const visit = (node: unknown): void => {
    if (!isObject(node) || seen.has(node)) return;
    seen.add(node);
    visit(referredBy(node, root));
    for (const keyword of keywords) {
      const held = node[keyword];
      if (held) (NAMES_SCHEMAS.has(keyword) ? Object.values(held) : [held].flat()).forEach(visit);
    }
  };
  visit(schema);
  return [...seen];
}
