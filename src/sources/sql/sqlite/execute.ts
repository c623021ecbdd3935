import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';
import { unreachable } from '../errors.js';
import type { QueryResult } from '../rows.js';
import { refuseEscapes } from './guard.js';
import { read } from './read.js';
import type { Statement } from './statement.js';

export interface Job extends Statement {
  path: string;
  writable: boolean;
  privileged: boolean;
}

/** Runs a statement on a connection of its own, so that nothing of it reaches the next. */
export function execute(job: Job): QueryResult {
  // On another connection: the driver leaves the guard's `EXPLAIN` of a write unfinished, which would hold off the commit.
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
    // The driver lets go of a connection only once its statements are collected, so its locks are dropped here.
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
