import type { Column, Table } from './engine.js';
import { queryFailed } from './errors.js';
import type { QueryResult } from './rows.js';

/** The queries that read a schema. They return the row types below, with each key's columns in order. */
export type CatalogueQueries = Record<'tables' | 'columns' | 'keys', string>;

type TableRow = Pick<Table, 'name' | 'kind' | 'comment'>;
type ColumnRow = Omit<Column, 'nullable'> & { owner: string; nullable: number };
interface KeyRow {
  owner: string;
  id: string;
  kind: 'primary' | 'unique' | 'foreign';
  name: string;
  targetSchema?: string;
  target: string;
  targetColumn: string;
}

/** Builds tables from a catalogue that has one row per column and one row per key column. */
export async function readCatalogue(
  queries: CatalogueQueries,
  query: (sql: string) => Promise<QueryResult>,
): Promise<Table[]> {
  const read = async <Row>(sql: string): Promise<Row[]> => {
    const { rows, truncated } = await query(sql);
    if (truncated)
      throw queryFailed('The schema is too large to list. Query the catalogue for the part that you need.');
    return rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Row);
  };

  const tables = new Map<string, Table>();
  for (const row of await read<TableRow>(queries.tables)) {
    tables.set(row.name, { ...row, columns: [], primaryKey: [], uniqueKeys: [], foreignKeys: [] });
  }
  for (const { owner, ...column } of await read<ColumnRow>(queries.columns)) {
    tables.get(owner)?.columns.push({ ...column, nullable: Boolean(column.nullable) });
  }

  const keys = new Map<string, [KeyRow, ...KeyRow[]]>();
  for (const row of await read<KeyRow>(queries.keys)) {
    const id = JSON.stringify([row.owner, row.kind, row.id]);
    keys.set(id, [...(keys.get(id) ?? []), row] as [KeyRow, ...KeyRow[]]);
  }
  for (const parts of keys.values()) {
    const [{ owner, kind, target, targetSchema }] = parts;
    const table = tables.get(owner);
    const columns = parts.map(({ name }) => name);
    // A key column without a name is an expression, so the key can't be shown as a list of columns.
    if (!table || !columns.every(Boolean)) continue;
    if (kind === 'primary') table.primaryKey = columns;
    else if (kind === 'unique') table.uniqueKeys.push(columns);
    else {
      const references = { table: target, columns: parts.map(({ targetColumn }) => targetColumn) };
      table.foreignKeys.push({ columns, references: { ...(targetSchema && { schema: targetSchema }), ...references } });
    }
  }
  return [...tables.values()];
}
