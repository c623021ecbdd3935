import type { OpenEngine } from './engine.js';

interface Kind {
  /** Shown in tool descriptions, so that a model writes the right SQL dialect. */
  dialect: string;
  /** The cheapest query that fails when the database can't be read. */
  probe: string;
  load(): Promise<OpenEngine>;
}

const POSTGRES: Kind = {
  dialect: 'PostgreSQL',
  probe: 'SELECT 1',
  load: async () => (await import('./postgres/engine.js')).openPostgres,
};

const MYSQL: Kind = {
  dialect: 'MySQL or MariaDB',
  probe: 'SELECT 1',
  load: async () => (await import('./mysql/engine.js')).openMySql,
};

const SQLITE: Kind = {
  dialect: 'SQLite',
  probe: 'SELECT count(*) FROM sqlite_schema',
  load: async () => (await import('./sqlite/engine.js')).openSqlite,
};

export function kindOf(url: string): Kind {
  if (url.startsWith('postgres')) return POSTGRES;
  return url.startsWith('sqlite') ? SQLITE : MYSQL;
}
