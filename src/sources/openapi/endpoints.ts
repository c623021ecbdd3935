// Finds a document's operations, names them, and picks those that the settings ask for.
import { messageOf } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { wildcardMatcher } from '../../core/names.js';
import type { ApiDocument } from './document.js';
import { listOf, stringOf, textOf } from './values.js';

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace', 'query']);

export interface Endpoint {
  /** Distinct within the document. */
  name: string;
  /** In upper case. */
  readonly method: string;
  readonly path: string;
  readonly tags: string[];
  readonly operation: JsonObject;
  readonly pathItem: JsonObject;
}

type Skip = (what: string, reason: string) => void;

export function findEndpoints(document: ApiDocument, skip: Skip): Endpoint[] {
  const follow = (what: string, written: unknown): JsonObject | undefined => {
    try {
      return document.dereference(written);
    } catch (thrown) {
      skip(what, messageOf(thrown));
      return undefined;
    }
  };
  const endpoints: Endpoint[] = [];
  for (const [path, written] of Object.entries(document.dereference(document.root.paths))) {
    if (path.startsWith('x-')) continue;
    const pathItem = follow(path, written) ?? {};
    for (const key of Object.keys(pathItem).filter((key) => METHODS.has(key.toLowerCase()))) {
      const method = key.toUpperCase();
      const operation = follow(`${method} ${path}`, pathItem[key]);
      if (!operation) continue;
      const name = identifier(textOf(operation.operationId) ?? '') || routeName(method, path);
      endpoints.push({ name, method, path, tags: listOf(operation.tags).map(stringOf), operation, pathItem });
    }
  }
  // Rename every operation that shares an id. If the first kept it, reordering the document would change that tool.
  renameRepeated(endpoints, ({ name, method, path, operation }) =>
    textOf(operation.operationId) ? `${name}_${routeName(method, path)}` : name,
  );
  const taken = new Set(endpoints.map(({ name }) => name));
  let number = 1;
  renameRepeated(endpoints, ({ name }) => {
    while (taken.has(`${name}_${number}`)) number++;
    return `${name}_${number++}`;
  });
  return endpoints;
}

/** A test for one entry of `include` or `exclude`. */
export function endpointFilter(filter: string, toolPrefix: string): (endpoint: Endpoint) => boolean {
  const [, kind, pattern = ''] = /^(?:(tag|method):)?\s*(.*)$/s.exec(filter.toLowerCase()) ?? [];
  const matches = wildcardMatcher([pattern]);
  return ({ name, method, tags, operation }) => {
    const names = [name, toolPrefix + name, textOf(operation.operationId) ?? name];
    return (kind === 'tag' ? tags : kind === 'method' ? [method] : names).some((text) => matches(text.toLowerCase()));
  };
}

function renameRepeated(endpoints: readonly Endpoint[], rename: (endpoint: Endpoint) => string): void {
  const uses = new Map<string, number>();
  for (const { name } of endpoints) uses.set(name, (uses.get(name) ?? 0) + 1);
  for (const endpoint of endpoints) if (uses.get(endpoint.name) !== 1) endpoint.name = rename(endpoint);
}

function routeName(method: string, path: string): string {
  return identifier(`${method.toLowerCase()} ${path.replaceAll('{', 'by ')}`);
}

function identifier(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .split(/[^\w.-]+/)
    .filter(Boolean)
    .join('_');
}
