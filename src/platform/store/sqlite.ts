import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, SqliteDialect, type SqliteStatement, sql } from 'kysely';
import Libsql from 'libsql';
import { LRUCache } from 'lru-cache';
import { makePrivateFolder } from '../private-files.js';
import { DiskRoom } from './disk-room.js';
import { IN_MEMORY, KEY_FILE } from './settings.js';
import type { Engine } from './store.js';
import type { Tables } from './tables.js';

const LOCK_WAIT_MS = 10_000;
/** SQLite blocks the thread while it waits, so this timeout is only for the brief locks that a read can encounter. */
const BLOCKING_WAIT = 'pragma busy_timeout = 2000';
const MAX_PREPARED = 200;
const WRITE = /^\s*(?:insert|update|delete)\b/i;

type Execute = <T>(statement: () => T) => T;

export async function openSqlite(file: string): Promise<Engine> {
  if (file !== IN_MEMORY) {
    await makePrivateFolder(dirname(file));
    // Create the file with private permissions, which SQLite copies to its journal files. Never open an existing file
    // here, because closing it would release this process's other locks on it. If creation fails, SQLite reports the
    // error.
    await writeFile(file, '', { flag: 'wx', mode: 0o600 }).catch(() => {});
  }
  const connection = new Libsql(file);
  try {
    await whenFree(() => connection.exec('pragma auto_vacuum = full; pragma journal_mode = wal'));
    connection.exec(`pragma foreign_keys = on; pragma journal_size_limit = 8388608; ${BLOCKING_WAIT}`);
  } catch (failure) {
    connection.close();
    throw failure;
  }

  const room = file === IN_MEMORY ? undefined : new DiskRoom(connection, file);
  // libsql aborts the process if `inTransaction` is read on a closed connection.
  const isInTransaction = (): boolean => connection.open && connection.inTransaction;
  const asWrite: Execute = (statement) => {
    if (isInTransaction()) return statement();
    room?.fit();
    try {
      return statement();
    } finally {
      room?.release();
    }
  };

  // Statements are cached, because each holds native memory that the garbage collector doesn't count.
  const prepared = new LRUCache<string, SqliteStatement>({
    max: MAX_PREPARED,
    memoMethod: (text) => adapt(connection.prepare(text), WRITE.test(text) ? asWrite : (statement) => statement()),
  });
  /** A prepared statement keeps working after `close`, and would keep an open transaction's lock. */
  const close = (): void => {
    if (isInTransaction()) connection.exec('rollback');
    prepared.clear();
    connection.close();
  };
  const database = new Kysely<Tables>({
    dialect: new SqliteDialect({
      database: { prepare: (text) => prepared.memo(text), close },
    }),
  });

  return {
    database,
    keyFile: file === IN_MEMORY ? undefined : join(dirname(file), KEY_FILE),
    // Old row data can remain in the free space of any page, so `vacuum` rewrites the whole file.
    scrub: () =>
      database.connection().execute(async (held) => {
        await whenFree(() => connection.exec('vacuum'));
        const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(held);
        if (rows[0]?.busy) throw new Error('Another process is reading the log.');
      }),
    exclusively: (work) =>
      database.connection().execute(async (held) => {
        room?.fit();
        // A plain `begin` fails at its first write if another process has written since.
        await whenFree(() => connection.exec('pragma busy_timeout = 0; begin immediate')).finally(() =>
          connection.exec(BLOCKING_WAIT),
        );
        try {
          const value = await work(held);
          await sql`commit`.execute(held);
          return value;
        } finally {
          if (isInTransaction()) connection.exec('rollback');
          room?.release();
        }
      }),
  };
}

/** Adapts libsql to Kysely. libsql claims that every statement returns rows, and returns blobs as `ArrayBuffer`. */
function adapt(statement: Libsql.Statement<unknown[]>, execute: Execute): SqliteStatement {
  const all = (parameters: readonly unknown[]): unknown[] =>
    (execute(() => statement.all(parameters)) as Record<string, unknown>[]).map((row) => {
      for (const [name, value] of Object.entries(row)) if (value instanceof ArrayBuffer) row[name] = Buffer.from(value);
      return row;
    });
  return {
    reader: statement.columns().length > 0,
    all,
    run: (parameters) => execute(() => statement.run(parameters)),
    iterate: (parameters) => all(parameters).values(),
  };
}

async function whenFree(attempt: () => unknown): Promise<void> {
  for (const giveUpAt = Date.now() + LOCK_WAIT_MS; ; await sleep(5 + Math.random() * 20)) {
    try {
      return void attempt();
    } catch (failure) {
      if (!/^SQLITE_(BUSY|LOCKED)/.test((failure as { code?: string }).code ?? '') || Date.now() > giveUpAt)
        throw failure;
    }
  }
}
