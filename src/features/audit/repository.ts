import type { Store } from '../../platform/store/store.js';
import { type Batch, unpack } from './batch.js';
import type { AuditEntry } from './entry.js';

const PAGE_BATCHES = 20;

interface StoredBatch {
  readonly id: number;
  readonly entries: AuditEntry[];
}

export class AuditRepository {
  constructor(private readonly store: Store) {}

  /** Ids increase in commit order across processes, so a reader that follows the log misses no batch. */
  async append(batches: readonly Batch[]): Promise<void> {
    await this.store.transact(async (database) => {
      const newest = await database
        .selectFrom('audit_batches')
        .select('id')
        .orderBy('id', 'desc')
        .limit(1)
        .executeTakeFirst();
      // Using the clock keeps ids increasing even after the table has been emptied.
      const first = Math.max((newest?.id ?? 0) + 1, Date.now());
      const rows = batches.map(({ packed, lastAt }, index) => ({
        id: first + index,
        last_at: lastAt,
        entries: packed,
      }));
      await database.insertInto('audit_batches').values(rows).execute();
    });
  }

  /**
   * Yields the batches beyond id `from` that have entries from `since` on. In descending order, it stops above id
   * `floor`.
   */
  async *batches(order: 'asc' | 'desc', from: number, since = 0, floor = 0): AsyncGenerator<StoredBatch> {
    for (let id = from; ; ) {
      const rows = await this.store.use((database) =>
        database
          .selectFrom('audit_batches')
          .select(['id', 'entries'])
          .where('id', '>', order === 'asc' ? id : floor)
          .where('id', '<', order === 'asc' ? Number.MAX_SAFE_INTEGER : id)
          .where('last_at', '>=', since)
          .orderBy('id', order)
          .limit(PAGE_BATCHES)
          .execute(),
      );
      for (const row of rows) {
        id = row.id;
        yield { id, entries: unpack(row.entries) };
      }
      if (rows.length < PAGE_BATCHES) return;
    }
  }

  /** Deletes only a few rows, to keep the transaction short. Returns whether there may be more. */
  async deleteSomeBefore(time: number): Promise<boolean> {
    const { numDeletedRows } = await this.store.transact((database) => {
      const old = database.selectFrom('audit_batches').select('id').where('last_at', '<', time).limit(PAGE_BATCHES);
      return database.deleteFrom('audit_batches').where('id', 'in', old).executeTakeFirstOrThrow();
    });
    return numDeletedRows > 0;
  }
}
