import { isObject, type JsonObject } from '../json.js';
import type { JsonSchema } from './json-schema.js';
import { branchesOf, CONJOINED, DEPENDENT, mapSubschemas } from './json-schema-tree.js';

/** Under these keywords, `required` is a condition rather than a requirement. */
const CONDITIONS = ['if', 'not'];

/** Takes each property that has a default out of `required`, in place. `root` must be mended. */
export function makeDefaultsOptional(root: JsonObject): JsonObject {
  const loosened = new Set<JsonSchema>();
  const choices: JsonObject[] = [];
  const visit = (node: JsonObject): void => {
    const defaulted = defaultedIn(node, root);
    for (const branch of defaulted.size > 0 ? (branchesOf(node, root, DEPENDENT) as JsonObject[]) : []) {
      const required = (branch.required ?? []) as string[];
      if (!required.some((name) => defaulted.has(name))) continue;
      branch.required = required.filter((name) => !defaulted.has(name));
      loosened.add(branch);
    }
    if (node.oneOf && !node.anyOf) choices.push(node);
    mapSubschemas(node, (child, keyword) => isObject(child) && !CONDITIONS.includes(keyword) && visit(child));
  };
  visit(root);

  // A value may now match several branches that the property once told apart.
  for (const node of loosened.size > 0 ? choices : []) {
    if (!branchesOf({ oneOf: node.oneOf }, root).some((branch) => loosened.has(branch))) continue;
    node.anyOf = node.oneOf;
    delete node.oneOf;
  }
  return root;
}

function defaultedIn(node: JsonSchema, root: JsonSchema): Set<string> {
  const properties = branchesOf(node, root, CONJOINED).flatMap((part) => Object.entries(part.properties ?? {}));
  const hasDefault = (property: unknown): boolean => branchesOf(property, root).some((branch) => 'default' in branch);
  return new Set(properties.filter(([, property]) => hasDefault(property)).map(([name]) => name));
}
