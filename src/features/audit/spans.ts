// The audit log's index. A span summarizes consecutive batches, so a search can skip spans that have no match.
// Spans are built later from the stored batches. This keeps writes cheap, and also covers batches from older releases.
import type { Kysely } from 'kysely';
import type { Migrations, Store } from '../../platform/store/store.js';
import type { AuditEntry } from './entry.js';
import type { AuditRepository } from './repository.js';
import { tallyOf } from './tally.js';

/** A span ends at whichever limit it reaches first. An idle gateway writes one batch per call, so both are needed. */
const SPAN_ENTRIES = 500;
const SPAN_BATCHES = 64;
const PAGE_SPANS = 40;

const MIGRATIONS: Migrations = [
  [
    `create table audit_spans (
      last_id bigint primary key, after_id bigint not null, first_at bigint not null, last_at bigint not null,
      tally text not null)`,
    'create index audit_spans_by_time on audit_spans (first_at, last_id)',
  ],
];

/**
 * Covers the batches after `after_id`, up to and including `last_id`. Each span starts where the previous span ends.
 */
interface Span {
  after_id: number;
  last_id: number;
  first_at: number;
  last_at: number;
  tally: string;
}

/** A range of batches. If the range is not indexed yet, only its ids are known. */
type Stretch = Span | (Pick<Span, 'after_id' | 'last_id'> & { tally?: undefined });

type Tables = { audit_spans: Span };

export class AuditSpans {
  readonly #store: Store<Tables>;

  constructor(store: Store) {
    this.#store = store.withMigrations('audit', MIGRATIONS);
  }

  /** Adds one span if there are enough unindexed batches. Returns whether there may be more. */
  async extend(repository: AuditRepository): Promise<boolean> {
    const after = (await this.#store.use((database) => edgeOf(database, 'desc')))?.last_id ?? 0;
    const all: AuditEntry[] = [];
    let batches = 0;
    for await (const { id, entries } of repository.batches('asc', after)) {
      all.push(...entries);
      if (++batches < SPAN_BATCHES && all.length < SPAN_ENTRIES) continue;
      const times = all.map(({ at }) => at);
      const span = { after_id: after, last_id: id, first_at: Math.min(...times), last_at: Math.max(...times) };
      const tally = tallyOf(all);
      await this.#store.transact(async (database) => {
        // Another replica may already have indexed these batches.
        if (((await edgeOf(database, 'desc'))?.last_id ?? 0) !== after) return;
        await database
          .insertInto('audit_spans')
          .values({ ...span, tally })
          .execute();
      });
      return true;
    }
    return false;
  }

  /** Yields ranges that cover the log up to batch `from`, newest first. It skips spans outside the time range. */
  async *stretches(from: number, since = 0, until = Number.MAX_SAFE_INTEGER): AsyncGenerator<Stretch> {
    const [oldest, newest] = await this.#store.use((database) =>
      Promise.all([edgeOf(database, 'asc'), edgeOf(database, 'desc')]),
    );
    const top = newest?.last_id ?? 0;
    yield { after_id: top, last_id: from };
    for (let below = top + 1, isFull = true; isFull; ) {
      const spans = await this.#store.use((database) =>
        database
          .selectFrom('audit_spans')
          .selectAll()
          .where('last_id', '<', below)
          .where('after_id', '<', from)
          .where('last_at', '>=', since)
          .where('first_at', '<', until)
          .orderBy('last_id', 'desc')
          .limit(PAGE_SPANS)
          .execute(),
      );
      for (const span of spans) {
        below = span.last_id;
        yield { ...span, last_id: Math.min(span.last_id, from) };
      }
      isFull = spans.length === PAGE_SPANS;
    }
    if (oldest) yield { after_id: 0, last_id: Math.min(oldest.after_id, from) };
  }

  /** Deletes a few of the oldest spans that start before `time`. Returns whether there may be more. */
  deleteSomeBefore(time: number): Promise<boolean> {
    return this.#store.transact(async (database) => {
      const spans = database.selectFrom('audit_spans').select('last_id');
      const old = await spans.where('first_at', '<', time).orderBy('first_at').limit(PAGE_SPANS).execute();
      if (old.length === 0) return false;
      const last = Math.max(...old.map((span) => span.last_id));
      await database.deleteFrom('audit_spans').where('last_id', '<=', last).execute();
      return true;
    });
  }
}

function edgeOf(
  database: Kysely<Tables>,
  order: 'asc' | 'desc',
): Promise<Pick<Span, 'after_id' | 'last_id'> | undefined> {
  const spans = database.selectFrom('audit_spans').select(['after_id', 'last_id']);
  return spans.orderBy('last_id', order).limit(1).executeTakeFirst();
}
