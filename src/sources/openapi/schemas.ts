// Converts a document's schemas to compact JSON Schema for requests. The result may be looser than the original, but
// never stricter, because the service does the final validation.
import type { JsonObject } from '../../core/json.js';
import { mapSubschemas, normalizeNode } from '../../core/schema/json-schema-tree.js';
import type { ApiDocument } from './document.js';
import { keptKeywords } from './keywords.js';
import { listOf, objectOf } from './values.js';

/** The character budget for one tool's referenced schemas. Those that don't fit keep only their type. */
export const MAX_REFERENCED_LENGTH = 24_000;
const MAX_REFERENCE_DEPTH = 8;
const MAX_SCHEMA_NESTING = 64;
/** A schema this short is inlined at each use, since a reference would save little. */
const SHORT_LENGTH = 120;

interface Target {
  readonly schema: JsonObject;
  readonly references: readonly string[];
  readonly length: number;
}

export class Schemas {
  readonly #targets = new Map<string, Target>();

  constructor(private readonly document: ApiDocument) {}

  /** Drops unsupported keywords, and reduces read-only fields to a marker. `bundle` resolves the references later. */
  clean(written: unknown, depth = 0): JsonObject {
    if (depth > MAX_SCHEMA_NESTING) throw new Error(`A schema nests deeper than ${MAX_SCHEMA_NESTING} levels.`);
    const kept = keptKeywords(objectOf(written));
    return normalizeNode(
      mapSubschemas(kept, (child, keyword) => {
        if (typeof child === 'boolean') return child;
        return keyword === 'properties' && this.#isReadOnly(child) ? { readOnly: true } : this.clean(child, depth + 1);
      }),
    );
  }

  /** Whether this is a base type with a discriminator, so that a value may have the extra fields of a subtype. */
  isBaseType(written: unknown): boolean {
    const schema = this.document.dereference(written);
    const parts = [schema, ...listOf(schema.allOf).map(objectOf)];
    return parts.some((part) => part.discriminator && !part.oneOf && !part.anyOf);
  }

  /** The cleaned schema that a reference points at. */
  target(reference: string): JsonObject {
    return this.#target(reference).schema;
  }

  /** Makes `root` self-contained. Schemas used once are inlined, and shared or recursive schemas go in `$defs`. */
  bundle(root: JsonObject): JsonObject {
    const uses = this.#countUses(root);
    if (uses.size === 0) return root;
    const names = new Map<string, string>();
    const $defs: JsonObject = {};

    const expand = (node: JsonObject): JsonObject => {
      const { $ref, ...own } = mapSubschemas(node, (child) => (typeof child === 'boolean' ? child : expand(child)));
      if (typeof $ref !== 'string') return own;
      const { schema, references, length } = this.#target($ref);
      const count = uses.get($ref);
      if (!count) return { ...(schema.type !== undefined && { type: schema.type }), ...own };
      if (count === 1 || (references.length === 0 && length <= SHORT_LENGTH)) return combine(expand(schema), own);
      if (!names.has($ref)) {
        const stem = $ref
          .slice($ref.lastIndexOf('/') + 1)
          .replace(/\.(json|ya?ml)$/i, '')
          .replace(/[^\w.-]/g, '_');
        let name = stem;
        for (let number = 2; name in $defs; number++) name = `${stem}_${number}`;
        names.set($ref, name);
        $defs[name] = {};
        $defs[name] = expand(schema);
      }
      return { $ref: `#/$defs/${names.get($ref)}`, ...own };
    };
    const bundled = expand(root);
    return names.size > 0 ? { ...bundled, $defs } : bundled;
  }

  /** Counts breadth first, so that the shallowest schemas get the budget. A reference that doesn't fit counts as 0. */
  #countUses(root: JsonObject): Map<string, number> {
    const uses = new Map<string, number>();
    let budget = MAX_REFERENCED_LENGTH;
    let level: readonly string[] = referencesIn(root);
    for (let depth = 0; level.length > 0; depth++) {
      level = level.flatMap((reference) => {
        const count = uses.get(reference);
        if (count !== undefined) {
          uses.set(reference, count && count + 1);
          return [];
        }
        const { references, length } = this.#target(reference);
        const fits = depth < MAX_REFERENCE_DEPTH && length <= budget;
        uses.set(reference, fits ? 1 : 0);
        if (fits) budget -= length;
        return fits ? references : [];
      });
    }
    return uses;
  }

  #target(reference: string): Target {
    let target = this.#targets.get(reference);
    if (!target) {
      const schema = this.clean(this.document.lookUp(reference));
      target = { schema, references: referencesIn(schema), length: JSON.stringify(schema).length };
      this.#targets.set(reference, target);
    }
    return target;
  }

  #isReadOnly(written: unknown, seen = new Set<unknown>()): boolean {
    if (seen.has(written)) return false;
    seen.add(written);
    const schema = this.document.dereference(written);
    if (typeof schema.readOnly === 'boolean') return schema.readOnly;
    const isReadOnly = (part: unknown): boolean => this.#isReadOnly(part, seen);
    const choices = listOf(schema.anyOf ?? schema.oneOf).filter((choice) => objectOf(choice).type !== 'null');
    return listOf(schema.allOf).some(isReadOnly) || (choices.length > 0 && choices.every(isReadOnly));
  }
}

/** Merges a referenced schema with the sibling keywords of its `$ref`. */
function combine(target: JsonObject, own: JsonObject): JsonObject {
  const clashes = Object.keys(own).some(
    (keyword) => keyword in target && !/^(description|default|type)$/.test(keyword),
  );
  return clashes ? { ...own, allOf: [target, ...listOf(own.allOf)] } : { ...target, ...own };
}

function referencesIn(schema: JsonObject, found: string[] = []): string[] {
  if (typeof schema.$ref === 'string') found.push(schema.$ref);
  mapSubschemas(schema, (child) => typeof child === 'boolean' || referencesIn(child, found));
  return found;
}
