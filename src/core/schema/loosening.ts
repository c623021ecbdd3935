// Takes constraints out of a schema, so that it still accepts all that it did.
import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../json.js';
import { editSchema, resolveReference } from './json-schema-tree.js';
import { mendNode } from './mending.js';

/**
 * Under these keywords, a looser subschema can make the whole schema stricter. The same is true of `oneOf`, which
 * becomes `anyOf`.
 */
const REVERSING = ['not', 'if', 'then', 'else', 'maxContains', 'unevaluatedProperties', 'unevaluatedItems'];

/** Mends what is not valid, and leaves out the `unwanted` keywords and what a client could not use. */
export function loosen(root: JsonObject, unwanted: readonly string[] = []): JsonObject {
  const lighter = editSchema(root, (node) => mendNode(without(node, [...unwanted, ...unusableKeywords(node, root)])));
  if (isDeepStrictEqual(lighter, root)) return root;
  const loose = editSchema(lighter, withoutReversals);
  // A reference may have pointed into what is now gone.
  return editSchema(loose, (node) => without(node, unusableKeywords(node, loose)));
}

/** `node`, which must now also match one of `choices`. */
export function withChoices(node: JsonObject, choices: unknown): JsonObject {
  if (!node.anyOf) return { ...node, anyOf: choices };
  return { ...node, allOf: [...(Array.isArray(node.allOf) ? node.allOf : []), { anyOf: choices }] };
}

/** Returns `node` itself if it has none of the keywords. */
export function without(node: JsonObject, keywords: readonly string[]): JsonObject {
  if (!keywords.some((keyword) => keyword in node)) return node;
  return Object.fromEntries(Object.entries(node).filter(([keyword]) => !keywords.includes(keyword)));
}

function withoutReversals({ oneOf, ...node }: JsonObject): JsonObject {
  const kept = without(node, REVERSING);
  return oneOf ? withChoices(kept, oneOf) : kept;
}

function unusableKeywords({ $ref, pattern, patternProperties }: JsonObject, root: JsonObject): string[] {
  const keywords = [];
  if (typeof $ref === 'string' && resolveReference(root, $ref) === undefined) keywords.push('$ref');
  if (typeof pattern === 'string' && !isUnicodePattern(pattern)) keywords.push('pattern');
  if (isObject(patternProperties) && !Object.keys(patternProperties).every(isUnicodePattern)) {
    keywords.push('patternProperties', 'additionalProperties');
  }
  return keywords;
}

function isUnicodePattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}
