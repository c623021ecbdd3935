// Runs a conversation's turns one at a time. The queue is in the store, so that it works across processes.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../../core/errors.js';
import type { Database, Store } from '../../platform/store/store.js';
import type { Key } from './conversations.js';

/** If a ticket is not renewed for this long, its process is assumed to have died. */
const LEASE_MS = 10_000;
const RENEW_MS = 2000;
const POLL_MS = 20;
const MAX_QUEUED = 100;

/** Runs `write` in a transaction, unless the turn was cancelled or its ticket expired. */
type Commit = (write: (database: Database) => Promise<void>) => Promise<void>;

interface Waiter {
  readonly signal: AbortSignal;
  /** Called when the queue moves. */
  alive(): void;
}

/** Runs `work` after all earlier turns of this conversation have finished. */
export async function inTurn<T>(
  store: Store,
  key: Key,
  waiter: Waiter,
  work: (commit: Commit) => Promise<T>,
): Promise<T> {
  const id = randomUUID();
  await store.transact((database) => join(database, key, id));
  // A failed renewal is ignored here, because the commit checks the ticket again.
  const renewal = setInterval(() => store.transact((database) => renew(database, id)).catch(() => {}), RENEW_MS);
  try {
    for (let before = MAX_QUEUED; ; ) {
      waiter.signal.throwIfAborted();
      const ahead = (await store.use((database) => ticketsOf(database, key))).findIndex((ticket) => ticket.id === id);
      if (ahead === -1) throw lostTurn();
      if (ahead === 0) break;
      if (ahead < before) waiter.alive();
      before = ahead;
      await sleep(POLL_MS * ahead);
    }
    return await work((write) =>
      store.transact(async (database) => {
        waiter.signal.throwIfAborted();
        await renew(database, id);
        await write(database);
      }),
    );
  } finally {
    clearInterval(renewal);
    // If this fails, the ticket expires.
    await store
      .transact((database) => database.deleteFrom('conversation_tickets').where('id', '=', id).execute())
      .catch(() => {});
  }
}

async function join(database: Database, key: Key, id: string): Promise<void> {
  await database.deleteFrom('conversation_tickets').where('expires_at', '<=', Date.now()).execute();
  const queued = await ticketsOf(database, key);
  if (queued.length >= MAX_QUEUED) {
    throw new ToolError('RATE_LIMITED', `${MAX_QUEUED} turns of this conversation are waiting.`, { retryAfter: 5 });
  }
  await database
    .insertInto('conversation_tickets')
    .values({ ...key, id, position: (queued.at(-1)?.position ?? 0) + 1, expires_at: Date.now() + LEASE_MS })
    .execute();
}

function ticketsOf(database: Database, key: Key): Promise<{ id: string; position: number }[]> {
  return database
    .selectFrom('conversation_tickets')
    .select(['id', 'position'])
    .where((where) => where.and(key))
    .where('expires_at', '>', Date.now())
    .orderBy('position')
    .execute();
}

/** An expired ticket can't be renewed, because the next turn may have started. */
async function renew(database: Database, id: string): Promise<void> {
  const { numUpdatedRows } = await database
    .updateTable('conversation_tickets')
    .set({ expires_at: Date.now() + LEASE_MS })
    .where('id', '=', id)
    .where('expires_at', '>', Date.now())
    .executeTakeFirstOrThrow();
  if (!numUpdatedRows) throw lostTurn();
}

function lostTurn(): ToolError {
  return new ToolError(
    'UNAVAILABLE',
    'The gateway stalled, and this turn lost its place in the queue. Nothing was saved, so try again.',
  );
}
