import { readCatalogue } from '../catalogue.js';
import type { OpenEngine } from '../engine.js';
import { SessionPool } from '../sessions.js';
import { CATALOGUE } from './schema.js';
import { MySqlSession } from './session.js';

export const openMySql: OpenEngine = (settings) => {
  const pool = new SessionPool(settings.poolSize, () => new MySqlSession(settings));
  return {
    query: (text, params, call) => pool.use(call, (session) => session.query(text, params)),
    schema: (call) => pool.use(call, (session) => readCatalogue(CATALOGUE, (sql) => session.query(sql, []))),
    close: () => pool.close(),
  };
};
