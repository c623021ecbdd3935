import type { Kysely } from 'kysely';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Tables } from './tables.js';

export type Database = Kysely<Tables>;

/** An open database, of whichever engine. What is written against it must be SQL that all of them take. */
export interface Engine {
  readonly database: Database;
  /** Runs `work` in a transaction that no other process's can interleave with. */
  exclusively<T>(work: (database: Database) => Promise<T>): Promise<T>;
}

/** The gateway's lasting state. It is opened, and brought up to date, by its first use. */
export class Store {
  #opening: Promise<Engine> | undefined;

  constructor(private readonly connect: () => Promise<Engine>) {}

  get isInUse(): boolean {
    return this.#opening !== undefined;
  }

  /** A fault of the store rejects as `UNAVAILABLE`, with its cause. */
  async use<T>(work: (database: Database) => Promise<T>): Promise<T> {
    try {
      return await work((await this.#open()).database);
    } catch (cause) {
      if (cause instanceof ToolError) throw cause;
      throw new ToolError('UNAVAILABLE', `The gateway's store failed: ${messageOf(cause)}`, { cause });
    }
  }

  /** All of `work` takes effect, or none. */
  transact<T>(work: (database: Database) => Promise<T>): Promise<T> {
    return this.use(async () => (await this.#open()).exclusively(work));
  }

  async close(): Promise<void> {
    const engine = await this.#opening?.catch(() => undefined);
    this.#opening = undefined;
    await engine?.database.destroy();
  }

  #open(): Promise<Engine> {
    this.#opening ??= this.#connectAndMigrate().catch((failure) => {
      this.#opening = undefined;
      throw failure;
    });
    return this.#opening;
  }

  async #connectAndMigrate(): Promise<Engine> {
    const [engine, { migrate }] = await Promise.all([this.connect(), import('./migrations.js')]);
    try {
      await engine.exclusively(migrate);
      return engine;
    } catch (failure) {
      await engine.database.destroy();
      throw failure;
    }
  }
}
