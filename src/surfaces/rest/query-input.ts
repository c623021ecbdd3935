import { isObject, type JsonObject, parseJson } from '../../core/json.js';
import { jsonTypeOf } from '../../core/json-text.js';
import type { JsonSchema } from '../../core/schema/json-schema.js';
import { branchesOf, normalizeNode } from '../../core/schema/json-schema-tree.js';

/**
 * Builds a tool's input from a query string or path parameters. Each value is converted to its type in the schema.
 * A value that can't be converted stays a string, so that validation reports it.
 */
export function inputFromText(pairs: URLSearchParams, root: JsonSchema): JsonObject {
  const textsByKey = new Map<string, string[]>();
  for (const [written, text] of pairs) {
    const key = written.replace(/\[\]$/, '');
    const texts = textsByKey.get(key) ?? [];
    texts.push(text);
    textsByKey.set(key, texts);
  }
  const entries = [...textsByKey].map(([key, texts]) => {
    const schemas = branchesOf(root, root).flatMap(({ properties, additionalProperties }) =>
      branchesOf(isObject(properties) && Object.hasOwn(properties, key) ? properties[key] : additionalProperties, root),
    );
    const list = schemas.find(({ type }) => [type].flat().includes('array'));
    const [first = ''] = texts;
    if (!list) return [key, texts.length > 1 ? texts : convert(first, schemas)];

    const whole = texts.length === 1 ? readJson(first) : undefined;
    if (Array.isArray(whole)) return [key, whole];
    const { prefixItems, items } = normalizeNode({ ...list });
    const itemSchema = (index: number): unknown => (Array.isArray(prefixItems) && prefixItems[index]) || items;
    return [key, texts.map((text, index) => convert(text, branchesOf(itemSchema(index), root)))];
  });
  return Object.fromEntries(entries);
}

function convert(text: string, schemas: readonly JsonSchema[]): unknown {
  const types = schemas.flatMap((schema) => [schema.type ?? [schema.const, schema.enum].flat().map(jsonTypeOf)].flat());
  if (types.includes('string')) return text;
  const value = readJson(text);
  const type = jsonTypeOf(value);
  return value !== undefined && (types.includes(type) || (type === 'number' && types.includes('integer')))
    ? value
    : text;
}

function readJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
