import type { StandardSchemaV1 } from '@standard-schema/spec';
import { didYouMean } from '../names.js';
import type { JsonSchema } from './json-schema.js';
import { branchesOf, DEPENDENT } from './json-schema-tree.js';
import { linearPattern } from './patterns.js';

/** Looking for the nearest name costs time, and one mistake is usually all that there is. */
const MAX_SUGGESTIONS = 5;

/** Returns a function that finds undeclared arguments, or `undefined` if the schema explicitly allows them. */
export function unknownArgumentFinder(root: JsonSchema): ((input: object) => StandardSchemaV1.Issue[]) | undefined {
  const branches = branchesOf(root, root, DEPENDENT);
  if (branches.some((branch) => branch.additionalProperties || branch.unevaluatedProperties)) return undefined;
  const known = new Set(
    branches.flatMap(({ properties, required }) => [...Object.keys(properties ?? {}), ...((required ?? []) as [])]),
  );
  const patterns = branches.flatMap(({ patternProperties }) => Object.keys(patternProperties ?? {}));
  return (input) =>
    Object.entries(input)
      .filter(([name, value]) => value !== undefined && !known.has(name))
      .filter(([name]) => !patterns.some((pattern) => linearPattern(pattern)?.test(name) ?? true))
      .map(([name], index) => {
        const hint = index < MAX_SUGGESTIONS ? didYouMean(name, known) : undefined;
        return { path: [name], message: hint ? `is unknown. ${hint}` : 'is unknown' };
      });
}
