// Finds what a guard's key, such as `filter.owner`, stands for in a tool's schema.
import { isObject } from '../json.js';
import type { JsonSchema } from '../schema/json-schema.js';
import { branchesOf, DEPENDENT } from '../schema/json-schema-tree.js';

/** How deep the names in a suggestion go. */
const SUGGESTED_DEPTH = 3;

/** The arguments of a tool, or the fields of one argument. For an array, they are the fields of its items. */
export class Members {
  readonly declared = new Map<string, unknown[]>();
  /** A schema that declares no field accepts any field, unless `isComplete` is set. */
  readonly takesAny: boolean;
  readonly isList: boolean;

  constructor(
    private readonly root: JsonSchema,
    isComplete: boolean,
    schemas: readonly unknown[] = [root],
  ) {
    const branches = new Set(schemas.flatMap((schema) => branchesOf(schema, root, DEPENDENT)));
    this.isList = [...branches].some(isListSchema);
    for (const { items, prefixItems, properties } of branches) {
      for (const item of [items, prefixItems].flat())
        for (const it of branchesOf(item, root, DEPENDENT)) branches.add(it);
      for (const [name, schema] of Object.entries(properties ?? {})) {
        this.declared.set(name, [...(this.declared.get(name) ?? []), schema]);
      }
    }
    const types = [...branches].flatMap(({ type }) => type ?? []).filter((type) => type !== 'array');
    this.takesAny =
      this.declared.size === 0 &&
      (types.length === 0 || types.includes('object')) &&
      (!isComplete || [...branches].some((branch) => branch.additionalProperties));
  }

  of(name: string): Members {
    return new Members(this.root, false, this.declared.get(name) ?? []);
  }

  /**
   * The path to the field that `key` names, if the schema has it. A name that contains a dot wins over a nested path.
   */
  find(key: string): string[] | undefined {
    if (this.declared.has(key)) return [key];
    for (const name of this.declared.keys()) {
      if (!key.startsWith(`${name}.`)) continue;
      const [inner, rest] = [this.of(name), key.slice(name.length + 1)];
      const steps = inner.takesAny ? rest.split('.') : inner.find(rest);
      if (steps && !steps.includes('')) return [name, ...steps];
    }
    return undefined;
  }

  /** Candidate keys to suggest for a key that isn't found: the names at each level of its path. */
  keysNear(key: string, depth = SUGGESTED_DEPTH): string[] {
    const rest = key.includes('.') && depth > 1 ? key.slice(key.indexOf('.') + 1) : undefined;
    const names = [...this.declared.keys()];
    if (rest === undefined) return names;
    const inner = (name: string): string[] => this.of(name).keysNear(rest, depth - 1);
    return [...names, ...names.flatMap((name) => inner(name).map((member) => `${name}.${member}`))];
  }
}

export function isListSchema(schema: unknown): boolean {
  return isObject(schema) && [schema.type].flat().includes('array');
}
