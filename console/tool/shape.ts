// Chooses the form control for a JSON Schema.
import { asText, isRecord } from '../format';
import type { Schema } from '../types';

/** One set of members that an object may have. A `oneOf` gives several. */
export interface Variant {
  title: string;
  properties: Record<string, Schema>;
  required: string[];
}

export type Shape = { schema: Schema; label: string; nullable: boolean } & (
  | { kind: 'text' | 'number' | 'json' }
  | { kind: 'choice'; choices: unknown[] }
  | { kind: 'list'; items: Schema }
  | { kind: 'group'; variants: Variant[] }
);

/** A union with more alternatives is edited as JSON, because nested unions multiply the number of alternatives. */
const MAX_ALTERNATIVES = 100;

function merge(base: Schema, more: Schema): Schema {
  const properties = { ...base.properties };
  for (const [name, member] of Object.entries(more.properties ?? {}))
    properties[name] = { ...properties[name], ...member };
  return { ...base, ...more, properties, required: [base.required, more.required].filter(Array.isArray).flat() };
}

function lookUp(reference: string, root: Schema): Schema {
  const [origin, ...steps] = reference.split('/');
  let found: unknown = origin === '#' ? root : undefined;
  for (const step of steps) {
    const name = step.replaceAll('~1', '/').replaceAll('~0', '~');
    const members = Object.entries(found ?? {});
    found = members.find(([key]) => [key, encodeURI(key), encodeURIComponent(key)].includes(name))?.[1];
  }
  return isRecord(found) ? found : {};
}

/** Flattens a schema into its alternatives, with references resolved and `allOf` merged. */
function alternativesOf(schema: Schema, root: Schema, followed: Set<string>): Schema[] {
  const { $ref, allOf = [], anyOf, oneOf, ...own } = schema;
  const within = (part: Schema): Schema[] => alternativesOf(part, root, followed);
  const factors = [...allOf.map(within), ...[anyOf, oneOf].flatMap((union) => (union ? [union.flatMap(within)] : []))];
  if ($ref && !followed.has($ref)) {
    factors.push(alternativesOf(lookUp($ref, root), root, followed.add($ref)));
    followed.delete($ref);
  }
  let found: Schema[] = [merge({}, own)];
  for (const factor of factors) {
    if (found.length * factor.length > MAX_ALTERNATIVES) return [{}];
    found = found.flatMap((base) => factor.map((more) => merge(base, more)));
  }
  return found;
}

export function choicesOf(schema: Schema): unknown[] | undefined {
  if (schema.const !== undefined) return [schema.const];
  return schema.enum ?? ([schema.type].flat().filter(isNotNull).join() === 'boolean' ? [true, false] : undefined);
}

const isNotNull = (type: unknown): boolean => type !== 'null';
const typesOf = ({ type, properties = {} }: Schema): string[] =>
  [type ?? (Object.keys(properties).length > 0 ? 'object' : 'JSON')].flat();

function variantOf({ title, properties = {}, required = [] }: Schema, index: number): Variant {
  const tags = Object.values(properties).flatMap((member) => {
    const choices = choicesOf(member);
    return choices?.length === 1 ? choices.map(asText) : [];
  });
  const names = tags.length > 0 ? tags : required.length > 0 ? required : Object.keys(properties);
  return { title: `${index + 1}. ${title ?? names.join(', ')}`, properties, required };
}

export function shapeOf(given: Schema, root: Schema): Shape {
  const all = alternativesOf(given, root, new Set());
  const others = all.filter(({ type }) => type !== 'null');
  const allTypes = [...new Set(all.flatMap(typesOf))];
  const types = allTypes.filter(isNotNull);
  const nullable = allTypes.includes('null');
  const [only] = others.length === 1 ? others : [];
  const common = { schema: { ...only, ...given }, label: allTypes.join(' or '), nullable };

  if (others.length > 0 && others.every(choicesOf)) {
    const choices = new Set([...others.flatMap((other) => choicesOf(other) ?? []), ...(nullable ? [null] : [])]);
    return { ...common, kind: 'choice', choices: [...choices] };
  }
  if (types.includes('string')) return { ...common, kind: 'text' };
  if (types.length > 0 && types.every((type) => type === 'number' || type === 'integer'))
    return { ...common, kind: 'number' };
  if (types.join() === 'array' && isRecord(only?.items) && !only.prefixItems)
    return { ...common, kind: 'list', items: only.items };
  const hasMembers = others.some(({ properties = {} }) => Object.keys(properties).length > 0);
  if (given === root || (types.join() === 'object' && hasMembers))
    return { ...common, kind: 'group', variants: others.map(variantOf) };
  return { ...common, kind: 'json' };
}
