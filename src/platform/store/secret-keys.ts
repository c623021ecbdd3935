import { randomBytes } from 'node:crypto';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { makePrivateFolder } from '../private-files.js';

/** The key for a store that has no key file, such as an in-memory store. */
let keyOfProcess: string | undefined;

const newKey = (): string => randomBytes(32).toString('hex');

export async function readKeyFile(file: string | undefined): Promise<string | undefined> {
  if (!file) return keyOfProcess;
  const text = await readFile(file, 'utf8').catch((failure) => {
    if (failure.code !== 'ENOENT') throw failure;
  });
  return text?.trim() || undefined;
}

export async function makeKeyFile(file: string | undefined): Promise<string> {
  if (!file) {
    keyOfProcess ??= newKey();
    return keyOfProcess;
  }
  await makePrivateFolder(dirname(file));
  // A hard link creates the file atomically, and never overwrites a file that another process has created.
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    await writeFile(draft, `${newKey()}\n`, { mode: 0o600, flush: true });
    await link(draft, file);
  } catch (failure) {
    if ((failure as NodeJS.ErrnoException).code !== 'EEXIST') throw failure;
  } finally {
    await rm(draft, { force: true });
  }
  const key = await readKeyFile(file);
  if (!key) throw new Error(`${file} is empty. Delete it, or set \`secretKey\`.`);
  return key;
}
