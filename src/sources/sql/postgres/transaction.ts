import pg, { type PoolClient } from 'pg';
import { queryFailed } from '../errors.js';
import type { QueryResult } from '../rows.js';
import type { Account } from './account.js';
import { cancel } from './cancel.js';
import { commands, description, Exchange, statement } from './exchange.js';
import { encode } from './types.js';

/** Advisory locks and prepared statements outlive a rollback, and under PgBouncer would reach other clients. */
const ROLLBACK = commands('ROLLBACK', 'DISCARD ALL');
const COMMIT = commands('COMMIT', 'DISCARD ALL');
/** Not a guard: it only spares the round trip that asks whether a statement is a query. */
const PLAINLY_A_QUERY = /^\s*(select|with)\s/i;
/** The ways to reach `set_config`: by name, escaped, through a function that runs SQL, or by updating `pg_settings`. */
const REACHES_SET_CONFIG =
  /\b(set_config|query_to_xml\w*|ts_stat|ts_rewrite|crosstab\d?|connectby|xpath_table)\b|\bU&"|^(?=.*\bupdate\b).*\bpg_settings\b/is;

/** One call's use of a connection. */
export class Transaction {
  /** Whether the connection is known to be as it was found. */
  leftClean = false;
  /** Until then, a lost connection has changed nothing. */
  commitSent = false;
  #current: Exchange | undefined;
  #cancelled = false;
  #stopReason: Error | undefined;

  constructor(
    private readonly client: PoolClient,
    private readonly account: Account,
    private readonly writable: boolean,
  ) {}

  async run(text: string, params: readonly unknown[]): Promise<QueryResult> {
    try {
      const types = await this.#examine(text, params);
      const messages = [
        this.account.begin,
        ...statement(
          text,
          params.map((value, index) => encode(value, types[index])),
        ),
      ];
      const result = await (this.writable ? this.#write(messages) : this.#read(messages));
      this.leftClean ||= !this.#cancelled;
      return result;
    } catch (thrown) {
      await this.#rollBack();
      throw this.#stopReason ?? thrown;
    }
  }

  stop(reason: Error): void {
    this.#stopReason = reason;
    this.#cancel();
  }

  /** Gives the parameters' types, where they matter. */
  async #examine(text: string, params: readonly unknown[]): Promise<number[]> {
    if (this.account.canEscape && REACHES_SET_CONFIG.test(text)) {
      throw queryFailed(
        'Up to PostgreSQL 15, a query that can reach set_config needs an account with no right to change sequences.',
      );
    }
    const mayRun = this.writable || PLAINLY_A_QUERY.test(text);
    if (mayRun && !params.some(Array.isArray)) return [];
    const exchange = this.#send(description(text));
    await exchange.done;
    // A read-only transaction allows some commands whose effect outlasts it, such as PREPARE TRANSACTION.
    if (!mayRun && !exchange.returnsRows) {
      throw queryFailed('This database is read-only here, so only a statement that returns rows can run.');
    }
    return exchange.parameterTypes;
  }

  async #read(messages: Buffer[]): Promise<QueryResult> {
    const exchange = this.#send([...messages, ROLLBACK]);
    exchange.onFull = this.#cancel.bind(this);
    try {
      await exchange.done;
    } catch (thrown) {
      if (!exchange.isFull) throw thrown;
      await this.#rollBack();
    }
    return exchange.result();
  }

  /** The commit has a round trip of its own, so that a call that was stopped never sends it. */
  async #write(messages: Buffer[]): Promise<QueryResult> {
    const exchange = this.#send(messages);
    await exchange.done;
    const commit = this.#send([COMMIT]);
    this.commitSent = true;
    await commit.done;
    return exchange.result();
  }

  #send(messages: Buffer[]): Exchange {
    if (this.#stopReason) throw this.#stopReason;
    this.#current = new Exchange(this.client, messages, this.account.arrayTypes);
    return this.#current;
  }

  async #rollBack(): Promise<void> {
    try {
      this.#current = new Exchange(this.client, [ROLLBACK]);
      await this.#current.done;
      this.leftClean = !this.#cancelled;
    } catch {
      // The connection is then closed, which rolls back as well.
    }
  }

  #cancel(): void {
    if (this.#cancelled || !this.#current) return;
    this.#cancelled = true;
    cancel(this.client, this.#current.done);
  }
}

/** Classes 08 and 57P are the server's or PgBouncer's word that the session is over. */
export function isConnectionLoss(thrown: unknown): boolean {
  if (thrown instanceof pg.DatabaseError) return /^(08|57P)/.test(thrown.code ?? '') && thrown.severity !== 'ERROR';
  return (
    thrown instanceof Error &&
    ('syscall' in thrown || /^Connection terminated|not queryable|ended by the other party/.test(thrown.message))
  );
}
