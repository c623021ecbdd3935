// Sees through `$ref`, `allOf` and `anyOf` to the fields of a body.
import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Schemas } from './schemas.js';
import { listOf, objectOf } from './values.js';

export interface Fields {
  readonly properties: ReadonlyMap<string, unknown>;
  readonly required: readonly unknown[];
  /** What it takes under other names: a schema, a boolean, or nothing where it doesn't say. */
  readonly others: unknown;
}

const NO_FIELDS: Fields = { properties: new Map(), required: [], others: undefined };

/** Nothing, if the schema also takes what is not an object. */
export function fieldsOf(root: JsonObject, schemas: Schemas): Fields | undefined {
  const known = new Map<unknown, Fields | undefined>();

  const visit = (schema: unknown): Fields | undefined => {
    // A subtype often extends the very schema that lists it as a choice.
    if (!known.has(schema)) known.set(schema, NO_FIELDS).set(schema, collect(objectOf(schema)));
    return known.get(schema);
  };
  const collect = (schema: JsonObject): Fields | undefined => {
    if ([schema.type ?? 'object'].flat().some((type) => type !== 'object' && type !== 'null')) return undefined;
    const own = {
      properties: new Map(Object.entries(objectOf(schema.properties))),
      required: listOf(schema.required),
      others: schema.patternProperties ? true : schema.additionalProperties,
    };
    const target = typeof schema.$ref === 'string' ? [schemas.target(schema.$ref)] : [];
    const parts = [own, ...[...target, ...listOf(schema.allOf)].map(visit)];
    const choices = listOf(schema.anyOf).filter((choice) => !isObject(choice) || choice.type !== 'null');
    if (choices.length > 0) parts.push(merge(choices.map(visit), 'anyOf'));
    return merge(parts, 'allOf');
  };
  return visit(root);
}

function merge(parts: readonly (Fields | undefined)[], combinator: 'allOf' | 'anyOf'): Fields | undefined {
  if (!parts.every((part) => part !== undefined)) return undefined;
  const forms = new Map<string, unknown[]>();
  for (const [name, form] of parts.flatMap(({ properties }) => [...properties])) {
    const known = forms.get(name) ?? [];
    if (!known.some((other) => isDeepStrictEqual(other, form))) forms.set(name, [...known, form]);
  }
  const required = [...new Set(parts.flatMap((part) => part.required))];
  const others = parts.map((part) => part.others);
  const isAll = combinator === 'allOf';
  const isClosed = isAll ? others.includes(false) : others.every((other) => other === false);
  return {
    properties: new Map([...forms].map(([name, all]) => [name, all.length === 1 ? all[0] : { [combinator]: all }])),
    required: isAll ? required : required.filter((name) => parts.every((part) => part.required.includes(name))),
    others: isClosed ? false : isAll ? others.find(Boolean) : others.some(Boolean) || undefined,
  };
}
