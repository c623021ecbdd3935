import { Kysely, PostgresDialect, PostgresQueryCompiler, type QueryCompiler, sql } from 'kysely';
import pg from 'pg';
import { PostgresClient } from '../postgres/client.js';
import type { Engine } from './store.js';
import type { Tables } from './tables.js';

const MAX_CONNECTIONS = 10;
const CONNECT_MS = 3000;
const QUERY_MS = 15_000;
/** Any number would do, as long as every replica uses the same. */
const LOCK_ID = 0x746f6f6c;

/** The server disconnects a replica that freezes while holding the lock, so that the other replicas can continue. */
const TAKE_LOCK = sql.raw(
  `set local lock_timeout = '10s'; set local idle_in_transaction_session_timeout = '5s';
  select pg_advisory_xact_lock(${LOCK_ID})`,
);

export function openPostgres(url: string, keyFile?: string): Engine {
  // The driver returns these types as strings. The store uses them only for sizes and times, far below 2^53.
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  const pool = new pg.Pool({
    Client: PostgresClient,
    connectionString: url,
    types,
    max: MAX_CONNECTIONS,
    connectionTimeoutMillis: CONNECT_MS,
    query_timeout: QUERY_MS,
    allowExitOnIdle: true,
  });
  // The running query also receives a connection error. Without these listeners, the event would crash the process.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

  const database = new Kysely<Tables>({ dialect: new Dialect({ pool }) });
  return {
    database,
    keyFile,
    scrub: async (tables) => void (await sql`vacuum full analyze ${sql.join(tables.map(sql.table))}`.execute(database)),
    exclusively: (work) =>
      database.transaction().execute(async (held) => {
        await TAKE_LOCK.execute(held);
        return work(held);
      }),
  };
}

class Dialect extends PostgresDialect {
  override createQueryCompiler(): QueryCompiler {
    return new Compiler();
  }
}

/** Replaces NUL characters, which PostgreSQL rejects in text, so that a caller's input can't make a statement fail. */
class Compiler extends PostgresQueryCompiler {
  protected override addParameter(value: unknown): void {
    super.addParameter(typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value);
  }
}
