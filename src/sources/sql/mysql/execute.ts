import { promisify } from 'node:util';
import type { FieldPacket, PrepareStatementInfo, QueryError, ResultSetHeader } from 'mysql2';
import { ToolError } from '../../../core/errors.js';
import { notAQuery, queryFailed, unreachable } from '../errors.js';
import { expectParams, placeholderNumber, tokenizer, toScalar } from '../placeholders.js';
import { type QueryResult, RowCollector } from '../rows.js';
import type { MySqlConnection } from './connection.js';
import { jsonForm } from './values.js';

/** The driver's type declarations omit `columns`. */
type Prepared = PrepareStatementInfo & { columns: FieldPacket[] };

interface Job {
  sql: string;
  values: unknown[];
  writable: boolean;
  /** Closes the connection, which is the only way to stop the server from sending rows beyond the limit. */
  abandon(): void;
}

export async function execute(
  connection: MySqlConnection,
  { sql, values, writable, abandon }: Job,
): Promise<QueryResult> {
  // Preparing also rejects text that contains more than one statement.
  const statement = (await promisify(connection.prepare).call(connection, sql)) as Prepared;
  const isQuery = statement.columns.length > 0;
  // `CALL` and `BEGIN NOT ATOMIC` could end the read-only transaction. The server reports no columns for them.
  if (!isQuery && !writable) throw notAQuery();
  // Stopping a write at the limit would undo it.
  const mustFinish = writable && (!isQuery || /\breturning\b/i.test(sql));

  return new Promise((resolve, reject) => {
    let collector = new RowCollector([]);
    let fields: FieldPacket[] = [];
    let resultSets = 0;
    let changedRows = 0;
    statement
      .execute(values)
      .on('fields', (described?: FieldPacket[]) => {
        if (!described || ++resultSets > 1) return;
        fields = described;
        collector = new RowCollector(fields.map(({ name }) => name));
      })
      .on('result', (row: unknown[] | ResultSetHeader) => {
        if (!Array.isArray(row)) changedRows = row.affectedRows;
        if (!Array.isArray(row) || resultSets > 1 || connection.stream.destroyed) return;
        if (collector.add(fields.map((field, index) => jsonForm(row[index], field))) || mustFinish) return;
        resolve(collector.result());
        abandon();
      })
      .on('error', reject)
      .on('end', () => resolve(collector.result(changedRows)));
  });
}

export function failureOf(thrown: unknown, text: string): ToolError {
  if (thrown instanceof ToolError) return thrown;
  const { fatal, message, sqlState } = thrown as QueryError;
  return fatal ? unreachable(thrown) : queryFailed(message, { code: sqlState, position: positionIn(text, message) });
}

/** Finds the position of a syntax error. The server's message quotes the query from that position on. */
function positionIn(text: string, message: string): number | undefined {
  const [, near, line] = /near '(.+?)(?:\.\.\.)?' at line (\d+)$/s.exec(message) ?? [];
  if (!near) return undefined;
  const lineStart = text.split('\n', Number(line) - 1).join('\n').length;
  const rest = text.trimEnd().replace(/;$/, '');
  const index = rest.endsWith(near) ? rest.length - near.length : text.indexOf(near, lineStart);
  return index < 0 ? undefined : [...text.slice(0, index)].length + 1;
}

// The server executes a comment that starts with `!` or `M!`. `--` starts a comment only before whitespace.
const NAMES_AND_COMMENTS = [/`[^`]*`?/, /(?:#|--(?=\s))[^\n]*/, /\/\*(?!M?!).*?(?:\*\/|$)/, /@[\w$.]+/];
const withEscapes = tokenizer(/'[^'\\]*(?:\\.[^'\\]*)*'?/, /"[^"\\]*(?:\\.[^"\\]*)*"?/, ...NAMES_AND_COMMENTS);
const withoutEscapes = tokenizer(/'[^']*'?/, /"[^"]*"?/, ...NAMES_AND_COMMENTS);

/** Replaces each `$n` with `?`, and lists the values in the order of the placeholders. */
export function bind(
  text: string,
  params: readonly unknown[],
  backslashEscapes = true,
): { sql: string; values: unknown[] } {
  const tokens = (backslashEscapes ? withEscapes : withoutEscapes)(text);
  const numbers = tokens.flatMap((token) => placeholderNumber(token) ?? []);
  const marks = tokens.filter((token) => token === '?').length;
  if (marks > 0 && numbers.length > 0) throw queryFailed('Use either $1 or ? in a query, not both.');
  expectParams(
    numbers.reduce((highest, number) => Math.max(highest, number), marks),
    params,
  );

  const values = marks > 0 ? params : numbers.map((number) => params[number - 1]);
  return {
    sql: tokens.map((token) => (placeholderNumber(token) ? '?' : token)).join(''),
    values: values.map(toScalar),
  };
}
