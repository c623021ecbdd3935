// Builds result types from a document's responses. They are computed on demand and never used for validation.
import { isObject, type JsonObject } from '../../core/json.js';
import { mapSubschemas, normalizeNode } from '../../core/schema/json-schema-tree.js';
import { JSON_TYPE } from '../../platform/http-client/body.js';
import type { ApiDocument } from './document.js';
import { keptKeywords } from './keywords.js';
import { listOf, objectOf } from './values.js';

const MAX_NESTING = 64;
const HEADERS = { type: 'object' };

interface Target {
  readonly schema: JsonObject;
  readonly references: ReadonlySet<string>;
}

export class Responses {
  readonly #targets = new Map<string, Target>();

  constructor(private readonly document: ApiDocument) {}

  /** The schema of an operation's `{ status, headers, body }`, or undefined if the document doesn't describe it. */
  schemaOf(responses: unknown): JsonObject | undefined {
    const all = objectOf(responses);
    const successes = Object.keys(all).filter((status) => status.startsWith('2'));
    const statuses = successes.length > 0 ? successes : ['default'];
    const bodies = statuses.flatMap((status) => this.#bodiesOf(all[status]));
    if (bodies.length === 0 && statuses.some((status) => status !== '204')) return undefined;

    const references = new Set<string>();
    const anyOf = bodies.map((body) => this.#clean(body, references));
    const $defs: JsonObject = {};
    // The set grows during this loop, until it holds every schema reachable from the body.
    for (const reference of references) {
      const target = this.#target(reference);
      $defs[reference] = target.schema;
      for (const next of target.references) references.add(next);
    }
    return {
      properties: { status: { type: 'integer' }, headers: HEADERS, ...(bodies.length > 0 && { body: { anyOf } }) },
      required: statuses.includes('204') ? ['status'] : ['status', 'body'],
      $defs,
    };
  }

  /** Prefers the JSON schema, because requests ask for JSON. */
  #bodiesOf(written: unknown): unknown[] {
    const { schema, content } = objectOf(orNothing(() => this.document.dereference(written)));
    if (this.document.isSwagger) return isObject(schema) && schema.type !== 'file' ? [schema] : [];
    const media = Object.entries(objectOf(content));
    const [, json] = media.find(([type]) => JSON_TYPE.test(type) || type === '*/*') ?? [];
    if (json) return isObject(objectOf(json).schema) ? [objectOf(json).schema] : [];
    return media.some(([type]) => type.startsWith('text/')) ? [{ type: 'string' }] : [];
  }

  #target(reference: string): Target {
    let target = this.#targets.get(reference);
    if (!target) {
      const references = new Set<string>();
      const written = orNothing(() => this.document.lookUp(reference));
      target = { schema: this.#clean(written, references), references };
      this.#targets.set(reference, target);
    }
    return target;
  }

  #clean(written: unknown, references: Set<string>, depth = 0): JsonObject {
    const kept = (depth < MAX_NESTING && orNothing(() => keptKeywords(objectOf(written)))) || {};
    if (typeof kept.$ref === 'string') {
      references.add(kept.$ref);
      kept.$ref = `#/$defs/${kept.$ref.replaceAll('~', '~0').replaceAll('/', '~1').replaceAll('%', '%25')}`;
    }
    if (isObject(kept.properties)) {
      const required = new Set(listOf(kept.required));
      const sent = Object.entries(kept.properties).filter(([, field]) => objectOf(field).writeOnly !== true);
      kept.properties = Object.fromEntries(
        sent.map(([name, field]) => [name, this.document.isSwagger && !required.has(name) ? withNull(field) : field]),
      );
    }
    return normalizeNode(
      mapSubschemas(kept, (child) => (typeof child === 'boolean' ? child : this.#clean(child, references, depth + 1))),
    );
  }
}

/** Swagger 2.0 can't declare a field nullable, yet services send null for an unset object, list or timestamp. */
function withNull(field: unknown): unknown {
  const { $ref, type, format } = objectOf(field);
  const mayBeNull = $ref || type === 'object' || type === 'array' || format === 'date-time';
  return mayBeNull ? { ...objectOf(field), nullable: true } : field;
}

/** Ignores errors, so that a broken part of a response loses only its own type. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
