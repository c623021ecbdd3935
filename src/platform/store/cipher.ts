// Envelope encryption: text is encrypted with a random data key, and the store holds the data key encrypted with the
// secret key. Rotating the secret key therefore also covers plug-ins' data, without touching their tables.
import { hkdfSync, randomBytes, randomUUID } from 'node:crypto';
import { ToolError } from '../../core/errors.js';
import { decrypt, encrypt } from './aes-gcm.js';
import { makeKeyFile, readKeyFile } from './secret-keys.js';
import type { Database, Engine } from './store.js';

export interface KeySettings {
  /** The first key encrypts. The other keys only decrypt. */
  readonly secretKey?: readonly string[];
  /** Whether other machines use the store. They could not read a key that is generated in a local file. */
  readonly hasReplicas?: boolean;
}

/** Data keys by number. The key with the highest number encrypts. */
type DataKeys = Map<number, Buffer>;

const SEALED = /^sealed:(\d+):/;

export const loginLabel = (id: string): string => `upstream_logins:${id}`;

export class Cipher {
  #loaded: { readonly settings: string; readonly keys: Promise<DataKeys> } | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly settings: () => KeySettings,
  ) {}

  async seal(text: string, label: string): Promise<string> {
    return sealWith(await this.#keys(), text, label);
  }

  async unseal(sealed: string, label: string): Promise<string> {
    const keys = await this.#keys();
    // Another process may have rotated the key since.
    if (!keys.has(numberIn(sealed))) {
      const stored = await unlock(this.engine.database, await this.#secrets(), this.engine.keyFile);
      for (const [number, key] of stored.keys) keys.set(number, key);
    }
    const text = unsealWith(keys, sealed, label);
    if (text !== undefined) return text;
    throw new ToolError('UNAVAILABLE', "A stored secret can't be decrypted. It is damaged, or belongs to another row.");
  }

  /** Re-encrypts stored secrets with the current key. If the store has no secrets, no key is created. */
  async update(): Promise<void> {
    const any = (table: 'data_keys' | 'upstream_logins') =>
      this.engine.database.selectFrom(table).select('id').limit(1).executeTakeFirst();
    if ((await any('data_keys')) || (await any('upstream_logins'))) await this.#keys();
    else await this.#scrub();
  }

  #keys(): Promise<DataKeys> {
    const settings = JSON.stringify(this.settings());
    if (this.#loaded?.settings === settings) return this.#loaded.keys;
    const keys = this.#load().catch((failure) => {
      this.#loaded = undefined;
      throw failure;
    });
    this.#loaded = { settings, keys };
    return keys;
  }

  /** The key file comes last, so that moving from the file to `secretKey` is an ordinary rotation. */
  async #secrets(): Promise<string[]> {
    const inFile = await readKeyFile(this.engine.keyFile);
    return [...(this.settings().secretKey ?? []), ...(inFile ? [inFile] : [])];
  }

  async #load(): Promise<DataKeys> {
    const keys = await this.engine.exclusively(async (database) => {
      const secrets = await this.#secrets();
      const { keys, isCurrent } = await unlock(database, secrets, this.engine.keyFile);
      const isRotation = !isCurrent && keys.size > 0;
      if (!isCurrent) await addDataKey(database, keys, secrets[0] ?? (await this.#firstSecret()));
      if ((await resealLogins(database, keys)) || isRotation)
        await database.insertInto('scrub_requests').values({ id: randomUUID() }).execute();
      return keys;
    });
    await this.#scrub();
    return keys;
  }

  async #scrub(): Promise<void> {
    const { database } = this.engine;
    const ids = (await database.selectFrom('scrub_requests').select('id').execute()).map(({ id }) => id);
    if (ids.length === 0) return;
    try {
      await this.engine.scrub(['upstream_logins', 'data_keys']);
      await database.deleteFrom('scrub_requests').where('id', 'in', ids).execute();
    } catch {
      // Scrubbing can fail, for example on a full disk. The request stays in the table, so the next start retries.
    }
  }

  #firstSecret(): Promise<string> {
    if (!this.settings().hasReplicas) return makeKeyFile(this.engine.keyFile);
    throw new ToolError('UNAVAILABLE', 'Replicas need one key to encrypt tokens. Give each the same `secretKey`.');
  }
}

/** Decrypts the data keys. `isCurrent` is true if there are data keys and the first secret decrypts them all. */
async function unlock(
  database: Database,
  secrets: readonly string[],
  keyFile: string | undefined,
): Promise<{ keys: DataKeys; isCurrent: boolean }> {
  const rows = await database.selectFrom('data_keys').selectAll().execute();
  const keys: DataKeys = new Map();
  let isCurrent = rows.length > 0;
  for (const { id, key } of rows) {
    const attempts = secrets.map((secret) => decryptText(derive(secret), key, `data_keys:${id}`));
    const opened = attempts.find(Boolean);
    if (!opened) {
      throw new ToolError(
        'UNAVAILABLE',
        'The stored tokens are encrypted with a key that this gateway lacks. Nothing was changed. ' +
          `Add that key to \`secretKey\`${keyFile ? ', or bring back the file secret.key' : ''}. ` +
          'Replicas all need the same `secretKey`.',
      );
    }
    keys.set(id, opened);
    isCurrent &&= attempts[0] !== undefined;
  }
  return { keys, isCurrent };
}

/** Adds a data key, so that the old secret and an old backup can't decrypt anything that is stored from now on. */
async function addDataKey(database: Database, keys: DataKeys, secret: string): Promise<void> {
  keys.set(newest(keys) + 1, randomBytes(32));
  const rows = [...keys].map(([id, key]) => ({ id, key: encryptToText(derive(secret), key, `data_keys:${id}`) }));
  await database.deleteFrom('data_keys').execute();
  await database.insertInto('data_keys').values(rows).execute();
}

/** Re-encrypts logins that use an older key or are plain JSON from store format 1. Returns true if there were any. */
async function resealLogins(database: Database, keys: DataKeys): Promise<boolean> {
  const rows = await database
    .selectFrom('upstream_logins')
    .select(['id', 'login'])
    .where('login', 'not like', `sealed:${newest(keys)}:%`)
    .execute();
  let hasChanged = false;
  for (const { id, login } of rows) {
    const text = login.startsWith('{') ? login : unsealWith(keys, login, loginLabel(id));
    if (text === undefined) continue;
    await database
      .updateTable('upstream_logins')
      .set({ login: sealWith(keys, text, loginLabel(id)) })
      .where('id', '=', id)
      .where('login', '=', login)
      .execute();
    hasChanged = true;
  }
  return hasChanged;
}

const newest = (keys: DataKeys): number => Math.max(0, ...keys.keys());
const numberIn = (sealed: string): number => Number(SEALED.exec(sealed)?.[1]);
const derive = (secret: string): Buffer => Buffer.from(hkdfSync('sha256', secret, '', 'toolyard data keys', 32));

function sealWith(keys: DataKeys, text: string, label: string): string {
  const number = newest(keys);
  return `sealed:${number}:${encryptToText(keys.get(number) as Buffer, Buffer.from(text), label)}`;
}

function unsealWith(keys: DataKeys, sealed: string, label: string): string | undefined {
  const key = keys.get(numberIn(sealed));
  return key && decryptText(key, sealed.replace(SEALED, ''), label)?.toString();
}

function encryptToText(key: Buffer, plain: Buffer, label: string): string {
  return encrypt(key, plain, label).toString('base64url');
}

function decryptText(key: Buffer, encrypted: string, label: string): Buffer | undefined {
  return decrypt(key, Buffer.from(encrypted, 'base64url'), label);
}
