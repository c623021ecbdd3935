import { type ChildProcess, fork } from 'node:child_process';
import { resolve } from 'node:path';
import { ToolError } from '../../../core/errors.js';
import { builtPath } from '../../../platform/worker.js';
import { type CatalogueQueries, readCatalogue } from '../catalogue.js';
import type { Engine, OpenEngine, Table } from '../engine.js';
import { type QueryErrorDetails, queryFailed, unreachable } from '../errors.js';
import type { QueryResult } from '../rows.js';
import { type DatabaseSession, SessionPool } from '../sessions.js';
import type { JobOutcome } from './child.js';
import { addEnumValues } from './enums.js';
import type { Job } from './execute.js';
import { parseStatement } from './statement.js';

/** Each session is a whole process, so a large `poolSize` would cost far more here than it gains. */
const MAX_PROCESSES = 4;

export const openSqlite: OpenEngine = ({ url, writable, privileged, poolSize }, directory) => {
  const path = resolve(directory, url.replace(/^sqlite:(\/\/)?/i, ''));
  const pool = new SessionPool(Math.min(poolSize, MAX_PROCESSES), () => new SqliteSession());
  const query: Engine['query'] = async (text, params, call) => {
    const job = { ...parseStatement(text, params), path, writable, privileged };
    return pool.use(call, (session) => session.query(job));
  };
  return {
    query,
    schema: (call) => readSchema((sql, params) => query(sql, params, call)),
    close: () => pool.close(),
  };
};

/** Controls one child process, which runs `child.ts`. */
class SqliteSession implements DatabaseSession {
  readonly #child: ChildProcess;
  readonly #exited: Promise<void>;
  #settle: ((outcome: JobOutcome) => void) | undefined;
  #mustEnd = false;

  constructor() {
    this.#child = fork(builtPath('sources/sql/sqlite/child.js'), [String(process.pid)], {
      execArgv: ['--expose-gc'],
      // Pass only these variables, because the gateway's environment contains secrets.
      env: { TZ: process.env.TZ, TMPDIR: process.env.TMPDIR },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child.on('message', (reply: JobOutcome) => this.#settle?.(reply));
    this.#exited = new Promise((resolve) => {
      const finish = (error: ToolError) => {
        this.#mustEnd = true;
        this.#settle?.({ error: error.info });
        resolve();
      };
      const hint =
        'Either the query used over 1 GiB of memory (add a LIMIT), or it returned text that is not UTF-8 (read it with CAST(… AS BLOB)).';
      this.#child.on('error', (error) => finish(unreachable(error)));
      this.#child.on('exit', () => finish(queryFailed('SQLite stopped in the middle of the query.', { hint })));
    });
  }

  async begin(): Promise<void> {
    if (this.#mustEnd) throw unreachable('its process has ended');
    this.#child.ref();
    this.#child.channel?.ref();
  }

  async query(job: Job): Promise<QueryResult> {
    // Some pragmas affect the whole process, so it can't be reused.
    if (job.words.includes('PRAGMA')) this.#mustEnd = true;
    const reply = await new Promise<JobOutcome>((resolve) => {
      this.#settle = resolve;
      this.#child.send(job);
    });
    this.#settle = undefined;
    if ('error' in reply) {
      const { code, message, details } = reply.error;
      // A statement that timed out on a lock stays open and keeps its own locks.
      if ((details as QueryErrorDetails | undefined)?.code?.startsWith('SQLITE_BUSY')) this.#mustEnd = true;
      throw new ToolError(code, message, { details });
    }
    // The driver can't close a cursor, and an open cursor blocks writers.
    if (reply.result.truncated) this.#mustEnd = true;
    return reply.result;
  }

  async reset(): Promise<void> {
    if (this.#mustEnd) throw new Error('The process cannot be used again.');
    this.#child.unref();
    this.#child.channel?.unref();
  }

  end(): Promise<void> {
    this.#mustEnd = true;
    this.#child.ref();
    this.#child.kill('SIGKILL');
    return this.#exited;
  }
}

const LISTED = `(SELECT name, type FROM pragma_table_list WHERE type <> 'shadow' AND name NOT GLOB 'sqlite_*')`;
const TABLES = `(SELECT name FROM ${LISTED} WHERE type <> 'view')`;

/** SQLite has no table or column comments. A foreign key without target columns refers to the primary key. */
const CATALOGUE: CatalogueQueries = {
  tables: `SELECT name, iif(type = 'view', 'view', 'table') AS kind FROM ${LISTED} ORDER BY name`,
  columns: `
    SELECT t.name AS owner, c.name, c.type, c.dflt_value AS "default",
      NOT (c."notnull" OR (c.pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk'))) AS nullable
    FROM ${TABLES} t, pragma_table_xinfo(t.name) c WHERE c.hidden <> 1 ORDER BY c.cid`,
  keys: `
    SELECT t.name AS owner, 'primary' AS kind, '' AS id, c.pk AS place, c.name, NULL AS target, NULL AS targetColumn
    FROM ${TABLES} t, pragma_table_info(t.name) c WHERE c.pk
    UNION ALL
    SELECT t.name, 'unique', i.name, c.seqno, c.name, NULL, NULL
    FROM ${TABLES} t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
    WHERE i."unique" AND i.origin <> 'pk' AND NOT i.partial
    UNION ALL
    SELECT t.name, 'foreign', f.id, f.seq, f."from", f."table",
      coalesce(f."to", (SELECT name FROM pragma_table_info(f."table") WHERE pk = f.seq + 1))
    FROM ${TABLES} t, pragma_foreign_key_list(t.name) f
    ORDER BY id, place`,
};

async function readSchema(query: (sql: string, params: unknown[]) => Promise<QueryResult>): Promise<Table[]> {
  const tables = await readCatalogue(CATALOGUE, (sql) => query(sql, []));
  const checked = await query("SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%CHECK%'", []);
  const definitions = new Map(checked.rows.map(({ name, sql }) => [name, String(sql)]));
  for (const { name, columns } of tables) addEnumValues(columns, definitions.get(name) ?? '');
  // Read each view separately, because the query fails for a view whose table was dropped.
  for (const view of tables.filter(({ kind }) => kind === 'view')) {
    try {
      const { rows } = await query('SELECT name, type FROM pragma_table_info(?)', [view.name]);
      view.columns = rows.map(({ name, type }) => ({ name: String(name), type: String(type), nullable: true }));
    } catch (error) {
      const { code, message } = error as ToolError;
      if (code !== 'QUERY_FAILED') throw error;
      view.comment = `It can't be read: ${message}`;
    }
  }
  return tables;
}
