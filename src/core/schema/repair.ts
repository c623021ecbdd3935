// Models send "1" for an integer, JSON text for an object, and null for what they mean to leave out.
// A value is changed only where no part of the schema takes its type, so nothing that is valid ever changes.

import { checkStructure, isObject, type JsonObject, MAX_NESTING, parseJson } from '../json.js';
import { jsonTypeOf } from '../json-text.js';
import type { JsonSchema } from './json-schema.js';
import { referredBy } from './json-schema-tree.js';
import { linearPattern } from './patterns.js';

/** The schemas that may describe a value. It has to match at least one. */
type Candidates = readonly unknown[];
type Container = JsonObject | unknown[];

/** A number holds up to 15 digits exactly. */
const SHORT_DECIMAL = /^-?(\d\.?){1,15}$/;

/** Repairs input against one schema, which must have been through `mendSchema`. */
export class Repairer {
  readonly #types = new WeakMap<JsonSchema, unknown[] | undefined>();
  readonly #targets = new WeakMap<JsonSchema, unknown>();

  constructor(private readonly root: JsonSchema) {}

  /** `input` with its repairs, in a copy; or `input` itself, if there is none. */
  repair(input: unknown): unknown {
    const repaired = this.#repair(input, [this.root], 0);
    // Values that were parsed from JSON strings have not been checked against the limits yet.
    if (repaired !== input) checkStructure(repaired);
    return repaired;
  }

  #repair(given: unknown, candidates: Candidates, depth: number): unknown {
    const value = this.#takes(candidates, given) ? given : this.#reread(given, candidates);
    if (typeof value !== 'object' || value === null || depth > MAX_NESTING) return value;
    const schema = candidates.length === 1 ? candidates[0] : { anyOf: candidates };
    return this.#repairMembers(value as Container, schema, depth);
  }

  #reread(given: unknown, candidates: Candidates): unknown {
    // A boolean in a free-text argument is probably a mistake, so it is converted only if an enum lists the word.
    if (typeof given === 'boolean') {
      return this.#gather({ anyOf: candidates }, listedValues)?.includes(String(given)) ? String(given) : given;
    }
    const reading = otherReading(given);
    return reading !== undefined && this.#takes(candidates, reading) ? reading : given;
  }

  #repairMembers(container: Container, schema: unknown, depth: number): Container {
    let fitting: Map<unknown, boolean> | undefined;
    const fits = (branch: unknown): boolean => {
      fitting ??= new Map();
      if (!fitting.has(branch)) fitting.set(branch, this.#mayDescribe(branch, container));
      return fitting.get(branch) === true;
    };
    const gather = (read: (node: JsonSchema) => unknown[] | undefined) => this.#gather(schema, read, fits);
    const isOptional = (key: string): boolean =>
      gather(({ properties }) => (isObject(properties) && Object.hasOwn(properties, key) ? [key] : undefined)) !==
        undefined && !gather((node) => (requiredBy(node).includes(key) ? [key] : undefined));

    let copy: Container | undefined;
    for (const [key, member] of Object.entries(container)) {
      const candidates = gather((node) => (Array.isArray(container) ? itemOf(node, +key) : propertyOf(node, key)));
      if (!candidates) continue;
      const isLeftOut = member === null && isObject(container) && !this.#takes(candidates, null) && isOptional(key);
      const repaired = isLeftOut ? undefined : this.#repair(member, candidates, depth + 1);
      if (Object.is(repaired, member)) continue;
      copy ??= Array.isArray(container) ? [...container] : { ...container };
      if (isLeftOut) delete (copy as JsonObject)[key];
      else (copy as JsonObject)[key] = repaired;
    }
    return copy ?? container;
  }

  /** False if a union's branch clearly doesn't match, by its type, its discriminator or its required fields. */
  #mayDescribe(branch: unknown, container: Container): boolean {
    if (!this.#takes([branch], container)) return false;
    if (Array.isArray(container)) return true;
    const contradicts = (node: JsonSchema): boolean =>
      requiredBy(node).some((name) => !Object.hasOwn(container, name)) ||
      Object.entries(node.properties ?? {}).some(([name, property]) => {
        const tag = container[name];
        const tags = typeof tag === 'string' ? this.#gather(property, listedValues) : undefined;
        return tags?.every((listed) => String(listed) !== tag);
      });
    return !this.#gather(branch, (node) => (contradicts(node) ? [node] : undefined));
  }

  #takes(candidates: Candidates, value: unknown): boolean {
    const type = typeOf(value);
    return candidates.some((schema) => {
      if (!isObject(schema)) return schema !== false;
      if (!this.#types.has(schema)) this.#types.set(schema, this.#gather(schema, typesOf));
      const types = this.#types.get(schema);
      return !types || types.includes(type) || (type === 'integer' && types.includes('number'));
    });
  }

  /**
   * Collects what `read` returns for `schema` and the schemas that it combines, or `undefined` if they set no constraint.
   * A union constrains only if every branch does. Only the branches that `fit` count, or all of them if none fits.
   */
  #gather(
    schema: unknown,
    read: (node: JsonSchema) => unknown[] | undefined,
    fit: (branch: unknown) => boolean = () => true,
    known?: Map<unknown, unknown[] | undefined>,
  ): unknown[] | undefined {
    if (!isObject(schema)) return schema === false ? [] : undefined;
    if (!schema.$ref && !schema.allOf && !schema.anyOf && !schema.oneOf) return read(schema);
    known ??= new Map();
    if (known.has(schema)) return known.get(schema);
    known.set(schema, undefined);
    if (!this.#targets.has(schema)) this.#targets.set(schema, referredBy(schema, this.root));
    const within = (part: unknown): unknown[] | undefined => this.#gather(part, read, fit, known);
    const findings = [read(schema), within(this.#targets.get(schema))];
    for (const part of (schema.allOf ?? []) as unknown[]) findings.push(within(part));
    for (const branches of [schema.anyOf, schema.oneOf]) {
      if (!Array.isArray(branches)) continue;
      const fitting = branches.length > 1 ? branches.filter(fit) : branches;
      const found = (fitting.length > 0 ? fitting : branches).map(within);
      if (!found.includes(undefined)) findings.push(union(found as unknown[][]));
    }
    const settled = findings.filter((found) => found !== undefined);
    known.set(schema, settled.length > 1 ? union(settled) : settled[0]);
    return known.get(schema);
  }
}

/**
 * Parses a string as JSON, or turns an integer into a string. A fraction is not converted, because 3.10 arrives as 3.1.
 */
function otherReading(value: unknown): unknown {
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return String(value);
  if (typeof value !== 'string') return undefined;
  const text = value.trim();
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  try {
    const parsed = parseJson(text);
    const isRounded = /^[-\d]/.test(text) && !SHORT_DECIMAL.test(text) && String(parsed) !== text;
    return isRounded ? undefined : parsed;
  } catch {
    return undefined;
  }
}

function union(lists: readonly unknown[][]): unknown[] {
  const all = new Set();
  for (const list of lists) for (const item of list) all.add(item);
  return [...all];
}

function typeOf(value: unknown): string {
  return typeof value === 'bigint' || Number.isInteger(value) ? 'integer' : jsonTypeOf(value);
}

function typesOf(node: JsonSchema): unknown[] | undefined {
  // Zod 3 writes the `undefined` of an optional value as a branch that nothing matches.
  if (isObject(node.not) && Object.keys(node.not).length === 0) return [];
  return node.type ? [node.type].flat() : listedValues(node)?.map(typeOf);
}

function listedValues(node: JsonSchema): unknown[] | undefined {
  return 'const' in node ? [node.const] : (node.enum as unknown[] | undefined);
}

function requiredBy(node: JsonSchema): string[] {
  return (node.required ?? []) as string[];
}

function itemOf({ prefixItems, items }: JsonSchema, index: number): unknown[] | undefined {
  const item = (prefixItems as unknown[] | undefined)?.[index] ?? items;
  return item === undefined ? undefined : [item];
}

function propertyOf(node: JsonSchema, name: string): unknown[] | undefined {
  const { properties, patternProperties, additionalProperties } = node;
  if (isObject(properties) && Object.hasOwn(properties, name)) return [properties[name]];
  const patterns = Object.entries(patternProperties ?? {});
  // A pattern that is left to the service may or may not be about this name.
  if (patterns.some(([pattern]) => !linearPattern(pattern))) return undefined;
  const patterned = patterns.filter(([pattern]) => linearPattern(pattern)?.test(name));
  if (patterned.length > 0) return patterned.map(([, schema]) => schema);
  if (additionalProperties === undefined) return undefined;
  return additionalProperties === false ? [] : [additionalProperties];
}
