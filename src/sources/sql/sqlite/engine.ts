import { resolve } from 'node:path';
import type { Engine, OpenEngine } from '../engine.js';
import { SessionPool } from '../sessions.js';
import { readSchema } from './schema.js';
import { SqliteSession } from './session.js';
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
