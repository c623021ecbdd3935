// Real documents often violate the specification, so these helpers treat a value of the wrong type as missing.
import { isObject, type JsonObject } from '../../core/json.js';

export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string | undefined =>
  (typeof value === 'string' && value.trim()) || (typeof value === 'number' ? String(value) : undefined);

/** `String` throws for an object that has a key named `toString`. */
export const stringOf = (value: unknown): string => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** A schema with the description of the parameter or body that holds it. */
export function described(schema: unknown, { description }: JsonObject): JsonObject {
  return description ? { ...objectOf(schema), description } : objectOf(schema);
}

/** Collects the schemas that `parts` give for one property. */
export function formsOf(parts: readonly JsonObject[], name: string): unknown[] {
  return parts.flatMap(({ properties }) =>
    isObject(properties) && Object.hasOwn(properties, name) ? [properties[name]] : [],
  );
}
