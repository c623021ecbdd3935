import { randomBytes } from 'node:crypto';
import type { Kysely } from 'kysely';
import { messageOf, ToolError } from '../../core/errors.js';
import { Cipher, type KeySettings } from './cipher.js';
import type { Tables } from './tables.js';

export type Database = Kysely<Tables>;

/** An open SQLite or PostgreSQL database. Queries must use SQL that both accept. */
export interface Engine {
  readonly database: Database;
  /** Runs `work` in a transaction that excludes such transactions in all other processes. */
  exclusively<T>(work: (database: Database) => Promise<T>): Promise<T>;
  /** Erases the old contents of these tables from the database's files, as far as the engine allows. */
  scrub(tables: readonly (keyof Tables)[]): Promise<void>;
  /** Where the secret key is kept if none is configured. */
  readonly keyFile?: string;
}

type OpenEngine = Engine & { readonly cipher: Cipher };

/** The SQL statements for each version. Both SQLite and PostgreSQL must accept them. */
export type Migrations = readonly (readonly string[])[];

/** The gateway's persistent state. The first use opens and migrates the database. */
export class Store<Schema = Tables> {
  #opening: Promise<OpenEngine> | undefined;

  /** `connect` gives an engine whose tables are up to date. */
  constructor(private readonly connect: () => Promise<OpenEngine>) {}

  static on(openEngine: () => Promise<Engine>, keySettings: () => KeySettings = () => ({})): Store {
    return new Store(async () => {
      const [engine, { migrate }] = await Promise.all([openEngine(), import('./migrations.js')]);
      await engine.exclusively(migrate).catch(async (failure) => {
        await engine.database.destroy();
        throw failure;
      });
      const cipher = new Cipher(engine, keySettings);
      // A missing key must not close the rest of the store. `seal` and `unseal` try again, and report it.
      await cipher.update().catch(() => {});
      return { ...engine, cipher };
    });
  }

  /** Returns a store on the same database that also migrates a plug-in's tables. Closing this store closes both. */
  withMigrations<Own = Tables>(plugin: string, migrations: Migrations): Store<Own> {
    return new Store(async () => {
      const [engine, { migratePlugin }] = await Promise.all([this.#open(), import('./migrations.js')]);
      await engine.exclusively((database) => migratePlugin(database, plugin, migrations));
      return engine;
    });
  }

  /** Returns this store, typed for tables that a plug-in's `migrations` have created. */
  withTables<Own>(): Store<Own> {
    return this as unknown as Store<Own>;
  }

  get isInUse(): boolean {
    return this.#opening !== undefined;
  }

  /** Rejects with `UNAVAILABLE` if the database fails. */
  async use<T>(work: (database: Kysely<Schema>) => Promise<T>): Promise<T> {
    try {
      return await work((await this.#open()).database as unknown as Kysely<Schema>);
    } catch (cause) {
      if (cause instanceof ToolError) throw cause;
      throw new ToolError('UNAVAILABLE', `The gateway's store failed: ${messageOf(cause)}`, { cause });
    }
  }

  /** Runs `work` in an exclusive transaction. */
  transact<T>(work: (database: Kysely<Schema>) => Promise<T>): Promise<T> {
    return this.use(async () => (await this.#open()).exclusively((held) => work(held as unknown as Kysely<Schema>)));
  }

  /**
   * Encrypts `text` for the row that `label` names. Call `seal` and `unseal` outside `transact`, as they use the store.
   */
  seal(text: string, label: string): Promise<string> {
    return this.use(async () => (await this.#open()).cipher.seal(text, label));
  }

  /** Rejects unless `label` is the one that the text was sealed with. */
  unseal(sealed: string, label: string): Promise<string> {
    return this.use(async () => (await this.#open()).cipher.unseal(sealed, label));
  }

  /** Re-encrypts with the first secret key now, rather than at the next use. */
  rotateKey(): Promise<void> {
    return this.use(async () => (await this.#open()).cipher.update());
  }

  async close(): Promise<void> {
    const engine = await this.#opening?.catch(() => undefined);
    this.#opening = undefined;
    await engine?.database.destroy();
  }

  #open(): Promise<OpenEngine> {
    this.#opening ??= this.connect().catch((failure) => {
      this.#opening = undefined;
      throw failure;
    });
    return this.#opening;
  }
}

/** Returns a random key that all processes of one gateway share, and creates the key on first use. */
export function sharedSecret(store: Store, name: 'links' | 'replicas' | 'search'): Promise<string> {
  return store.transact(async (database) => {
    const kept = await database.selectFrom('signing_keys').select('key').where('name', '=', name).executeTakeFirst();
    const key = kept?.key ?? randomBytes(32).toString('base64');
    if (!kept) await database.insertInto('signing_keys').values({ name, key }).execute();
    return key;
  });
}
