// One schema that a model's API refuses can fail a whole conversation. So what is listed is
// the form that all of them take. It may be looser than the real schema, which calls are still held to.
import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../json.js';
import { portableName, portableNames } from '../names.js';
import type { JsonSchema } from './json-schema.js';
import { branchesOf, editSchema, mapSubschemas, normalizeSchema, resolveReference } from './json-schema-tree.js';
import { loosen, withChoices, without } from './loosening.js';

const PORTABLE_PROPERTY = /^[a-zA-Z0-9_.-]{1,64}$/;
const BARRED_AT_ROOT = ['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'enum', 'const', 'if', 'then', 'else'];
const TAKES_BOOLEANS = ['additionalProperties', 'unevaluatedProperties', 'unevaluatedItems'];
const DEFINITION_REFERENCE = /^#\/(\$defs|definitions)\//;
const ROOT_DEFINITION = 'toolyard_root';

export interface PortableInput {
  readonly schema: JsonObject;
  /** The real name of each argument that is listed under another. */
  readonly realNames: ReadonlyMap<string, string>;
}

export function portableInput(exact: JsonSchema): PortableInput {
  const schema = portableNodes(exact);
  const { properties, required } = fieldsOf(schema, schema, new Set());
  const spell = (name: string): string => (PORTABLE_PROPERTY.test(name) ? name : portableName(name || '_'));
  const listedNames = portableNames(Object.keys(properties), spell);
  const listed = (name: string): string => listedNames.get(name) ?? name;
  const realNames = new Map(
    [...listedNames].filter(([real, name]) => real !== name).map(([real, name]) => [name, real]),
  );
  if (realNames.size === 0 && !BARRED_AT_ROOT.some((keyword) => keyword in schema)) {
    const typed = { ...schema, type: 'object', properties };
    return { schema: schema.type === 'object' ? typed : keepReferences(typed, schema), realNames };
  }

  const { title, description, $defs, definitions } = schema;
  const flat = {
    title,
    description,
    type: 'object',
    properties: Object.fromEntries(Object.entries(properties).map(([name, property]) => [listed(name), property])),
    ...(required.length > 0 && { required: required.map(listed) }),
    $defs,
    definitions,
  };
  return { schema: keepReferences(flat, schema), realNames };
}

/** Clients check results against a listed output schema, so it is listed only in a form that they all pass. */
export function portableOutput(exact: JsonSchema): JsonObject | undefined {
  // Validators disagree on formats, and a pattern loses its flags in JSON Schema.
  const schema = portableNodes(exact, ['format', 'pattern']);
  return schema.type === 'object' && !BARRED_AT_ROOT.some((keyword) => keyword in schema) ? schema : undefined;
}

function portableNodes(root: JsonSchema, unwanted?: readonly string[]): JsonObject {
  let hasSplit = false;
  // Loosening comes before the booleans are spelled out, or it would take each `false` for a `not`.
  const spelled = editSchema(loosen(normalizeSchema(root), unwanted), (written) => {
    const node = mapSubschemas(written, (child, keyword) => {
      if (typeof child !== 'boolean' || TAKES_BOOLEANS.includes(keyword)) return child;
      return child ? {} : { not: {} };
    });
    if ([node.type].flat().includes('array')) node.items ??= {};
    hasSplit ||= Array.isArray(node.type) && node.type.includes('array');
    return Array.isArray(node.type) ? splitTypes(node) : node;
  });
  // Splitting moves `items`, which a reference may have pointed at.
  return hasSplit ? loosen(spelled) : spelled;
}

/** Some APIs take only one `type`. */
function splitTypes({ type, ...node }: JsonObject): JsonObject {
  const types = type as string[];
  if (types.length === 1) return { ...node, type: types[0] };
  const { items, prefixItems, ...shared } = node;
  const array = { type: 'array', ...(prefixItems !== undefined && { prefixItems }), items };
  return withChoices(
    shared,
    types.map((type) => (type === 'array' ? array : { type })),
  );
}

interface Fields {
  properties: JsonObject;
  required: string[];
}

/** The properties that any combined branch offers, and those that every valid input must have. */
function fieldsOf(schema: unknown, root: JsonSchema, ancestors: ReadonlySet<unknown>): Fields {
  if (!isObject(schema) || ancestors.has(schema)) return { properties: {}, required: [] };
  const within = new Set(ancestors).add(schema);
  const fieldsOfEach = (branches: unknown): Fields[] =>
    Array.isArray(branches) ? branches.map((branch) => fieldsOf(branch, root, within)) : [];

  const own = {
    properties: isObject(schema.properties) ? schema.properties : {},
    required: Array.isArray(schema.required) ? schema.required : [],
  };
  const target = typeof schema.$ref === 'string' ? [resolveReference(root, schema.$ref)] : [];
  const parts = [own, ...fieldsOfEach(target), ...fieldsOfEach(schema.allOf)];
  for (const branches of [schema.anyOf, schema.oneOf]) {
    if (!Array.isArray(branches) || branches.length === 0) continue;
    const choices = fieldsOfEach(branches);
    const names = [...new Set(choices.flatMap(({ properties }) => Object.keys(properties)))];
    // A branch that accepts any property name may also accept another branch's property, with a different schema.
    const borrowed = choices.flatMap(({ properties }, index) =>
      formsOfUnnamed(branches[index], root).map((form) => ({
        properties: Object.fromEntries(
          names.filter((name) => !Object.hasOwn(properties, name)).map((name) => [name, form]),
        ),
      })),
    );
    parts.push({
      properties: mergeProperties([...choices, ...borrowed], 'anyOf'),
      required: choices.map(({ required }) => required).reduce((a, b) => a.filter((name) => b.includes(name))),
    });
  }
  return {
    properties: mergeProperties(parts, 'allOf'),
    required: [...new Set(parts.flatMap(({ required }) => required))],
  };
}

/**
 * The schemas that a branch declares for property names that it doesn't list. A branch that declares none adds nothing,
 * because listing "anything" would hide the type of nearly every argument in a union from the model.
 */
function formsOfUnnamed(branch: unknown, root: JsonSchema): unknown[] {
  return branchesOf(branch, root)
    .flatMap(({ additionalProperties, patternProperties }) => [
      additionalProperties,
      ...Object.values(patternProperties ?? {}),
    ])
    .filter(Boolean)
    .map((form) => (form === true ? {} : form));
}

function mergeProperties(parts: readonly Pick<Fields, 'properties'>[], combinator: 'anyOf' | 'allOf'): JsonObject {
  const forms = new Map<string, unknown[]>();
  for (const [name, form] of parts.flatMap(({ properties }) => Object.entries(properties))) {
    const known = forms.get(name) ?? [];
    if (!known.some((other) => isDeepStrictEqual(other, form))) forms.set(name, [...known, form]);
  }
  return Object.fromEntries([...forms].map(([name, all]) => [name, all.length === 1 ? all[0] : { [combinator]: all }]));
}

/** References into the old root would miss in the new one, so the old root becomes a definition. */
function keepReferences(flat: JsonObject, root: JsonObject): JsonObject {
  const oldRoot = without(root, ['$id', '$schema', '$defs', 'definitions']);
  let needed = false;
  const redirect = (schema: JsonObject): JsonObject =>
    editSchema(schema, (node) => {
      if (typeof node.$ref !== 'string' || DEFINITION_REFERENCE.test(node.$ref)) return node;
      needed = true;
      return { ...node, $ref: `#/$defs/${ROOT_DEFINITION}${node.$ref.slice(1)}` };
    });
  const redirected = redirect(flat);
  if (!needed) return redirected;
  return { ...redirected, $defs: { ...(redirected.$defs as JsonObject), [ROOT_DEFINITION]: redirect(oldRoot) } };
}
