import { lstat, readFile, rename, writeFile } from 'node:fs/promises';
import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { escapeHidden, escapeHiddenInLines } from '../../core/text.js';
import { isPersonal, type Snapshot, withSortedKeys } from './snapshot.js';

export const LOCK_FILE = 'toolyard.lock';
const VERSION = 1;

/** The accepted snapshot of each source, by the source's name. */
export type Locked = ReadonlyMap<string, Snapshot>;

/** Returns `undefined` only if the file doesn't exist. A broken symlink is an error. */
export async function readLockFile(path: string): Promise<Locked | undefined> {
  try {
    const isThere = await lstat(path).catch((failure) => (failure.code === 'ENOENT' ? false : Promise.reject(failure)));
    if (!isThere) return undefined;
    const file = mapOf(JSON.parse(new TextDecoder().decode(await readFile(path))), (value) => value);
    if (file.get('version') !== VERSION) throw new Error(`Its "version" must be ${VERSION}`);
    return mapOf(file.get('sources'), (items) => mapOf(items, objectOf));
  } catch (cause) {
    const cure = 'Restore it, or delete it and run `toolyard lock`.';
    throw new Error(`${path} is damaged or can't be read: ${escapeHidden(messageOf(cause))}. ${cure}`, { cause });
  }
}

export async function writeLockFile(path: string, locked: Locked): Promise<void> {
  // Personal items may be private, so the shared file gets only their labels, which include a digest.
  const sources = [...locked].map(([source, items]) => [
    source,
    Object.fromEntries([...items].map(([label, fields]) => [label, isPersonal(label) ? {} : fields])),
  ]);
  const json = JSON.stringify({ version: VERSION, sources: withSortedKeys(Object.fromEntries(sources)) }, null, 2);
  // A gateway that watches the file must never read half of it.
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, `${escapeHiddenInLines(json)}\n`);
  await rename(draft, path);
}

function objectOf(value: unknown): JsonObject {
  if (!isObject(value)) throw new Error('The file, its "sources", each source and each item must be objects');
  return value;
}

function mapOf<T>(value: unknown, read: (one: unknown) => T): Map<string, T> {
  return new Map(Object.entries(objectOf(value)).map(([key, one]) => [key, read(one)]));
}
