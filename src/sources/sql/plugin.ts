import { z } from 'zod';
import { section } from '../../platform/config/fields.js';
import { defineSource } from '../../platform/plugin.js';
import { databaseUrl } from './url.js';

export const DEFAULT_POOL_SIZE = 10;

const name = z.string().regex(/^[A-Za-z][\w-]*$/, 'A name is a letter, then letters, digits, `_` or `-`.');

const parameter = section({
  type: z.enum(['string', 'integer', 'number', 'boolean']),
  description: z.string().optional(),
  optional: z.boolean().default(false).describe('Whether a caller may leave it out, which makes it NULL.'),
});

const query = section({
  description: z.string().min(1),
  sql: z.string().min(1),
  params: z
    .record(name, parameter)
    .default({})
    .describe('Parameters by name. The first fills `$1`, and the second `$2`.'),
});

const database = section({
  url: databaseUrl.describe('postgres://…, mysql://… or sqlite:path.'),
  writable: z.boolean().default(false).describe('Lets statements change the database.'),
  privileged: z
    .boolean()
    .default(false)
    .describe(
      'Accepts an account with superuser, file or signal privileges, and lets callers reach each other’s queries.',
    ),
  poolSize: z.int().min(1).max(1000).default(DEFAULT_POOL_SIZE).describe('The size of the connection pool.'),
  queries: z
    .record(name, query)
    .refine((all) => !('query' in all || 'schema' in all), 'The names `query` and `schema` are taken.')
    .default({})
    .describe('Named queries, each of which becomes a tool.'),
  onlyQueries: z.boolean().default(false).describe('Offers `queries` alone, without `NAME.query` and `NAME.schema`.'),
});

export const databases = defineSource({
  key: 'databases',
  description: 'SQL databases, by name.',
  schema: database,
  open: async (settings, host) => (await import('./source.js')).openDatabase(settings, host),
});

export type DatabaseSettings = z.output<typeof database>;
export type NamedQuery = z.output<typeof query>;
