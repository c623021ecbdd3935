import pg, { type PoolClient } from 'pg';
import { messageOf, ToolError } from '../../../core/errors.js';
import { Slots } from '../../../core/slots.js';
import { PostgresClient } from '../../../platform/postgres/client.js';
import {
  type Engine,
  type EngineSettings,
  keepsCallersApart,
  type OpenEngine,
  type Stoppable,
  type Table,
} from '../engine.js';
import { queryFailed, unreachable } from '../errors.js';
import { ConnectionQueue } from '../queue.js';
import type { QueryResult } from '../rows.js';
import { type Account, inspectAccount } from './account.js';
import { type Ban, banOnEndingReadOnly, banOnSessions } from './reach.js';
import { isConnectionLoss, Transaction } from './transaction.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** How long to cache the bans, which depend on the database's functions and views. */
const BAN_CACHE_MS = 10_000;

export const openPostgres: OpenEngine = (settings) => new PostgresEngine(settings);

function clientClass(connecting: Set<pg.Client>): typeof pg.Client {
  return class extends PostgresClient {
    constructor(config?: string | pg.ClientConfig) {
      super({ ...(config as pg.ClientConfig), connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
      // The running query also receives this error, so the event needs no handling.
      this.on('error', () => {});
      this.connection.once('end', () => connecting.delete(this));
      connecting.add(this);
    }
  };
}

class PostgresEngine implements Engine {
  readonly #pool: pg.Pool;
  readonly #accounts = new WeakMap<PoolClient, Account>();
  /** Clients that are still connecting or being inspected. `close` must destroy these itself. */
  readonly #connecting = new Set<pg.Client>();
  readonly #running = new Slots<Transaction>();
  readonly #queue: ConnectionQueue;
  #bans: { isolatesCallers: boolean; until: number; all: (Ban | undefined)[] } | undefined;

  constructor(private readonly settings: EngineSettings) {
    this.#queue = new ConnectionQueue(settings.poolSize);
    this.#pool = new pg.Pool({
      Client: clientClass(this.#connecting),
      connectionString: settings.url,
      max: settings.poolSize,
      fallback_application_name: 'toolyard',
      keepAliveInitialDelayMillis: 30_000,
      allowExitOnIdle: true,
    });
    // An idle connection broke, and the pool has dropped it.
    this.#pool.on('error', () => {});
  }

  query(text: string, params: readonly unknown[], call: Stoppable): Promise<QueryResult> {
    return this.#queue.run(call, () => this.#run(text, params, call));
  }

  async schema(call: Stoppable): Promise<Table[]> {
    const { rows, truncated } = await this.query(SCHEMA_SQL, [], call);
    if (truncated) throw new ToolError('TOO_LARGE', 'The schema is over the limits. Query information_schema instead.');
    return rows.map(({ described }) => described as Table);
  }

  async close(): Promise<void> {
    const ended = this.#pool.end();
    for (const client of this.#connecting) client.connection.stream.destroy();
    for (const transaction of this.#running.values())
      transaction.stop(unreachable('the gateway is closing the connection.'));
    await ended;
  }

  async #run(text: string, params: readonly unknown[], call: Stoppable): Promise<QueryResult> {
    for (let attempt = 0; ; attempt++) {
      const client = await this.#connect();
      const known = this.#accounts.get(client);
      const account = known ?? (await this.#inspect(client, call));
      const isolatesCallers = keepsCallersApart(this.settings, call);
      const transaction = new Transaction(
        client,
        account,
        this.settings.writable,
        isolatesCallers ? account.padding : '',
      );
      const slot = this.#running.add(transaction);
      let unlisten: (() => void) | undefined;
      try {
        unlisten = call.onStop((reason) => transaction.stop(reason));
        const bans =
          isolatesCallers || account.canEscape ? await this.#bansFor(client, account, isolatesCallers, call) : [];
        return await transaction.run(text, params, bans);
      } catch (thrown) {
        call.throwIfStopped();
        // Retry if a pooled connection had died, as after a server restart. Never retry a statement that started,
        // because an administrator may have terminated it.
        const mayRetry = known && !transaction.hasBegun && attempt < this.settings.poolSize;
        if (!(mayRetry && isConnectionLoss(thrown))) throw failureOf(thrown, transaction.commitSent);
      } finally {
        unlisten?.();
        this.#running.release(slot);
        client.release(unlisten !== undefined && !transaction.leftClean);
      }
    }
  }

  async #bansFor(
    client: PoolClient,
    account: Account,
    isolatesCallers: boolean,
    call: Stoppable,
  ): Promise<(Ban | undefined)[]> {
    if (this.#bans?.isolatesCallers === isolatesCallers && performance.now() < this.#bans.until) return this.#bans.all;
    const unlisten = call.onStop(() => client.connection.stream.destroy());
    try {
      const all = [
        isolatesCallers ? await banOnSessions(client, this.settings.writable) : undefined,
        account.canEscape ? await banOnEndingReadOnly(client) : undefined,
      ];
      this.#bans = { isolatesCallers, until: performance.now() + BAN_CACHE_MS, all };
      return all;
    } finally {
      unlisten();
    }
  }

  async #connect(): Promise<PoolClient> {
    try {
      return await this.#pool.connect();
    } catch (thrown) {
      throw unreachable(thrown);
    }
  }

  async #inspect(client: PoolClient, call: Stoppable): Promise<Account> {
    let unlisten: (() => void) | undefined;
    try {
      unlisten = call.onStop(() => client.connection.stream.destroy());
      const account = await inspectAccount(client, this.settings);
      this.#accounts.set(client, account);
      this.#connecting.delete(client as PoolClient & pg.Client);
      return account;
    } catch (thrown) {
      client.release(true);
      throw failureOf(thrown, false);
    } finally {
      unlisten?.();
    }
  }
}

function failureOf(thrown: unknown, commitSent: boolean): ToolError {
  if (thrown instanceof ToolError) return thrown;
  if (isConnectionLoss(thrown)) {
    return unreachable(messageOf(thrown) + (commitSent ? '. The write may or may not have been committed.' : ''));
  }
  if (!(thrown instanceof pg.DatabaseError)) return queryFailed(messageOf(thrown));
  const { message, code, position, detail, hint } = thrown;
  return queryFailed(message, { code, position: position ? Number(position) : undefined, detail, hint });
}

const columnNames = (table: string, numbers: string): string => `(
  SELECT json_agg(attname ORDER BY place) FROM unnest(${numbers}) WITH ORDINALITY AS key (number, place)
  JOIN pg_attribute ON attrelid = ${table} AND attnum = number)`;

/** The labels of a column's enum type, which may be wrapped in domains and arrays. */
const ENUM_VALUES = `(
  WITH RECURSIVE enums (id, labels) AS (
    SELECT enumtypid, jsonb_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum GROUP BY enumtypid
    UNION ALL
    SELECT t.oid, labels FROM enums JOIN pg_type t ON id = coalesce(nullif(typbasetype, 0), typelem))
  SELECT jsonb_object_agg(id::text, labels) FROM enums) -> atttypid::text`;

/** Returns a `Table` for each relation that the account may read. Partitions are omitted in favour of their parent. */
const SCHEMA_SQL = `SELECT json_strip_nulls(json_build_object(
    'schema', n.nspname,
    'name', c.relname,
    'kind', CASE WHEN c.relkind IN ('v', 'm') THEN 'view' ELSE 'table' END,
    'comment', obj_description(c.oid, 'pg_class'),
    'columns', ARRAY(
      SELECT json_build_object(
        'name', attname, 'type', format_type(atttypid, atttypmod), 'nullable', NOT attnotnull,
        'default', pg_get_expr(adbin, adrelid), 'comment', col_description(c.oid, attnum),
        'values', ${ENUM_VALUES})
      FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND has_column_privilege(c.oid, attnum, 'SELECT')
      ORDER BY attnum),
    'primaryKey', coalesce(
      (SELECT ${columnNames('c.oid', 'conkey')} FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'), '[]'),
    'uniqueKeys', ARRAY(
      SELECT ${columnNames('c.oid', '(indkey::int2[])[0:indnkeyatts - 1]')} FROM pg_index
      WHERE indrelid = c.oid AND indisunique AND indisvalid AND NOT indisprimary AND indpred IS NULL AND indexprs IS NULL
      ORDER BY indexrelid),
    'foreignKeys', ARRAY(
      SELECT json_build_object(
        'columns', ${columnNames('c.oid', 'conkey')},
        'references', json_build_object(
          'schema', fn.nspname, 'table', f.relname, 'columns', ${columnNames('f.oid', 'confkey')}))
      FROM pg_constraint JOIN pg_class f ON f.oid = confrelid JOIN pg_namespace fn ON fn.oid = f.relnamespace
      WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0 ORDER BY conname)
  )) AS described
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition
    AND n.nspname !~ '^(pg_|information_schema$)'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
  ORDER BY n.nspname, c.relname`;
