import { unescape as percentDecode } from 'node:querystring';
import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/names.js';
import { splitPointer } from '../../core/schema/json-schema-tree.js';
import { objectOf } from './values.js';

const MAX_REFERENCE_HOPS = 32;

/** A parsed document, with the files that it refers to. */
export class ApiDocument {
  constructor(
    readonly root: JsonObject,
    /** Maps each referenced file's name to its content, or to the `Error` from reading it. */
    private readonly files: ReadonlyMap<string, unknown>,
  ) {}

  get isSwagger(): boolean {
    return !('openapi' in this.root);
  }

  /** Resolves a `$ref`. `trail` collects the references followed so far, to detect cycles. */
  lookUp(reference: string, trail: string[] = []): unknown {
    if (reference === '') throw new Error('A `$ref` is empty. In YAML, put quotes around one that starts with #.');
    if (trail.push(reference) > MAX_REFERENCE_HOPS) throw failure(reference, 'is circular.');
    const [name, pointer = ''] = reference.split(/#(.*)/s);
    let node = name ? this.files.get(name) : this.root;
    if (node instanceof Error) throw failure(reference, `can't be followed. ${node.message}`);
    for (const step of splitPointer(percentDecode(pointer))) {
      // A whole section, such as `components.schemas`, may itself be in another file.
      const holder = has(node, step) ? node : this.dereference(node, trail);
      node = has(holder, step) ? (holder as JsonObject)[step] : undefined;
    }
    if (node === undefined || /^[^/]/.test(pointer)) throw failure(reference, 'points to nothing.');
    return node;
  }

  /** Resolves a node that may be a `$ref`, such as a path item, a parameter or a request body. */
  dereference(node: unknown, trail: string[] = []): JsonObject {
    const written = objectOf(node);
    if (typeof written.$ref !== 'string') return written;
    const { $ref, ...beside } = written;
    return { ...this.dereference(this.lookUp($ref, trail), trail), ...beside };
  }
}

function has(node: unknown, key: string): boolean {
  return typeof node === 'object' && node !== null && Object.hasOwn(node, key);
}

function failure(reference: string, problem: string): Error {
  return new Error(`The reference ${quote(percentDecode(reference))} ${problem}`);
}
