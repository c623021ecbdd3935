import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';
import { queryFailed, unreachable } from '../errors.js';
import type { QueryResult } from '../rows.js';
import { read } from './read.js';
import type { Statement } from './statement.js';

export interface Job extends Statement {
  path: string;
  writable: boolean;
  privileged: boolean;
}

/** Runs a statement on a new connection, so that no state carries over to the next call. */
export function execute(job: Job): QueryResult {
  // The check uses a separate connection. The driver leaves its `EXPLAIN` open, which would block the commit.
  if (!(job.writable && job.privileged)) withConnection(job, (database) => refuseEscapes(database, job));
  return withConnection(job, (database) => read(database, job));
}

function withConnection<T>(job: Job, work: (database: Database.Database) => T): T {
  const database = open(job);
  try {
    database.exec('PRAGMA busy_timeout = 5000');
    // `mode=ro` guards the file, and `query_only` the temporary tables.
    if (!job.writable) database.exec('PRAGMA query_only = ON; BEGIN');
    return work(database);
  } finally {
    // The driver closes a connection only after garbage collection, so roll back now to release its locks.
    if (database.inTransaction) database.exec('ROLLBACK');
    database.close();
  }
}

function open({ path, writable }: Job): Database.Database {
  if (!writable && !existsSync(path)) throw unreachable(`there is no file ${path}`);
  try {
    // The driver ignores its `readonly` option.
    return new Database(`${pathToFileURL(path)}?mode=${writable ? 'rwc' : 'ro'}`);
  } catch (error) {
    throw unreachable(error);
  }
}

/** These libsql built-ins can access files or memory, or run more SQL, even on a read-only connection. */
const FUNCTIONS = /^(sqlite_attach|readfile|writefile|sha3_query|load_extension|fts3_tokenizer|sqlite3mc_\w+)\(/;
const TABLES = ['fsdir', 'sqlite_dbpage'];

type Instruction = [address: number, opcode: string, p1: number, p2: number, p3: number, p4: string | null];

/**
 * Rejects a statement that accesses anything outside the database. The check reads the compiled bytecode, which
 * includes views and triggers and does not depend on spelling. libsql's authorizer is no help, because it only has
 * rules for tables.
 */
function refuseEscapes(database: Database.Database, { sql, words }: Statement): void {
  // EXPLAIN runs nothing.
  if (words[0] === 'EXPLAIN') return;
  const compile = (text: string) => database.prepare(`EXPLAIN ${text}`).raw().all() as Instruction[];
  // Bytecode identifies a virtual table by its memory address.
  const tableAt = (address: string | null) =>
    TABLES.find((name) =>
      compile(`SELECT * FROM ${name}`).some(([, opcode, , , , p4]) => opcode === 'VOpen' && p4 === address),
    );

  for (const [, opcode, , p2, , p4] of compile(sql)) {
    if (opcode === 'Function' || opcode === 'PureFunc')
      refuse(FUNCTIONS.exec(p4 ?? '')?.[1]?.replace('sqlite_attach', 'ATTACH'));
    else if (opcode === 'VOpen' || opcode === 'VUpdate') refuse(tableAt(p4));
    else if (opcode === 'Vacuum' && p2) refuse('VACUUM INTO');
    // A virtual table's options can name any function, and the later calls don't appear in the bytecode.
    else if (opcode === 'VCreate') refuse('CREATE VIRTUAL TABLE');
  }
}

function refuse(what: string | undefined): void {
  if (!what) return;
  const hint = 'It needs both `writable: true` and `privileged: true`.';
  throw queryFailed(`${what} can reach outside the database.`, { code: 'SQLITE_AUTH', hint });
}
