import type { Connection, FieldDef, PoolClient, Submittable } from 'pg';
import { serialize } from 'pg-protocol';
import { MAX_BYTES, MAX_ROWS, type QueryResult, RowCollector } from '../rows.js';
import { type ArrayTypes, type Decode, decoderFor } from './values.js';

const SYNC = serialize.sync();
/**
 * An empty statement that the server answers at once. The answer shows that the connection was alive, even if the next
 * statement is terminated while its parsing waits for a lock.
 */
const SIGN_OF_LIFE = Buffer.concat([commands(''), serialize.flush()]);

/** Encodes statements that have no parameters and return no rows. */
export function commands(...texts: string[]): Buffer {
  return Buffer.concat(texts.flatMap((text) => [serialize.parse({ text }), serialize.bind(), serialize.execute()]));
}

/** Encodes one statement. The server stops one row beyond the limit, which shows that the result was truncated. */
export function statement(text: string, values: (string | Buffer | null)[]): Buffer[] {
  return [
    serialize.parse({ text }),
    serialize.bind({ values }),
    serialize.describe({ type: 'P' }),
    serialize.execute({ rows: MAX_ROWS + 1 }),
  ];
}

/** Asks for a statement's columns and parameter types, without running it. */
export function description(text: string): Buffer[] {
  return [SIGN_OF_LIFE, serialize.parse({ text }), serialize.describe({ type: 'S' })];
}

/**
 * Sends messages that end in a single Sync, and collects the responses. PgBouncer keeps such a group on one server
 * connection. `pg` calls the `handle…` methods as the responses arrive.
 */
export class RoundTrip implements Submittable {
  readonly done: Promise<void>;
  parameterTypes: number[] = [];
  /** Whether a single row exceeded the size limit. The connection is then closed to avoid buffering the row. */
  overflowed = false;
  isFull = false;
  /** Whether the server has completed at least one of the commands. */
  wasAnswered = false;
  onFull: (() => void) | undefined;

  #collector: RowCollector | undefined;
  #decoders: Decode[] = [];
  #changedRows = 0;
  #bytesSinceRow = 0;
  #failure: unknown;
  #settle!: (failure: unknown) => void;

  constructor(
    private readonly client: PoolClient,
    private readonly messages: Buffer[],
    private readonly arrayTypes: ArrayTypes = {},
  ) {
    const { connection } = client;
    const count = (chunk: Buffer): void => this.#count(chunk.length);
    const keepTypes = ({ dataTypeIDs }: { dataTypeIDs: number[] }): void => {
      this.parameterTypes = dataTypeIDs;
    };
    connection.on('parameterDescription', keepTypes).stream.on('data', count);
    this.done = new Promise((resolve, reject) => {
      const settle = (failure: unknown): void => {
        connection.off('parameterDescription', keepTypes).stream.off('data', count);
        if (failure) reject(failure);
        else resolve();
      };
      this.#settle = settle;
    });
    client.query(this);
  }

  get returnsRows(): boolean {
    return this.#collector !== undefined;
  }

  result(): QueryResult {
    return (this.#collector ?? new RowCollector([])).result(this.#changedRows);
  }

  submit(connection: Connection): void {
    connection.stream.write(Buffer.concat([...this.messages, SYNC]));
  }

  handleRowDescription({ fields }: { fields: FieldDef[] }): void {
    this.#collector = new RowCollector(fields.map(({ name }) => name));
    this.#decoders = fields.map(({ dataTypeID }) => decoderFor(dataTypeID, this.arrayTypes));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    this.#bytesSinceRow = 0;
    if (this.isFull || this.#failure || !this.#collector) return;
    try {
      const values = this.#decoders.map((decode, index) => {
        const text = fields[index];
        return typeof text === 'string' ? decode(text) : null;
      });
      if (!this.#collector.add(values)) this.#fill();
    } catch (thrown) {
      // Throwing here would cause an uncaught exception in the socket's event handler.
      this.#failure = thrown;
    }
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.wasAnswered = true;
    const [count] = /\d+$/.exec(text) ?? [];
    if (count) this.#changedRows = Number(count);
  }

  handleCopyData(): void {
    this.#failure ??= new Error('COPY to the client is not supported. Use SELECT.');
  }

  handleCopyInResponse(): void {
    this.client.connection.stream.destroy(new Error('COPY from the client is not supported. Use INSERT.'));
  }

  handlePortalSuspended(): void {}

  handleEmptyQuery(): void {
    this.wasAnswered = true;
  }

  handleError(error: Error): void {
    this.#settle(error);
  }

  handleReadyForQuery(): void {
    this.#settle(this.#failure);
  }

  #fill(): void {
    this.isFull = true;
    this.onFull?.();
  }

  #count(bytes: number): void {
    this.#bytesSinceRow += bytes;
    if (this.#bytesSinceRow <= MAX_BYTES || this.overflowed) return;
    this.overflowed = true;
    this.#collector?.cutAtByteLimit();
    if (this.#collector) this.#fill();
    this.client.connection.stream.destroy(new Error('One row is over the limit of 64 MiB.'));
  }
}
