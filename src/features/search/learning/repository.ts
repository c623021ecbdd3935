import { createHmac } from 'node:crypto';
import { sql } from 'kysely';
import { type Database, type Store, sharedSecret } from '../../../platform/store/store.js';
import type { Credit } from './trails.js';

const MAX_ROWS = 100_000;
const MAX_WEIGHT = 10;
const KEEP_MS = 90 * 86_400_000;
const PRUNE_EVERY_ROWS = 1000;
/** A digest is so short that many words share it, so a secret cannot be recovered from it. */
const TERM_BYTES = 3;

export interface Lesson extends Credit {
  readonly caller: string;
  readonly tool: string;
}

/** How strongly a term has led to a tool. `term` is an index into the requested terms. */
export interface Link {
  readonly term: number;
  readonly tool: string;
  readonly weight: number;
}

/** Which terms led each caller to which tools. Terms and callers are stored only as keyed digests. */
export class LessonRepository {
  #key: string | undefined;
  #rowsSincePruning = Infinity;

  constructor(
    private readonly store: Store,
    private readonly maxRows = MAX_ROWS,
  ) {}

  /**
   * The caller's own lessons count in full. Other callers add at most 1 each, and the largest of those is ignored so
   * that no single caller can sway others.
   */
  async read(caller: string, terms: readonly string[]): Promise<Link[]> {
    const { own, digests } = await this.#digest(caller, terms);
    const vote = sql`case when caller = ${own} then 0 when weight > 1 then 1 else weight end`;
    const { rows } = await this.store.use((database) =>
      sql<Link>`
        select term, tool, sum(case when caller = ${own} then weight else 0 end) + sum(${vote}) - max(${vote}) as weight
        from search_lessons where term in (${sql.join(digests)}) and used_at > ${Date.now() - KEEP_MS}
        group by term, tool`.execute(database),
    );
    return rows
      .filter(({ weight }) => weight > 0)
      .map(({ term, tool, weight }) => ({ term: digests.indexOf(Number(term)), tool, weight }));
  }

  async write(lessons: readonly Lesson[]): Promise<void> {
    const digested: (Lesson & { own: string; digests: number[] })[] = [];
    for (const lesson of lessons) digested.push({ ...lesson, ...(await this.#digest(lesson.caller, lesson.terms)) });
    await this.store.transact(async (database) => {
      for (const { own, digests, tool, weight } of digested) {
        const rows = [...new Set(digests)].map((term) => sql`(${term}, ${tool}, ${own}, ${weight}, ${Date.now()})`);
        const sum = sql`search_lessons.weight + excluded.weight`;
        await sql`
          insert into search_lessons (term, tool, caller, weight, used_at) values ${sql.join(rows)}
          on conflict (term, tool, caller) do update set used_at = excluded.used_at,
            weight = case when ${sum} > ${MAX_WEIGHT} then ${MAX_WEIGHT} else ${sum} end`.execute(database);
        this.#rowsSincePruning += rows.length;
      }
      if (this.#rowsSincePruning >= Math.min(PRUNE_EVERY_ROWS, this.maxRows / 100)) await this.#prune(database);
    });
  }

  /** Deletes expired rows. Above the row limit, it also deletes the oldest rows of the callers who have the most. */
  async #prune(database: Database): Promise<void> {
    this.#rowsSincePruning = 0;
    await sql`delete from search_lessons where used_at <= ${Date.now() - KEEP_MS}`.execute(database);
    const { rows } = await sql<{ caller: string; held: number }>`
      select caller, cast(count(*) as integer) as held from search_lessons group by caller order by held desc`.execute(
      database,
    );
    let excess = rows.reduce((sum, { held }) => sum + Number(held), 0) - this.maxRows;
    const fairShare = Math.floor(this.maxRows / rows.length);
    for (const { caller, held } of rows) {
      if (excess <= 0) break;
      const count = Math.min(excess, Number(held) - fairShare);
      excess -= count;
      await sql`
        delete from search_lessons where (term, tool, caller) in (
          select term, tool, caller from search_lessons where caller = ${caller} order by used_at limit ${count})`.execute(
        database,
      );
    }
  }

  async #digest(caller: string, terms: readonly string[]): Promise<{ own: string; digests: number[] }> {
    this.#key ??= await sharedSecret(this.store, 'search');
    const key = this.#key;
    const digestOf = (text: string): Buffer => createHmac('sha256', key).update(text).digest();
    return {
      own: digestOf(`caller ${caller}`).toString('base64url', 0, 12),
      digests: terms.map((term) => digestOf(`term ${term}`).readUIntBE(0, TERM_BYTES)),
    };
  }
}
