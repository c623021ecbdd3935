import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kysely, SelectQueryBuilder } from 'kysely';
import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { Question } from '../../core/context.js';
import { ToolError } from '../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../core/json.js';
import { failureOf, type Outcome } from '../../core/outcome.js';
import type { Store } from '../store/store.js';
import {
  CALL_MIGRATIONS,
  type CallRequest,
  type CallRow,
  callOf,
  type Decision,
  digestOfJson,
  outcomeColumn,
  parseColumn,
  type StoredCall,
} from './record.js';

/** How long a call is kept after its last status change or heartbeat. */
const KEEP_MS = 24 * 3600_000;
/** A running call counts as lost after this long without a heartbeat. */
const ALIVE_MS = 15_000;
const HEARTBEAT_MS = 1000;
const FINISH_ATTEMPTS = 10;
const MAX_OPEN = 100;
const MAX_ENDED = 1000;
const MAX_ENDED_BYTES = 64 * 1024 ** 2;
const MAX_OUTCOME_BYTES = 16 * 1024 ** 2;
/** Applies separately to a request, to a call's open questions, and to its answers. */
const MAX_COLUMN_BYTES = 1024 ** 2;
const MAX_LISTED = 200;

type Tables = { calls: CallRow };

/** Receives what other processes do to a call that this process is running. */
export interface RunListener {
  cancelled?(): void;
  /** Called once for each answer. */
  answered?(key: string, answer: unknown): void;
}

/** Stores calls that outlive their request. Each status change is a conditional write, so only one process succeeds. */
export class StoredCalls {
  readonly #store: Store<Tables>;

  constructor(store: Store) {
    this.#store = store.withMigrations('toolyard calls', CALL_MIGRATIONS);
  }

  /** Stores a call that this process is running. Follow it with `keepAlive`. */
  start(caller: Principal, tool: string): Promise<StoredCall> {
    return this.#store.transact((database) => insert(database, caller, { tool, status: 'running' }));
  }

  /** Stores a call that waits for someone with `role`. A retry returns the same call until that call has ended. */
  hold(caller: Principal, tool: string, role: string, request: CallRequest): Promise<[StoredCall, isNew: boolean]> {
    const json = bounded(request, 'A call that needs approval');
    const digest = digestOfJson([caller.roles, tool, role, request.key, request.digest]);
    return this.#store.transact(async (database) => {
      const same = await openCallsOf(database, ownerOf(caller)).selectAll().where('digest', '=', digest).execute();
      if (same[0]) return [callOf(same[0]), false];
      return [await insert(database, caller, { tool, status: 'pending', role, digest, request: json }), true];
    });
  }

  /** Another caller's call gives the same error as an expired call, so that its existence is not revealed. */
  async read(id: string, caller: Principal): Promise<StoredCall> {
    const call = await this.find(id);
    if (call && ownerOf(call.caller) === ownerOf(caller)) return call;
    throw new ToolError('NOT_FOUND', 'You have no call with this id. A call is kept for 24 hours.');
  }

  /** Finds a call without checking who owns it. */
  async find(id: string): Promise<StoredCall | undefined> {
    const [row] = await this.#store.use((database) => unexpired(database).selectAll().where('id', '=', id).execute());
    return row && callOf(row);
  }

  /**
   * Lists other callers' calls that wait for one of `roles`, or for any role. Callers take turns, oldest call first.
   */
  async pending(approver: Principal, roles?: readonly string[]): Promise<StoredCall[]> {
    if (roles?.length === 0) return [];
    const rows = await this.#store.use((database) =>
      unexpired(database)
        .selectAll()
        .where('status', '=', 'pending')
        .where('owner', '!=', ownerOf(approver))
        .$if(roles !== undefined, (query) => query.where('role', 'in', roles ?? []))
        .orderBy(({ fn }) => fn.agg('row_number').over((over) => over.partitionBy('owner').orderBy('created_at')))
        .orderBy('created_at')
        .limit(MAX_LISTED)
        .execute(),
    );
    return rows.map(callOf);
  }

  /** Resolves with false if the call is no longer pending. */
  decide(id: string, decision: Decision): Promise<boolean> {
    const status = decision.isApproved ? 'approved' : 'denied';
    return this.#move(id, ['pending'], { status, decision: stringifyJson(decision) });
  }

  /** Takes an approved call, which no other process will then get. Follow it with `keepAlive`. */
  async claim(): Promise<StoredCall | undefined> {
    for (;;) {
      const [row] = await this.#store.use((database) =>
        unexpired(database).selectAll().where('status', '=', 'approved').orderBy('created_at').limit(1).execute(),
      );
      if (!row) return undefined;
      if (await this.#move(row.id, ['approved'], { status: 'running' })) return { ...callOf(row), status: 'running' };
    }
  }

  /** Resolves with false if the call has already ended. The process that runs it notices within a second. */
  async cancel(id: string, caller: Principal): Promise<boolean> {
    const { status } = await this.read(id, caller);
    return status !== 'unknown' && this.#move(id, ['pending', 'approved', 'running'], { status: 'cancelled' });
  }

  /** Sends heartbeats until `running` settles, and then stores its outcome. Rejects if the store stays down. */
  async keepAlive(id: string, running: Promise<Outcome>, listener: RunListener = {}): Promise<void> {
    const over = new AbortController();
    const beating = (async () => {
      while (await sleep(HEARTBEAT_MS, true, { signal: over.signal, ref: false }).catch(() => false)) {
        // A failed heartbeat is ignored, because the next may succeed.
        await this.#heartbeat(id, listener).catch(() => {});
      }
    })();
    const outcome = await running.finally(() => over.abort());
    await beating;
    for (let attempt = 1; ; attempt++, await sleep(HEARTBEAT_MS)) {
      try {
        return await this.#finish(id, outcome);
      } catch (failure) {
        if (attempt === FINISH_ATTEMPTS) throw failure;
      }
    }
  }

  /** Adds an open question to a running call. */
  ask(id: string, question: Question): Promise<void> {
    return this.#editQuestions(id, (questions, answers) => [{ ...questions, [question.key]: question }, answers]);
  }

  /** Answers open questions, by key. Any other key is ignored. */
  async answer(id: string, caller: Principal, given: JsonObject): Promise<void> {
    await this.read(id, caller);
    await this.#editQuestions(id, (questions, answers) => [
      Object.fromEntries(Object.entries(questions).filter(([key]) => !Object.hasOwn(given, key))),
      { ...answers, ...Object.fromEntries(Object.entries(given).filter(([key]) => Object.hasOwn(questions, key))) },
    ]);
  }

  async #heartbeat(id: string, listener: RunListener): Promise<void> {
    const { updated_at: _, ...times } = timesFromNow();
    const [row] = await this.#store.use((database) =>
      database.updateTable('calls').set(times).where('id', '=', id).returning(['status', 'answers']).execute(),
    );
    if (row?.status !== 'running') return listener.cancelled?.();
    if (row.answers === null) return;
    let taken: JsonObject = {};
    await this.#editQuestions(id, (questions, answers) => {
      taken = answers;
      return [questions, {}];
    });
    for (const [key, answer] of Object.entries(taken)) listener.answered?.(key, answer);
  }

  async #finish(id: string, outcome: Outcome): Promise<void> {
    const { success, metadata } = outcome.result;
    const tooLarge = `The tool ran and ${success ? 'succeeded' : 'failed'}, but its result is over 16 MiB, and was not kept.`;
    const fits = Buffer.byteLength(outcome.json) <= MAX_OUTCOME_BYTES;
    const json = outcomeColumn(fits ? outcome : failureOf(new ToolError('TOO_LARGE', tooLarge), metadata));
    await this.#store.transact(async (database) => {
      const [row] = await database
        .updateTable('calls')
        .set({ status: 'completed', outcome: json, questions: null, answers: null, ...timesFromNow() })
        .set((column) => ({ bytes: column('bytes', '+', Buffer.byteLength(json)) }))
        .where('id', '=', id)
        .where('status', '=', 'running')
        .returning('owner')
        .execute();
      if (row) await makeRoom(database, row.owner);
    });
  }

  #editQuestions(id: string, edit: (questions: JsonObject, answers: JsonObject) => JsonObject[]): Promise<void> {
    return this.#store.transact(async (database) => {
      const running = unexpired(database).where('id', '=', id).where('status', '=', 'running');
      const [row] = await running.select(['questions', 'answers']).execute();
      if (!row) return;
      const [questions, answers] = edit(parseColumn(row.questions) ?? {}, parseColumn(row.answers) ?? {}).map((all) =>
        Object.keys(all).length > 0 ? bounded(all, "A stored call's questions or answers") : null,
      );
      await database
        .updateTable('calls')
        .set({ questions, answers, updated_at: Date.now() })
        .where('id', '=', id)
        .execute();
    });
  }

  async #move(id: string, from: CallRow['status'][], change: Partial<CallRow>): Promise<boolean> {
    const moved = await this.#store.transact((database) =>
      database
        .updateTable('calls')
        .set({ ...change, ...timesFromNow() })
        .where('id', '=', id)
        .where('status', 'in', from)
        .where('expires_at', '>', Date.now())
        .returning('id')
        .execute(),
    );
    return moved.length > 0;
  }
}

type Query = SelectQueryBuilder<{ calls: CallRow }, 'calls', object>;

function unexpired(database: Kysely<Tables>): Query {
  return database.selectFrom('calls').where('expires_at', '>', Date.now());
}

function openCallsOf(database: Kysely<Tables>, owner: string): Query {
  return unexpired(database)
    .where('owner', '=', owner)
    .where((row) =>
      row.or([
        row('status', 'in', ['pending', 'approved']),
        row('status', '=', 'running').and('alive_until', '>=', Date.now()),
      ]),
    );
}

function timesFromNow(): Pick<CallRow, 'updated_at' | 'expires_at' | 'alive_until'> {
  const now = Date.now();
  return { updated_at: now, expires_at: now + KEEP_MS, alive_until: now + ALIVE_MS };
}

async function insert(
  database: Kysely<Tables>,
  { id, via, roles }: Principal,
  given: Pick<CallRow, 'tool' | 'status'> & Partial<CallRow>,
): Promise<StoredCall> {
  const owner = ownerOf({ id, via, roles });
  if ((await openCallsOf(database, owner).select('id').execute()).length >= MAX_OPEN) {
    throw new ToolError('RATE_LIMITED', `You have ${MAX_OPEN} calls that wait or run already. Let some end first.`);
  }
  await makeRoom(database, owner);
  const caller = JSON.stringify({ id, via, roles });
  const bytes = Buffer.byteLength(given.request ?? '');
  const row = { id: randomUUID(), owner, caller, bytes, created_at: Date.now(), ...timesFromNow(), ...given };
  return callOf(
    await database
      .insertInto('calls')
      .values(row as CallRow)
      .returningAll()
      .executeTakeFirstOrThrow(),
  );
}

/** Deletes expired calls, and this owner's oldest ended calls above the limits. Limits are per owner. */
async function makeRoom(database: Kysely<Tables>, owner: string): Promise<void> {
  await database.deleteFrom('calls').where('expires_at', '<=', Date.now()).execute();
  const ended = await unexpired(database)
    .select(['id', 'bytes'])
    .where('owner', '=', owner)
    .where('id', 'not in', openCallsOf(database, owner).select('id'))
    .orderBy('updated_at', 'desc')
    .execute();
  let total = 0;
  for (const [index, { id, bytes }] of ended.entries()) {
    total += bytes;
    if (index >= MAX_ENDED || total > MAX_ENDED_BYTES)
      await database.deleteFrom('calls').where('id', '=', id).execute();
  }
}

function bounded(value: unknown, what: string): string {
  const json = stringifyJson(value);
  if (Buffer.byteLength(json) <= MAX_COLUMN_BYTES) return json;
  throw new ToolError('TOO_LARGE', `${what} may take up to 1 MiB in the store. Send less.`);
}
