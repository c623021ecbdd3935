import type { JsonObject } from '../../core/json.js';
import type { JsonSchema } from '../../core/schema/json-schema.js';
import { editSchema, normalizeNode } from '../../core/schema/json-schema-tree.js';

/**
 * Rewrites `schema` for embedding at `address` in a larger document. Its references are relative to its own root, and
 * its ids and anchors could clash with another tool's, so each reference becomes a pointer from the document's root.
 */
export function relocate(schema: JsonSchema, address: string): JsonObject {
  const pointers = new Map([['', address]]);
  collectPointers(schema, address, pointers);
  const resolve = (reference: string): string => {
    const [, id = '', fragment = ''] = /^([^#]*)#?(.*)$/s.exec(reference) ?? [];
    const base = pointers.get(id);
    if (base === undefined) return reference;
    return /^(\/|$)/.test(fragment) ? base + fragment : (pointers.get(`#${fragment}`) ?? reference);
  };
  return editSchema(schema, ({ $id: _id, $anchor: _anchor, ...node }) =>
    normalizeNode(typeof node.$ref === 'string' ? { ...node, $ref: resolve(node.$ref) } : node),
  );
}

function collectPointers(node: unknown, pointer: string, pointers: Map<string, string>): void {
  if (typeof node !== 'object' || node === null) return;
  const { $id, $anchor } = node as JsonObject;
  if (typeof $id === 'string') pointers.set($id.replace(/#$/, ''), pointer);
  if (typeof $anchor === 'string') pointers.set(`#${$anchor}`, pointer);
  for (const [key, child] of Object.entries(node)) {
    // A key may hold half a surrogate pair, which no URI can.
    const step = Buffer.from(key).toString().replaceAll('~', '~0').replaceAll('/', '~1');
    collectPointers(child, `${pointer}/${encodeURI(step)}`, pointers);
  }
}
