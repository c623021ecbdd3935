import pg, { type PoolClient } from 'pg';
import { serialize } from 'pg-protocol';
import type { PostgresConnection } from '../../../platform/postgres/client.js';
import { notAQuery } from '../errors.js';
import type { QueryResult } from '../rows.js';
import type { Account } from './account.js';
import type { Ban } from './reach.js';
import { commands, description, RoundTrip, statement } from './round-trip.js';
import { encode } from './values.js';

/**
 * `DISCARD ALL` drops advisory locks and prepared statements, which survive a rollback and could reach other callers.
 */
const ROLLBACK = commands('ROLLBACK', 'DISCARD ALL');
const COMMIT = commands('COMMIT', 'DISCARD ALL');
/** This is only an optimization. It saves the round trip that asks whether a statement returns rows. */
const PLAINLY_A_QUERY = /^\s*(select|with)\s/i;
/** A marker that is a syntax error everywhere except in a string or a comment. It also breaks a quoted identifier. */
const BREAKS_SYNTAX = '{"{';
const SYNTAX_ERROR = '42601';

/** One call's use of a connection. */
export class Transaction {
  /** Whether the connection was reset and can return to the pool. */
  leftClean = false;
  /** Before the commit is sent, a lost connection can't have changed any data. */
  commitSent = false;
  /** Whether the statement may have started, which makes a retry unsafe. */
  hasBegun = false;
  #current: RoundTrip | undefined;
  #cancelled = false;
  #stopReason: Error | undefined;

  constructor(
    private readonly client: PoolClient,
    private readonly account: Account,
    private readonly writable: boolean,
    /** The prefix for every message that contains the caller's SQL. */
    private readonly padding: string,
  ) {}

  async run(text: string, params: readonly unknown[], bans: readonly (Ban | undefined)[]): Promise<QueryResult> {
    try {
      for (const ban of bans) if (ban) await this.#enforce(ban, text);
      const types = await this.#examine(text, params);
      const messages = [
        this.account.begin,
        ...statement(
          this.padding + text,
          params.map((value, index) => encode(value, types[index])),
        ),
      ];
      const result = await (this.writable ? this.#write(messages) : this.#read(messages));
      this.leftClean ||= !this.#cancelled;
      return result;
    } catch (thrown) {
      this.hasBegun = this.commitSent || this.#current?.wasAnswered === true;
      if (thrown instanceof pg.DatabaseError && thrown.position) {
        thrown.position = String(Number(thrown.position) - this.padding.length);
      }
      await this.#rollBack();
      throw this.#stopReason ?? thrown;
    }
  }

  stop(reason: Error): void {
    this.#stopReason = reason;
    this.#cancel();
  }

  /** Marks each banned word and lets the server parse the result, so Toolyard never has to interpret quoting itself. */
  async #enforce({ words, refusal }: Ban, text: string): Promise<void> {
    const marked = text.replace(words, `$&${BREAKS_SYNTAX}`);
    if (marked === text) return;
    try {
      await this.#send(description(this.padding + marked)).done;
    } catch (thrown) {
      if (!(thrown instanceof pg.DatabaseError && /^(22|42)/.test(thrown.code ?? ''))) throw thrown;
      // Any other error comes after the syntax check, and means that a marker spoiled a literal such as JSON.
      if (thrown.code !== SYNTAX_ERROR) return;
      // If the unmarked statement is also invalid, report that error instead.
      await this.#send(description(this.padding + text)).done;
      throw refusal();
    }
  }

  /** Rejects commands in read-only mode, and returns the parameter types if an array parameter needs them. */
  async #examine(text: string, params: readonly unknown[]): Promise<number[]> {
    const mayRun = this.writable || PLAINLY_A_QUERY.test(text);
    if (mayRun && !params.some(Array.isArray)) return [];
    const roundTrip = this.#send(description(this.padding + text));
    await roundTrip.done;
    // A read-only transaction allows some commands whose effect outlasts it, such as PREPARE TRANSACTION.
    if (!mayRun && !roundTrip.returnsRows) throw notAQuery();
    return roundTrip.parameterTypes;
  }

  async #read(messages: Buffer[]): Promise<QueryResult> {
    const roundTrip = this.#send([...messages, ROLLBACK]);
    roundTrip.onFull = this.#cancel.bind(this);
    try {
      await roundTrip.done;
    } catch (thrown) {
      if (!roundTrip.isFull) throw thrown;
      await this.#rollBack();
    }
    return roundTrip.result();
  }

  /** The commit is a separate round trip, so that a cancelled call never commits. */
  async #write(messages: Buffer[]): Promise<QueryResult> {
    const roundTrip = this.#send(messages);
    await roundTrip.done;
    const commit = this.#send([COMMIT]);
    this.commitSent = true;
    await commit.done;
    return roundTrip.result();
  }

  #send(messages: Buffer[]): RoundTrip {
    if (this.#stopReason) throw this.#stopReason;
    this.#current = new RoundTrip(this.client, messages, this.account.arrayTypes);
    return this.#current;
  }

  async #rollBack(): Promise<void> {
    try {
      this.#current = new RoundTrip(this.client, [ROLLBACK]);
      await this.#current.done;
      this.leftClean = !this.#cancelled;
    } catch {
      // The caller then closes the connection, which also rolls back.
    }
  }

  #cancel(): void {
    if (this.#cancelled || !this.#current) return;
    this.#cancelled = true;
    cancel(this.client, this.#current.done);
  }
}

/** The server and PgBouncer use SQLSTATE classes 08 and 57P to report that the session has ended. */
export function isConnectionLoss(thrown: unknown): boolean {
  if (thrown instanceof pg.DatabaseError) return /^(08|57P)/.test(thrown.code ?? '') && thrown.severity !== 'ERROR';
  return (
    thrown instanceof Error &&
    ('syscall' in thrown || /^Connection terminated|not queryable|ended by the other party/.test(thrown.message))
  );
}

const REPEAT_MS = 200;
const GIVE_UP_MS = 5000;

/**
 * Cancels the query that `client` is running. The server ignores a cancel request that arrives before the query, so the
 * request is repeated until `running` settles. A late request could cancel the next query, so the connection must not
 * be reused.
 */
function cancel(client: PoolClient, running: Promise<unknown>): void {
  const { processID, secretKey } = client as PoolClient & { processID: number; secretKey: number };
  const request = (): void => {
    const other = (client.connection as unknown as PostgresConnection).another();
    const timer = setTimeout(() => other.stream.destroy(), GIVE_UP_MS);
    other.on('error', () => {}).on('end', () => clearTimeout(timer));
    // Keep the socket open, because PgBouncer drops a cancel request if its sender disconnects first.
    other.on('connect', () => other.stream.write(serialize.cancel(processID, secretKey)));
  };
  request();
  const repeating = setInterval(request, REPEAT_MS);
  const givingUp = setTimeout(() => client.connection.stream.destroy(), GIVE_UP_MS);
  const end = (): void => {
    clearInterval(repeating);
    clearTimeout(givingUp);
  };
  running.then(end, end);
}
