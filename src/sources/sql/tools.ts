import { z } from 'zod';
import type { Call } from '../../core/call.js';
import { type Entry, withResult } from '../../core/catalogue/entry.js';
import { defineTool, type UnifiedToolDefinition } from '../../core/definitions.js';
import type { Engine } from './engine.js';
import type { NamedQuery } from './plugin.js';
import type { QueryResult } from './rows.js';
import { schemaAnswer, schemaInput, schemaResult } from './schema-answer.js';

export interface Database {
  name: string;
  dialect: string;
  writable: boolean;
  engine: Pick<Engine, 'query' | 'schema'>;
}

export type QueryTool = UnifiedToolDefinition<{ query: string; params?: unknown[] | undefined }, QueryResult>;

const PARAMETER_TYPES = { string: z.string(), integer: z.int(), number: z.number(), boolean: z.boolean() };

const queryInput = z.object({
  query: z
    .string()
    .min(1)
    .max(1_000_000)
    .refine((text) => !text.includes('\0'), 'SQL cannot hold a NUL character.')
    .describe('One SQL statement, with $1, $2… where values go.'),
  params: z
    .array(z.unknown().refine(isExact, 'A number this large has lost digits. Send it as a string.'))
    .max(65_535)
    .optional()
    .describe('The values of the placeholders. Send big integers and decimals as strings.'),
});

const queryResult = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.record(z.string(), z.unknown())),
  rowCount: z.number(),
  truncated: z.string().optional(),
}) satisfies z.ZodType<QueryResult>;

export function generalTools(database: Database): Entry[] {
  return [withResult(queryTool(database), queryResult), withResult(schemaTool(database), schemaResult)];
}

export function queryTool({
  name,
  dialect,
  writable,
  engine,
}: Omit<Database, 'engine'> & { engine: Pick<Engine, 'query'> }): QueryTool {
  return defineTool({
    ...traits(writable),
    name: `${name}.query`,
    description: `Runs one ${writable ? 'statement, which may write,' : 'read-only statement'} on the ${dialect} database "${name}". Answers with its columns and rows.`,
    inputSchema: queryInput,
    handler: async ({ query, params = [] }, call: Call) => ({
      success: true,
      data: await engine.query(query, params, call),
    }),
  });
}

function schemaTool({ name, dialect, engine }: Database): UnifiedToolDefinition {
  return defineTool({
    ...traits(false),
    name: `${name}.schema`,
    description: `Describes the tables and views of the ${dialect} database "${name}": columns, enum values, keys and comments. Finds columns by name. Where there are many tables, it lists only their names.`,
    inputSchema: schemaInput,
    handler: async (input, call: Call) => ({ success: true, data: schemaAnswer(await engine.schema(call), input) }),
  });
}

export function namedQueryTool(database: Database, name: string, query: NamedQuery): Entry {
  const fields = Object.entries(query.params).map(([field, { type, description, optional }]) => {
    const value = optional ? PARAMETER_TYPES[type].optional() : PARAMETER_TYPES[type];
    return [field, description ? value.describe(description) : value] as const;
  });
  const definition = defineTool({
    ...traits(database.writable),
    name: `${database.name}.${name}`,
    description: query.description,
    // The schema is strict, because a misspelt optional filter would otherwise be silently ignored.
    inputSchema: z.strictObject(Object.fromEntries(fields)),
    async handler(input, call: Call) {
      const params = fields.map(([field]) => input[field] ?? null);
      return { success: true, data: await database.engine.query(query.sql, params, call) };
    },
  });
  return withResult(definition, queryResult);
}

function traits(writes: boolean): Pick<UnifiedToolDefinition, 'category' | 'annotations'> {
  return { category: 'database', annotations: { readOnlyHint: !writes, openWorldHint: false } };
}

function isExact(value: unknown): boolean {
  return Array.isArray(value) ? value.every(isExact) : !Number.isInteger(value) || Number.isSafeInteger(value);
}
