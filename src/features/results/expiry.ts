// Each function does a small amount of work and returns whether it is finished. This keeps transactions short.
import type { Database } from '../../platform/store/store.js';

const AT_ONCE = 16;
const REMEMBER_EXPIRY_MS = 7 * 24 * 60 * 60_000;

export async function expireDue(database: Database): Promise<boolean> {
  const due = await database
    .selectFrom('results')
    .select('id')
    .where('state', 'in', ['ready', 'writing'])
    .where('expires_at', '<=', Date.now())
    .limit(AT_ONCE)
    .execute();
  for (const { id } of due) await expire(database, id);
  await database
    .deleteFrom('results')
    .where('state', '=', 'expired')
    .where('expires_at', '<', Date.now() - REMEMBER_EXPIRY_MS)
    .execute();
  return due.length < AT_ONCE;
}

/** Expires the oldest results of the caller who uses the most space, so one caller cannot evict everyone else's. */
export async function makeRoom(database: Database, allowedBytes: number): Promise<boolean> {
  const ready = database.selectFrom('results').where('state', '=', 'ready');
  const holders = await ready
    .select(({ fn }) => ['owner', fn.sum<number>('bytes').as('held')])
    .groupBy('owner')
    .execute();
  for (let count = 0; count < AT_ONCE; count++) {
    const [largest] = holders.sort((a, b) => b.held - a.held);
    if (!largest || holders.reduce((sum, { held }) => sum + held, 0) <= allowedBytes) return true;
    const oldest = await ready
      .select(['id', 'bytes'])
      .where('owner', '=', largest.owner)
      .orderBy('created_at')
      .limit(1)
      .executeTakeFirstOrThrow();
    await expire(database, oldest.id);
    largest.held -= oldest.bytes;
  }
  return false;
}

async function expire(database: Database, id: string): Promise<void> {
  await database.deleteFrom('result_chunks').where('result_id', '=', id).execute();
  await database.updateTable('results').set({ state: 'expired' }).where('id', '=', id).execute();
}
