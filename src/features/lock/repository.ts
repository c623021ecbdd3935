import type { Kysely } from 'kysely';
import type { Store } from '../../platform/store/store.js';
import { changesBetween } from './changes.js';
import type { Change, PastChange } from './report.js';
import { isPersonal, type Snapshot } from './snapshot.js';

const KEPT_CHANGES = 500;
const KEPT_PERSONAL_ITEMS = 2000;

export const migrations = [
  [
    'create table lock_snapshots (source text primary key, items text not null)',
    'create table lock_changes (id integer primary key, change text not null)',
  ],
];

interface Tables {
  lock_snapshots: { source: string; items: string };
  lock_changes: { id: number; change: string };
}

export function lastSeen(store: Store, source: string): Promise<Snapshot | undefined> {
  return store.withTables<Tables>().use((database) => readSnapshot(database, source));
}

/**
 * Saves a snapshot, and returns the changes since any replica last saved one. A source's first snapshot has no changes.
 */
export function remember(store: Store, source: string, now: Snapshot): Promise<Change[]> {
  return store.withTables<Tables>().transact(async (database) => {
    const before = await readSnapshot(database, source);
    const changes = before ? changesBetween(source, before, now) : [];
    if (before && changes.length === 0) return [];
    const personal = [...(before ?? [])].filter(([label]) => isPersonal(label)).slice(-KEPT_PERSONAL_ITEMS);
    const items = JSON.stringify([...new Map([...personal, ...now])]);
    await database
      .insertInto('lock_snapshots')
      .values({ source, items })
      .onConflict((conflict) => conflict.column('source').doUpdateSet({ items }))
      .execute();
    if (changes.length > 0) await addToHistory(database, changes);
    return changes;
  });
}

export async function readHistory(store: Store): Promise<PastChange[]> {
  const rows = await store
    .withTables<Tables>()
    .use((database) => database.selectFrom('lock_changes').select('change').orderBy('id', 'desc').execute());
  return rows.map(({ change }) => JSON.parse(change));
}

async function readSnapshot(database: Kysely<Tables>, source: string): Promise<Snapshot | undefined> {
  const query = database.selectFrom('lock_snapshots').select('items').where('source', '=', source);
  const row = await query.executeTakeFirst();
  return row && new Map(JSON.parse(row.items));
}

async function addToHistory(database: Kysely<Tables>, changes: readonly Change[]): Promise<void> {
  const last = await database.selectFrom('lock_changes').select('id').orderBy('id', 'desc').limit(1).executeTakeFirst();
  const at = Date.now();
  let id = last?.id ?? 0;
  const newestLast = changes.slice(0, KEPT_CHANGES).toReversed();
  const rows = newestLast.map((change) => ({ id: ++id, change: JSON.stringify({ ...change, at }) }));
  await database.insertInto('lock_changes').values(rows).execute();
  await database
    .deleteFrom('lock_changes')
    .where('id', '<=', id - KEPT_CHANGES)
    .execute();
}
