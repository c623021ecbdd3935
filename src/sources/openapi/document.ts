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
    /** By the name that references give it: a file's content, or the `Error` that reading it met. */
    private readonly files: ReadonlyMap<string, unknown>,
  ) {}

  /** What a `$ref` points at. `trail` has the references that led to it. */
  lookUp(reference: string, trail: string[] = []): unknown {
    if (reference === '') throw new Error('A `$ref` is empty. In YAML, put quotes around one that starts with #.');
    if (trail.push(reference) > MAX_REFERENCE_HOPS) throw failure(reference, 'leads in a circle.');
    const [name, pointer = ''] = reference.split(/#(.*)/s);
    let node = name ? this.files.get(name) : this.root;
    if (node instanceof Error) throw failure(reference, `can't be followed. ${node.message}`);
    for (const step of splitPointer(percentDecode(pointer))) {
      // A whole section, such as `components.schemas`, may itself be in another file.
      const holder = has(node, step) ? node : this.dereference(node, trail);
      node = has(holder, step) ? (holder as JsonObject)[step] : undefined;
    }
    if (node === undefined || /^[^/]/.test(pointer)) throw failure(reference, 'leads nowhere.');
    return node;
  }

  /** A part that may be written as a reference, such as a path item, a parameter or a body. */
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
