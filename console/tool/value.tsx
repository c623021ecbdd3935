import { useState } from 'preact/hooks';
import { isExactNumber, jsonTypeOf } from '../../src/core/json-text.js';
import { asText, count, isRecord, plural } from '../format';
import { stringify } from '../json';
import { Code, Scroll, Table } from '../ui/parts';
import { toCsv } from './csv';
import { Download } from './download';

const MAX_ROWS = 200;
const MAX_COLUMNS = 30;
const MAX_TEXT = 100_000;
const MAX_CELL_TEXT = 200;
/** These fields identify a record, so they come first in a table that declares no column order. */
const LEADING = ['id', 'number', 'title', 'name', 'login', 'subject', 'summary', 'state', 'status'];

type Row = Record<string, unknown>;

const isRows = (value: unknown): value is Row[] => Array.isArray(value) && value.length > 0 && value.every(isRecord);

function Rest({ total, shown, noun }: { total: number; shown: number; noun: string }) {
  return total > shown ? (
    <p class="muted note">
      Showing {count(shown)} of the {plural(total, noun)} that came. A download has the other {count(total - shown)}{' '}
      too.
    </p>
  ) : null;
}

const memberOf = (row: Row, name: string): unknown => (Object.hasOwn(row, name) ? row[name] : undefined);

/** Prefers the declared order of columns, because JavaScript moves keys such as `2024` to the front of an object. */
function columnsOf(rows: Row[], declared: unknown): string[] {
  const names = new Set(rows.flatMap(Object.keys));
  const first = Array.isArray(declared) ? declared : LEADING;
  return [...new Set([...first.filter((name) => names.has(name)), ...names])];
}

function Cell({ value }: { value: unknown }) {
  const text = value === null ? 'NULL' : asText(value).slice(0, MAX_CELL_TEXT);
  return <td class={`mono ${jsonTypeOf(value)}`}>{text}</td>;
}

/** A table row that expands to show the whole record. */
function Line({ row, number, columns }: { row: Row; number: number; columns: string[] }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <tr>
        <td>
          <button type="button" aria-label={`Row ${number}`} aria-expanded={open} onClick={() => setOpen(!open)}>
            {open ? '▾' : '▸'} {number}
          </button>
        </td>
        {columns.slice(0, MAX_COLUMNS).map((name) => (
          <Cell key={name} value={memberOf(row, name)} />
        ))}
      </tr>
      {open && (
        <tr>
          <td colSpan={Math.min(columns.length, MAX_COLUMNS) + 1}>
            <div class="tree mono">
              {columns
                .filter((name) => Object.hasOwn(row, name))
                .map((name) => (
                  <Tree key={name} name={name} value={row[name]} depth={2} />
                ))}
            </div>
          </td>
        </tr>
      )}
    </>
  );
}

function Rows({ rows, name, declared }: { rows: Row[]; name?: string; declared?: unknown }) {
  const columns = columnsOf(rows, declared);
  const csv = (): string => toCsv([columns, ...rows.map((row) => columns.map((column) => memberOf(row, column)))]);
  return (
    <div class="records">
      <div class="row note">
        <span class="muted grow">
          {name !== undefined && name !== 'rows' && `${name}: `}
          {plural(rows.length, 'row')}
        </span>
        <Download name={`${name ?? 'rows'}.csv`} label="Download CSV" bytes={csv} />
      </div>
      <Table columns={['#', ...columns.slice(0, MAX_COLUMNS)]}>
        {rows.slice(0, MAX_ROWS).map((row, index) => (
          <Line key={index} row={row} number={index + 1} columns={columns} />
        ))}
      </Table>
      <Rest total={rows.length} shown={MAX_ROWS} noun="row" />
      <Rest total={columns.length} shown={MAX_COLUMNS} noun="column" />
    </div>
  );
}

/** Renders a branch only when it is expanded, which keeps large results fast. */
function Tree({ name, value, depth }: { name?: string; value: unknown; depth: number }) {
  const [open, setOpen] = useState(depth < 2);
  const label = name !== undefined && <span class="muted">{name}: </span>;
  if (typeof value !== 'object' || value === null || isExactNumber(value))
    return (
      <div>
        {label}
        <span class={jsonTypeOf(value)}>{typeof value === 'string' ? `"${value}"` : stringify(value)}</span>
      </div>
    );
  const members = Object.entries(value);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {label}
        {plural(members.length, Array.isArray(value) ? 'item' : 'key')}
      </summary>
      {open &&
        members
          .slice(0, MAX_ROWS)
          .map(([key, member]) => <Tree key={key} name={key} value={member} depth={depth + 1} />)}
      {open && <Rest total={members.length} shown={MAX_ROWS} noun="member" />}
    </details>
  );
}

export function Text({ text }: { text: string }) {
  return (
    <>
      <Code text={text.slice(0, MAX_TEXT)} />
      <Rest total={text.length} shown={MAX_TEXT} noun="character" />
    </>
  );
}

/** Shows a string as text, a list of records as a table, and anything else as a tree. */
export function Value({ value }: { value: unknown }) {
  if (typeof value === 'string') return <Text text={value} />;
  if (isRows(value)) return <Rows rows={value} />;
  const members = isRecord(value) ? Object.entries(value) : [];
  const table =
    members.find(([name, member]) => name === 'rows' && isRows(member)) ?? members.find(([, member]) => isRows(member));
  const { columns, truncated }: Row = table && isRecord(value) ? value : {};
  const isCut = truncated === true || (typeof truncated === 'string' && truncated !== '');
  const rest = members.filter((member) => member !== table);
  return (
    <>
      {isCut && <p class="note starting">The tool cut this result, so a download is incomplete too. {truncated}</p>}
      {table && <Rows rows={table[1] as Row[]} name={table[0]} declared={columns} />}
      {(!table || rest.length > 0) && (
        <Scroll>
          <div class="tree mono">
            <Tree value={table ? Object.fromEntries(rest) : (value ?? null)} depth={0} />
          </div>
        </Scroll>
      )}
    </>
  );
}
