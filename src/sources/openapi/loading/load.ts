// Reads a document and, in turn, each file that a `$ref` in it names.

import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Call } from '../../../core/call.js';
import { messageOf } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/names.js';
import type { Redactor } from '../../../core/redaction/redactor.js';
import { ServiceClient } from '../../../platform/http-client/client.js';
import { ServiceError } from '../../../platform/http-client/errors.js';
import type { ServiceSettings } from '../../../platform/http-client/settings.js';
import { ApiDocument } from '../document.js';
import type { OpenApiSettings } from '../plugin.js';
import { stringOf } from '../values.js';
import { parseFile } from './parse.js';

const MAX_DOCUMENT_BYTES = 128 * 1024 * 1024;
const MAX_FILES = 10_000;
const READS_AT_ONCE = 16;

/** Where a document's files are. */
interface DocumentFiles {
  readonly home: URL;
  /** Rejects for a URL that the document is not allowed to reference. */
  read(url: URL): Promise<Uint8Array>;
  /** Whether a failed read may succeed later, in which case the whole import should be retried. */
  isTemporary?(failure: unknown): boolean;
}

function documentTooLarge(): Error {
  return new Error('It is over the limit of 128 MiB, counting the files and YAML aliases in it.');
}

/** If a referenced file can't be read, only the operations that need it fail. */
export async function loadDocument({ home, read, isTemporary }: DocumentFiles): Promise<ApiDocument> {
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
      if (total > MAX_DOCUMENT_BYTES || isTemporary?.(thrown)) throw thrown;
      files.set(nameOf(url), new Error(messageOf(thrown)));
    }
  };

  const root = checkVersion(take(home, await read(home)));
  while (unread.length > 0) {
    if (files.size > MAX_FILES) throw new Error('It refers to more than the limit of 10,000 files.');
    await Promise.all(unread.splice(0, READS_AT_ONCE).map(follow));
  }
  return new ApiDocument(root, files);
}

/** Finds the objects whose `$ref` must be rewritten to be relative to the root document. */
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

/** Reads a local document. Files outside its folder are rejected, even through a symbolic link. */
export function readDocument(file: string, dependsOn: (path: string) => void): Promise<ApiDocument> {
  const home = pathToFileURL(file);
  const folder = dirname(file);
  const read = async (url: URL): Promise<Uint8Array> => {
    if (url.protocol !== 'file:' || url.host !== home.host) throw outside();
    const path = fileURLToPath(url);
    if (!isIn(folder, path)) throw outside();
    dependsOn(path);
    if (url !== home && !isIn(await realpath(folder), await realpath(path))) throw outside();
    if ((await stat(path)).size > MAX_DOCUMENT_BYTES) throw documentTooLarge();
    return readFile(path);
  };
  return loadDocument({ home, read });
}

function isIn(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function outside(): Error {
  return new Error("It is outside the document's folder. Move the file in, or bundle the document into one file.");
}

const FETCH_TIMEOUT_MS = 60_000;
/** Object stores answer 403 for a file that is not there. */
const NO_SUCH_FILE = [403, 404, 410];

/**
 * Downloads a document, following references only within its origin. Every request repeats the document's query string,
 * which may select a Git branch. Credentials are sent only if the document is at the service's origin.
 */
export function fetchDocument(
  name: string,
  settings: OpenApiSettings,
  redactor: Redactor,
  call: Call,
): Promise<ApiDocument> {
  const { origin, pathname, search } = new URL(settings.spec);
  const load = (credentials: Partial<ServiceSettings>): Promise<ApiDocument> => {
    const service = { ...credentials, baseUrl: new URL(`/${search}`, settings.spec).href };
    const client = new ServiceClient({ name, redactor, settings: () => service });
    const read = async (url: URL): Promise<Uint8Array> => {
      if (url.origin !== origin) throw new Error("It is outside the document's origin. Bundle it into one file.");
      const request = { method: 'GET', path: url.pathname + url.search, timeoutMs: FETCH_TIMEOUT_MS };
      return (await client.request(request, call)).body;
    };
    return loadDocument({ home: new URL(origin + pathname), read, isTemporary }).finally(() => client.close());
  };

  const { baseUrl = origin, auth, apiKey, tls } = settings;
  if (new URL(baseUrl).origin !== origin) return load(tls?.ca ? { tls: { ca: tls.ca } } : {});
  if (auth || !apiKey) return load(settings);
  // Try without the key first. Only the document says how to send it, and a public URL may reject a wrong guess.
  return load({ ...settings, apiKey: undefined }).catch(() => load(settings));
}

function isTemporary(failure: unknown): boolean {
  return failure instanceof ServiceError && !NO_SUCH_FILE.includes(failure.status ?? 0);
}
