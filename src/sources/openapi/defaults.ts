// A service may insist on a required value even though its document gives a default, so that default is sent.
import { isObject, type JsonObject } from '../../core/json.js';
import { branchesOf, resolveReference } from '../../core/schema/json-schema-tree.js';
import { formsOf, listOf, objectOf } from './values.js';

/** `args` with the default of each required value that is missing, at any depth. `args` is not changed. */
export function withDefaults(args: JsonObject, root: JsonObject, alsoRequired: readonly string[] = []): JsonObject {
  /** The schemas that definitely apply to a value, most specific first. */
  const partsOf = (schemas: readonly unknown[], value: unknown, found = new Set<JsonObject>()): JsonObject[] => {
    for (const schema of schemas) {
      if (!isObject(schema) || found.has(schema)) continue;
      found.add(schema);
      const target = typeof schema.$ref === 'string' ? resolveReference(root, schema.$ref) : undefined;
      partsOf([...listOf(schema.allOf).toReversed(), target, chosen(listOf(schema.anyOf), value)], value, found);
    }
    return [...found];
  };

  /** The union branch that a value matches, or undefined if that is ambiguous. */
  const chosen = (choices: readonly unknown[], value: unknown): unknown => {
    let fitting = choices.filter((choice) => objectOf(choice).type !== 'null');
    const narrow = (test: (parts: JsonObject[]) => boolean): void => {
      if (fitting.length > 1) fitting = fitting.filter((choice) => test(branchesOf(choice, root)));
    };
    if (value !== undefined) narrow((parts) => parts.some((part) => (isObject(value) ? part.properties : part.items)));
    for (const [name, given] of Object.entries(objectOf(value))) {
      narrow((parts) => formsOf(parts, name).some((form) => mayBe(objectOf(form), given)));
    }
    return fitting.length === 1 ? fitting[0] : undefined;
  };

  const fill = (value: unknown, schemas: readonly unknown[], needed: readonly unknown[] = []): unknown => {
    if (typeof value !== 'object' || value === null || !schemas.some(isObject)) return value;
    const parts = partsOf(schemas, value);
    if (Array.isArray(value)) {
      const items = parts.map((part) => part.items);
      return value.map((item) => fill(item, items));
    }
    if (Object.getPrototypeOf(value) !== Object.prototype && Object.getPrototypeOf(value) !== null) return value;
    const others = parts.map((part) => part.additionalProperties);
    const filled = new Map<string, unknown>();
    for (const [name, given] of Object.entries(value)) {
      const forms = formsOf(parts, name);
      filled.set(name, fill(given, forms.length > 0 ? forms : others));
    }
    for (const name of [...needed, ...parts.flatMap((part) => listOf(part.required))].map(String)) {
      if (filled.get(name) !== undefined) continue;
      const holder = partsOf(formsOf(parts, name), undefined).find((part) => 'default' in part);
      if (holder) filled.set(name, holder.default);
    }
    return Object.fromEntries(filled);
  };
  return fill(args, [root], alsoRequired) as JsonObject;
}

/** Whether the schema's `const` or `enum` permits the value. This is how a discriminator rules out a branch. */
function mayBe(schema: JsonObject, value: unknown): boolean {
  const allowed = 'const' in schema ? [schema.const] : schema.enum;
  return !Array.isArray(allowed) || typeof value === 'object' || allowed.includes(value);
}
