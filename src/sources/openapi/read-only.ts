// Removes read-only fields across `allOf` and unions, where one branch may require a field that another marks
// read-only.
import { isObject, type JsonObject } from '../../core/json.js';
import { branchesOf, mapSubschemas } from '../../core/schema/json-schema-tree.js';
import { formsOf, listOf, objectOf } from './values.js';

export const isReadOnly = (schema: unknown): boolean => objectOf(schema).readOnly === true;

/**
 * Stops a bundled schema from requiring or listing read-only fields. An object that restricts additional properties
 * still lists them, or it would reject them.
 */
export function withoutReadOnly(root: JsonObject): JsonObject {
  if (!JSON.stringify(root).includes('"readOnly":true')) return root;
  const waived = findWaived(root);
  const rewrite = (node: JsonObject): JsonObject => {
    const copy = mapSubschemas(node, (child) => (typeof child === 'boolean' ? child : rewrite(child)));
    const names = waived.get(node);
    if (!names) return copy;
    if (copy.required) copy.required = listOf(copy.required).filter((name) => !names.has(name));
    if (isObject(copy.properties) && !('additionalProperties' in copy && copy.additionalProperties !== true)) {
      copy.properties = Object.fromEntries(Object.entries(copy.properties).filter(([, field]) => !isReadOnly(field)));
    }
    return copy;
  };
  return rewrite(root);
}

/** For each node, the fields that are read-only in any schema that describes the same value. */
function findWaived(root: JsonObject): Map<JsonObject, Set<unknown>> {
  const waived = new Map<JsonObject, Set<unknown>>();
  const visited = new Set<unknown>();
  const visit = (schemas: readonly unknown[]): void => {
    const fresh = schemas.filter((schema) => isObject(schema) && !visited.has(schema));
    if (fresh.length === 0) return;
    for (const schema of fresh) visited.add(schema);
    const parts = branchesOf({ allOf: schemas }, root).slice(1);
    for (const name of new Set(parts.flatMap((part) => Object.keys(objectOf(part.properties))))) {
      const forms = formsOf(parts, name);
      if (!forms.some(isReadOnly)) visit(forms);
      else for (const part of parts) waived.set(part, (waived.get(part) ?? new Set()).add(name));
    }
    visit(parts.map((part) => part.items));
    visit(parts.map((part) => part.additionalProperties));
    for (const part of parts) {
      for (const child of [...listOf(part.prefixItems), ...Object.values(objectOf(part.patternProperties))])
        visit([child]);
    }
  };
  visit([root]);
  return waived;
}
