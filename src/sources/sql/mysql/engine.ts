import { randomUUID } from 'node:crypto';
import mysql from 'mysql2';
import { ToolError } from '../../../core/errors.js';
import { type CatalogueQueries, readCatalogue } from '../catalogue.js';
import { type EngineSettings, keepsCallersApart, type OpenEngine } from '../engine.js';
import { unreachable } from '../errors.js';
import type { QueryResult } from '../rows.js';
import { type DatabaseSession, SessionPool } from '../sessions.js';
import { connect, type MySqlConnection, refusePrivileged, run, whileOpen, withTimeout } from './connection.js';
import { bind, execute, failureOf } from './execute.js';
import { refuseReachingSessions } from './reach.js';

export const openMySql: OpenEngine = (settings) => {
  const pool = new SessionPool(settings.poolSize, () => new MySqlSession(settings));
  return {
    query: (text, params, call) =>
      pool.use(call, (session) => session.query(text, params, keepsCallersApart(settings, call))),
    schema: (call) => pool.use(call, (session) => readCatalogue(CATALOGUE, (sql) => session.query(sql, []))),
    close: () => pool.close(),
  };
};

class MySqlSession implements DatabaseSession {
  readonly #settings: EngineSettings;
  readonly #connection: MySqlConnection;
  #inspected: Promise<void> | undefined;
  #backslashEscapes = true;
  #ansiQuotes = false;
  /** The statement that restores the initial role. MariaDB keeps the current role even after re-authentication. */
  #restoreRole: string | undefined;
  #running = false;
  #ended: Promise<void> | undefined;

  constructor(settings: EngineSettings) {
    this.#settings = settings;
    try {
      this.#connection = connect(settings.url);
    } catch (error) {
      throw unreachable(error);
    }
  }

  async begin(): Promise<void> {
    try {
      this.#inspected ??= this.#inspect();
      await this.#inspected;
      this.#connection.stream.ref();
      await run(this.#connection, "SET time_zone = '+00:00', autocommit = 1");
      if (this.#settings.writable) return;
      await run(this.#connection, 'SET SESSION TRANSACTION READ ONLY');
      // XA is needed because DDL implicitly commits a plain transaction, and `SET STATEMENT tx_read_only = 0 FOR …`
      // would then let the DDL run.
      await run(this.#connection, `XA START '${randomUUID()}'`);
    } catch (error) {
      throw error instanceof ToolError ? error : unreachable(error);
    }
  }

  async query(text: string, params: readonly unknown[], isolatesCallers = false): Promise<QueryResult> {
    const { writable } = this.#settings;
    const job = { ...bind(text, params, this.#backslashEscapes), writable, abandon: () => void this.end() };
    this.#running = true;
    try {
      if (isolatesCallers)
        await whileOpen(this.#connection, refuseReachingSessions(this.#connection, job.sql, this.#ansiQuotes));
      return await whileOpen(this.#connection, execute(this.#connection, job));
    } catch (error) {
      throw failureOf(error, text);
    } finally {
      this.#running = false;
    }
  }

  /** Authenticates again, because the protocol's reset command does not restore the current database. */
  async reset(): Promise<void> {
    if (this.#ended) throw new Error('The connection has ended.');
    await withTimeout(this.#connection, this.#connection.promise().changeUser({}));
    if (this.#restoreRole) await run(this.#connection, this.#restoreRole);
    this.#connection.stream.unref();
  }

  end(): Promise<void> {
    this.#ended ??= this.#end();
    return this.#ended;
  }

  async #inspect(): Promise<void> {
    const connection = this.#connection;
    const [[version = '', mode = ''] = []] = await run(connection, 'SELECT VERSION(), @@sql_mode');
    this.#backslashEscapes = !mode.includes('NO_BACKSLASH_ESCAPES');
    this.#ansiQuotes = mode.includes('ANSI_QUOTES');
    const isMariaDb = version.includes('MariaDB');
    if (isMariaDb) {
      const [[role] = []] = await run(connection, 'SELECT CURRENT_ROLE()');
      this.#restoreRole = `SET ROLE ${role ? mysql.escapeId(role, true) : 'NONE'}`;
    }
    if (this.#settings.privileged) return;
    await refusePrivileged(connection, isMariaDb);
    await this.reset();
  }

  /** Kills a running statement from a second connection. The server notices a closed socket only when it writes. */
  async #end(): Promise<void> {
    const { threadId, stream } = this.#connection;
    this.#connection.destroy();
    stream.destroy();
    if (!this.#running) return;
    // `KILL` fails if the statement has ended or the server is down, and neither case matters.
    await this.#kill(threadId).catch(() => {});
  }

  async #kill(threadId: number): Promise<void> {
    const killer = connect(this.#settings.url);
    await run(killer, `KILL CONNECTION ${threadId}`).finally(() => killer.destroy());
  }
}

/** Reads the URL's database. MariaDB reports a missing default as `NULL`, and every view's comment as `VIEW`. */
const CATALOGUE: CatalogueQueries = {
  tables: `
    SELECT table_name AS name, IF(table_type = 'VIEW', 'view', 'table') AS kind,
      IF(table_type = 'VIEW', NULL, NULLIF(table_comment, '')) AS comment
    FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'SEQUENCE'
    ORDER BY CAST(table_name AS BINARY)`,
  columns: `
    SELECT table_name AS owner, column_name AS name, column_type AS type, is_nullable = 'YES' AS nullable,
      NULLIF(column_default, 'NULL') AS \`default\`, NULLIF(column_comment, '') AS comment
    FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY ordinal_position`,
  keys: `
    SELECT table_name AS owner, constraint_name AS id, column_name AS name,
      CASE WHEN referenced_table_name IS NOT NULL THEN 'foreign'
        WHEN constraint_name = 'PRIMARY' THEN 'primary' ELSE 'unique' END AS kind,
      NULLIF(referenced_table_schema, DATABASE()) AS targetSchema,
      referenced_table_name AS target, referenced_column_name AS targetColumn
    FROM information_schema.key_column_usage WHERE table_schema = DATABASE()
    ORDER BY constraint_name, ordinal_position`,
};
