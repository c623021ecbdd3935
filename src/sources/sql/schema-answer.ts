import { z } from 'zod';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import type { Column, Table } from './engine.js';

const MAX_DESCRIBED_BYTES = 8 * 1024;

const searchText = z.string().trim().max(300).optional();

export const schemaInput = z.object({
  tables: z.array(z.string().trim().max(300)).max(100).optional().describe('Only these, each `name` or `schema.name`.'),
  filter: searchText.describe('Only those whose `schema.name` holds this text, in any case.'),
  column: searchText.describe('Finds the columns whose name holds this text, in any case.'),
  full: z.boolean().optional().describe('For programs: each column as an object, and never names alone.'),
});

const texts = z.array(z.string());

export const schemaResult = z
  .object({
    tables: z.array(
      z.object({
        schema: z.string().optional(),
        name: z.string(),
        kind: z.enum(['table', 'view']),
        comment: z.string().optional(),
        columns: z.array(
          z.union([z.string(), z.looseObject({ name: z.string(), type: z.string(), nullable: z.boolean() })]),
        ),
        primaryKey: texts.optional(),
        uniqueKeys: z.array(texts).optional(),
        foreignKeys: z
          .array(
            z.object({
              columns: texts,
              references: z.object({ schema: z.string().optional(), table: z.string(), columns: texts }),
            }),
          )
          .optional(),
      }),
    ),
    columns: texts,
    names: texts,
    note: z.string(),
  })
  .partial();

/** Builds the result of `NAME.schema`. Unless `full` is set, the format is compact to save tokens. */
export function schemaAnswer(all: Table[], input: z.output<typeof schemaInput>): object {
  const { tables: names = [], filter = '', column, full } = input;
  let tables = names.length > 0 ? [...new Set(names.flatMap((name) => tablesNamed(all, name)))] : all;
  tables = tables.filter((table) => holds(fullName(table), filter));
  if (column) {
    tables = tables
      .map((table) => ({ ...table, columns: table.columns.filter(({ name }) => holds(name, column)) }))
      .filter(({ columns }) => columns.length > 0);
  }
  if (full) return { tables };
  if (column) {
    return { columns: tables.flatMap((table) => table.columns.map((one) => `${fullName(table)}.${columnLine(one)}`)) };
  }

  const described = tables.map(compactTable);
  const canNarrow = names.length === 0 && tables.length > 1;
  if (!canNarrow || Buffer.byteLength(JSON.stringify(described)) <= MAX_DESCRIBED_BYTES) return { tables: described };
  return {
    note: `These ${tables.length} tables are too much to describe at once. Call again with "tables": [names] for their columns and keys, or with "column": "text" to find a column.`,
    names: tables.map(fullName),
  };
}

function compactTable({ primaryKey, uniqueKeys, foreignKeys, ...table }: Table): object {
  const keys = Object.entries({ primaryKey, uniqueKeys, foreignKeys }).filter(([, list]) => list.length > 0);
  return { ...table, columns: table.columns.map(columnLine), ...Object.fromEntries(keys) };
}

/** Prefers an exact match, because two table names may differ only in case. */
function tablesNamed(all: Table[], name: string): Table[] {
  const spellings = (table: Table): string[] => [table.name, fullName(table)];
  const lower = name.toLowerCase();
  const alike = all.filter((table) => spellings(table).some((spelling) => spelling.toLowerCase() === lower));
  if (alike.length === 0) {
    throw new ToolError('INVALID_INPUT', `No table or view is named ${quote(name)}. Search with "filter" instead.`);
  }
  const exact = alike.filter((table) => spellings(table).includes(name));
  return exact.length > 0 ? exact : alike;
}

function fullName({ schema, name }: Table): string {
  return schema ? `${schema}.${name}` : name;
}

function holds(name: string, text: string): boolean {
  return name.toLowerCase().includes(text.toLowerCase());
}

/** Formats a column much like `CREATE TABLE` does, because models read that format well. */
function columnLine({ name, type, nullable, default: initial, values, comment }: Column): string {
  const literals = values?.map((value) => (typeof value === 'number' ? value : `'${value.replaceAll("'", "''")}'`));
  return [
    /^[\p{L}\d_$]+$/u.test(name) ? name : `"${name.replaceAll('"', '""')}"`,
    type,
    !nullable && 'NOT NULL',
    initial !== undefined && `DEFAULT ${initial}`,
    literals && `IN (${literals.join(',')})`,
    comment && `-- ${comment}`,
  ]
    .filter(Boolean)
    .join(' ');
}
