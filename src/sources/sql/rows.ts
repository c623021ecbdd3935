export const MAX_ROWS = 100_000;
export const MAX_BYTES = 64 * 1024 * 1024;

export interface QueryResult {
  /** The keys of each row, in the query's order. */
  columns: string[];
  rows: Record<string, unknown>[];
  /** The rows returned or, for a write that returns no columns, the rows changed. */
  rowCount: number;
  /** Present only if the result was truncated. It names the limit that was reached. */
  truncated?: string;
}

/** Gathers a result's rows, up to the limits. */
export class RowCollector {
  readonly #columns: string[];
  readonly #rows: QueryResult['rows'] = [];
  /** The template for rows. Copying it makes a column named `__proto__` an ordinary property. */
  readonly #blank: Record<string, unknown>;
  readonly #keyBytes: number;
  #bytes = 0;
  #limitReached: string | undefined;

  constructor(names: readonly string[]) {
    this.#columns = distinct(names);
    this.#blank = Object.fromEntries(this.#columns.map((name) => [name, null]));
    this.#keyBytes = Buffer.byteLength(JSON.stringify(this.#columns));
  }

  /** Adds a row of JSON values. Returns false if the row exceeds a limit, and the caller should then stop reading. */
  add(values: readonly unknown[]): boolean {
    if (this.#limitReached) return false;
    this.#bytes += values.reduce<number>((sum, value) => sum + sizeOf(value) + 1, this.#keyBytes);
    if (this.#rows.length === MAX_ROWS) this.#limitReached = '100,000 rows';
    else if (this.#bytes > MAX_BYTES) this.cutAtByteLimit();
    if (this.#limitReached) return false;

    const row = { ...this.#blank };
    for (const [index, name] of this.#columns.entries()) row[name] = values[index];
    this.#rows.push(row);
    return true;
  }

  /** Marks the result as truncated, for an engine that detects an oversized row before reading it. */
  cutAtByteLimit(): void {
    this.#limitReached ??= '64 MiB';
  }

  result(changedRows = 0): QueryResult {
    const [columns, rows] = [this.#columns, this.#rows];
    const result = { columns, rowCount: columns.length > 0 ? rows.length : changedRows, rows };
    if (!this.#limitReached) return result;
    const truncated = `Cut at the limit of ${this.#limitReached}: these are only the first ${rows.length} rows. Narrow the query, aggregate, or read it in pages.`;
    return { truncated, ...result };
  }
}

/** Makes names unique: `id, id` becomes `id, id_2`. A generated name never collides with a name in the query. */
function distinct(names: readonly string[]): string[] {
  const written = new Set(names);
  const given = new Set<string>();
  for (const name of names) {
    let candidate = name;
    for (let number = 2; given.has(candidate) || (candidate !== name && written.has(candidate)); number++) {
      candidate = `${name}_${number}`;
    }
    given.add(candidate);
  }
  return [...given];
}

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value) + 2;
  return typeof value === 'object' && value !== null ? Buffer.byteLength(JSON.stringify(value)) : String(value).length;
}
