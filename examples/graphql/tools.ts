// Turns an introspected schema into tools.
import { type Call, foreignSchema, ToolError, type UnifiedToolDefinition } from 'toolyard';

type Ref = { kind: string; name: string; ofType?: Ref };
type Value = { name: string; description?: string; type: Ref; defaultValue?: string };
type Field = Value & { args: Value[]; isDeprecated: boolean };
type Type = Ref & { fields?: Field[]; inputFields?: Value[]; enumValues?: Ref[]; possibleTypes?: Ref[] };
type Types = Record<string, Type>;
type Json = Record<string, unknown>;
export type Schema = { query: Ref; mutation?: Ref; types: Type[] };
/** Sends a GraphQL document. Every document aliases its single top-level field as `result`. */
export type Send = (query: string, variables: Json, call?: Call) => Promise<{ result: unknown; errors?: unknown[] }>;

export const INTROSPECTION = `{ result: __schema { query: queryType { name } mutation: mutationType { name } types {
  kind name inputFields { ...Value } enumValues(includeDeprecated: true) { name } possibleTypes { name }
  fields(includeDeprecated: true) { name description isDeprecated args { ...Value } type { ...Ref } } } } }
  fragment Value on __InputValue { name description defaultValue type { ...Ref } }
  fragment Ref on __Type { kind name ${'ofType { kind name '.repeat(7)}${'}'.repeat(7)} }`;

const SCALARS: Json = { Int: 'integer', Float: 'number', Boolean: 'boolean', String: 'string', ID: 'string' };

const nameOf = (ref: Ref): string => (ref.ofType ? nameOf(ref.ofType) : ref.name);
const spell = ({ kind, name, ofType }: Ref): string =>
  !ofType ? name : kind === 'LIST' ? `[${spell(ofType)}]` : `${spell(ofType)}!`;
const isRequired = ({ type, defaultValue }: Value): boolean => type.kind === 'NON_NULL' && defaultValue == null;
const isLeaf = ({ kind }: Type): boolean => kind === 'SCALAR' || kind === 'ENUM';
const membersOf = (type: Type): Field[] => (type.fields ?? []).filter(({ args }) => !args.some(isRequired));
const choicesOf = (type: Type): string[] => [...membersOf(type), ...(type.possibleTypes ?? [])].map(({ name }) => name);

export function toolsOf(source: string, schema: Schema, depth: number, send: Send): UnifiedToolDefinition[] {
  const types: Types = Object.fromEntries(schema.types.map((type) => [type.name, type]));
  const queries = types[schema.query.name].fields ?? [];
  const mutations = (schema.mutation && types[schema.mutation.name].fields) ?? [];

  function toolOf(operation: 'query' | 'mutation', field: Field): UnifiedToolDefinition {
    const isNamesake = operation === 'mutation' && queries.some(({ name }) => name === field.name);
    const returned = types[nameOf(field.type)];
    const $defs: Json = {};
    const input = objectSchema(types, field.args, $defs);
    if (!isLeaf(returned)) {
      // GraphQL reserves names that begin with two underscores, so `__fields` can't clash with an argument.
      const description = `The fields to return, with dots for nested ones, as in a.b. From: ${choicesOf(returned).join(', ')}.`;
      input.properties.__fields = { type: 'array', items: { type: 'string' }, maxItems: 200, description };
    }
    return {
      name: `${source}__${field.name}${isNamesake ? '_mutation' : ''}`,
      description: field.description || `The ${operation} ${field.name}, which gives ${spell(field.type)}.`,
      inputSchema: foreignSchema({ ...input, $defs }, { unknownArguments: 'refuse' }),
      annotations: { readOnlyHint: operation === 'query' },
      async handler({ __fields = [], ...variables }, call: Call) {
        // To prevent injection, the document contains only names from the schema. The caller's values go in variables.
        const given = field.args.filter(({ name }) => Object.hasOwn(variables, name));
        const list = (write: (arg: Value) => string): string => (given.length ? `(${given.map(write)})` : '');
        const paths = __fields.map((path: string) => path.split('.'));
        const body = `${field.name}${list(({ name }) => `${name}: $${name}`)} ${select(types, returned, paths, depth)}`;
        const query = `${operation}${list(({ name, type }) => `$${name}: ${spell(type)}`)} { result: ${body} }`;
        return { success: true, data: await send(query, variables, call) };
      },
    };
  }
  return [...queries.map((field) => toolOf('query', field)), ...mutations.map((field) => toolOf('mutation', field))];
}

function objectSchema(types: Types, values: Value[], $defs: Json): Json & { properties: Json } {
  const properties = values.map(({ name, type, description }) => [
    name,
    { ...valueSchema(types, type, $defs), ...(description && { description }) },
  ]);
  const required = values.filter(isRequired).map(({ name }) => name);
  return { type: 'object', properties: Object.fromEntries(properties), required, additionalProperties: false };
}

function valueSchema(types: Types, ref: Ref, $defs: Json, takesNull = true): Json {
  if (ref.kind === 'NON_NULL' && ref.ofType) return valueSchema(types, ref.ofType, $defs, false);
  // Allow `null` explicitly, because in GraphQL it clears a field, while omitting the value doesn't.
  if (takesNull) return { anyOf: [valueSchema(types, ref, $defs, false), { type: 'null' }] };
  if (ref.ofType) return { type: 'array', items: valueSchema(types, ref.ofType, $defs) };
  const { name, enumValues, inputFields } = types[ref.name];
  if (enumValues) return { type: 'string', enum: enumValues.map((value) => value.name) };
  if (!inputFields) return Object.hasOwn(SCALARS, name) ? { type: SCALARS[name] } : { title: name };
  if (!Object.hasOwn($defs, name)) {
    $defs[name] = {}; // Reserve the name first, because an input type can contain itself.
    $defs[name] = objectSchema(types, inputFields, $defs);
  }
  return { $ref: `#/$defs/${name}` };
}

/**
 * Builds a selection set from `paths`, or the default selection if there are none. Each step of a path is a field name,
 * or the name of a possible type of a union or interface.
 */
function select(types: Types, type: Type, paths: string[][], depth: number): string {
  if (paths.length === 0) return selectDefault(types, type, depth);
  const parts = [...new Set(paths.map(([step]) => step))].map((step) => {
    const rest = paths.filter((path) => path[0] === step && path.length > 1).map((path) => path.slice(1));
    const field = membersOf(type).find(({ name }) => name === step);
    if (field) return `${step} ${select(types, types[nameOf(field.type)], rest, 1)}`;
    if (choicesOf(type).includes(step)) return `__typename ... on ${step} ${select(types, types[step], rest, 1)}`;
    const choices = choicesOf(type).join(', ') || 'none';
    throw new ToolError('INVALID_INPUT', `__fields: ${type.name} offers no "${step}". Its fields are: ${choices}.`);
  });
  return `{ ${parts.join(' ')} }`;
}

function selectDefault(types: Types, type: Type, depth: number): string {
  if (isLeaf(type)) return '';
  // Skip object fields that take arguments, because they usually need a page size.
  const shown = (of: Type, goesDeeper: boolean): Field[] =>
    membersOf(of).filter(
      (it) => !it.isDeprecated && (isLeaf(types[nameOf(it.type)]) || (goesDeeper && !it.args.length)),
    );
  const parts = shown(type, depth > 1).map(
    ({ name, type }) => `${name} ${selectDefault(types, types[nameOf(type)], depth - 1)}`,
  );
  if (type.kind === 'UNION') {
    const members = (type.possibleTypes ?? []).map(({ name }) => ({ name, fields: shown(types[name], false) }));
    const all = members.flatMap(({ fields }) => fields);
    // GraphQL rejects a selection in which one field name has two types, even in different members of a union.
    const agrees = (a: Field): boolean => all.every((b) => a.name !== b.name || spell(a.type) === spell(b.type));
    for (const { name, fields } of members) {
      parts.push(`... on ${name} { __typename ${fields.filter(agrees).map((field) => field.name)} }`);
    }
  }
  return `{ ${type.kind === 'OBJECT' && parts.length > 0 ? '' : '__typename '}${parts.join(' ')} }`;
}
