import { isObject, type JsonObject } from '../json.js';
import type { JsonSchema } from '../schema/json-schema.js';
import { DEPENDENT, mapSubschemas, referredBy } from '../schema/json-schema-tree.js';
import { isListSchema, Members } from './argument-paths.js';
import { type ArgumentRule, isAmong, type PlacedRule } from './argument-rules.js';

/** The keywords whose schemas describe the same value, or its items. */
const PASSED_THROUGH = [...DEPENDENT, 'items', 'prefixItems'];

/** The schema as callers see it. A limited argument is required, since its default might be outside the list. */
export function schemaUnder(rules: readonly PlacedRule[], exact: JsonSchema): JsonSchema {
  const shown = rules.filter(({ steps }) => steps.every(({ isOptional }) => !isOptional));
  // Fixed arguments are removed last, so that a `oneOf` rule can't add them back.
  return shown
    .toSorted((a, b) => Number('value' in a.rule) - Number('value' in b.rule))
    .reduce((schema, placed) => narrow(schema, placed, exact, false) as JsonSchema, exact);
}

/** Copies what it changes, since other arguments may refer to the same definition. */
function narrow(schema: unknown, { steps, rule }: PlacedRule, root: JsonSchema, isNested: boolean): unknown {
  const [step, ...rest] = steps;
  if (!step) return 'oneOf' in rule ? limited(schema, rule.oneOf) : undefined;
  const { name, among } = step;
  const isRequired = !('value' in rule) || steps.slice(0, -1).some(({ isList }) => isList);
  const done = new Map<unknown, unknown>();

  const visit = (node: unknown): unknown => {
    if (!isObject(node)) return node;
    if (done.has(node)) return done.get(node);
    done.set(node, node);
    let copy = mapSubschemas(node, (child, keyword) => (PASSED_THROUGH.includes(keyword) ? visit(child) : child));
    const own = isObject(copy.properties) ? copy.properties : {};
    const isOpen = isNested && among.takesAny && copy.type === 'object';
    if (Object.hasOwn(own, name) || isOpen) {
      const member = narrow(
        own[name] ?? { ...(rest.length > 0 && { type: 'object' }) },
        { steps: rest, rule },
        root,
        true,
      );
      const required = Array.isArray(copy.required) ? copy.required : [];
      const others = required.filter((other) => other !== name);
      const properties = { ...own, [name]: member };
      if (member === undefined) delete properties[name];
      copy.properties = properties;
      copy.required = isRequired ? [...others, name] : member === undefined ? others : required;
    }
    if (isListSchema(copy)) copy.minItems ||= 1;
    const target = referredBy(node, root);
    if (isObject(target) && (among.takesAny || new Members(root, false, [target]).declared.has(name))) {
      const { $ref: _, ...beside } = copy;
      const { $id: _id, $anchor: _anchor, ...inlined } = visit(target) as JsonObject;
      const overlaps = Object.keys(beside).some((keyword) => keyword !== 'description' && keyword in inlined);
      copy = overlaps ? { ...beside, allOf: [inlined, beside.allOf ?? []].flat() } : { ...inlined, ...beside };
    }
    done.set(node, copy);
    return copy;
  };
  return visit(schema);
}

function limited(property: unknown, values: readonly unknown[]): JsonObject {
  const { default: _, ...rest } = isObject(property) ? property : ({} as JsonObject);
  if (rest.type === 'array' && !values.every(Array.isArray)) {
    return { ...rest, minItems: 1, items: limited(rest.items, values) };
  }
  const { enum: earlier } = rest;
  const both = Array.isArray(earlier) ? values.filter((value) => isAmong(value, earlier)) : [];
  return { ...rest, enum: both.length > 0 ? both : values };
}

/** The narrowest rules that let through all that any of the `choices` does. */
export function widest(choices: readonly Readonly<Record<string, ArgumentRule>>[]): Record<string, ArgumentRule> {
  const shared = Object.entries(choices[0] ?? {}).filter(([key]) => choices.every((it) => Object.hasOwn(it, key)));
  return Object.fromEntries(
    shared.map(([key, first]) => {
      const values = choices.flatMap(({ [key]: rule }) => (rule && 'oneOf' in rule ? rule.oneOf : []));
      const oneOf = values.filter((value, index) => !isAmong(value, values.slice(0, index)));
      return [key, oneOf.length > 0 ? { oneOf } : first];
    }),
  );
}
