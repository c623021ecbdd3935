// Reads a document and, in turn, each file that a `$ref` in it names.
import { messageOf } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/names.js';
import { ApiDocument } from '../document.js';
import { stringOf } from '../values.js';
import { parseFile } from './parse.js';

export const MAX_DOCUMENT_BYTES = 128 * 1024 * 1024;
const MAX_FILES = 10_000;
const READS_AT_ONCE = 16;

/** Where a document's files are. */
interface DocumentFiles {
  readonly home: URL;
  /** Rejects for an address that the document has no right to. */
  read(url: URL): Promise<Uint8Array>;
  /** Whether a failed read may pass, so that the whole import is better tried again. */
  mayPass?(failure: unknown): boolean;
}

export function documentTooLarge(): Error {
  return new Error('It is over the limit of 128 MiB, counting the files and YAML aliases in it.');
}

/** A file that can't be read costs only the operations that need it. */
export async function loadDocument({ home, read, mayPass }: DocumentFiles): Promise<ApiDocument> {
  const files = new Map<string, unknown>();
  const unread: URL[] = [];
  const folder = new URL('.', home).href;
  const nameOf = ({ href }: URL): string =>
    href === home.href ? '' : href.startsWith(folder) ? href.slice(folder.length) || href : href;
  let total = 0;

  const take = (url: URL, bytes: Uint8Array): unknown => {
    const { value, size } = parseFile(bytes);
    total += size;
    if (total > MAX_DOCUMENT_BYTES) throw documentTooLarge();
    for (const holder of referrersIn(value, url !== home)) {
      const [address = '', pointer = ''] = holder.$ref.split(/#(.*)/s);
      const target = address ? URL.parse(address, url.href) : url;
      if (!target) continue;
      const name = nameOf(target);
      holder.$ref = name && !pointer ? name : `${name}#${pointer}`;
      if (!name || files.has(name)) continue;
      files.set(name, undefined);
      unread.push(target);
    }
    return value;
  };
  const follow = async (url: URL): Promise<void> => {
    try {
      if (!/\.(json|ya?ml)$/i.test(url.pathname)) throw new Error('Only .json, .yaml and .yml files are read.');
      files.set(nameOf(url), take(url, await read(url)));
    } catch (thrown) {
      if (total > MAX_DOCUMENT_BYTES || mayPass?.(thrown)) throw thrown;
      files.set(nameOf(url), new Error(messageOf(thrown)));
    }
  };

  const root = checkVersion(take(home, await read(home)));
  while (unread.length > 0) {
    if (files.size > MAX_FILES) throw new Error('It refers to over the limit of 10,000 files.');
    await Promise.all(unread.splice(0, READS_AT_ONCE).map(follow));
  }
  return new ApiDocument(root, files);
}

/** The objects with a `$ref` that must be rewritten to mean the same from the root. */
function referrersIn(value: unknown, withLocal: boolean): Set<{ $ref: string }> {
  const found = new Set<{ $ref: string }>();
  const unseen = [value];
  while (unseen.length > 0) {
    const node = unseen.pop() as JsonObject | undefined;
    if (typeof node !== 'object' || node === null) continue;
    const { $ref } = node;
    if (typeof $ref === 'string' && $ref && (withLocal || $ref[0] !== '#')) found.add(node as { $ref: string });
    for (const key in node) if (typeof node[key] === 'object') unseen.push(node[key]);
  }
  return found;
}

function checkVersion(root: unknown): JsonObject {
  const version = isObject(root) ? (root.openapi ?? root.swagger) : undefined;
  if (!isObject(root) || version === undefined) {
    throw new Error('It is not an OpenAPI document: it has no `openapi` or `swagger` key.');
  }
  if (!('openapi' in root ? /^3(\.|$)/ : /^2(\.0)?$/).test(stringOf(version))) {
    throw new Error(`Its version is ${quote(stringOf(version))}. Convert it to Swagger 2.0 or OpenAPI 3.`);
  }
  return root;
}
