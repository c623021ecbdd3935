import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../../core/errors.js';
import {
  type CallFilter,
  type CallLog,
  type CallPage,
  type Grouping,
  PAGE_CALLS,
  type UsageSums,
} from '../../platform/call-log.js';
import { callMatcher, traitsMatcher, UsageTable } from '../../platform/call-search.js';
import type { AuditEntry } from './entry.js';
import type { AuditRepository } from './repository.js';
import type { AuditSpans } from './spans.js';
import { readTally } from './tally.js';

const POLL_MS = 250;
const TURN_MS = 4;
const NEWEST = Number.MAX_SAFE_INTEGER - 1;

/** Reads the log of every process on the store. */
export class AuditQuery implements CallLog {
  #turnBegan = 0;

  constructor(
    private readonly repository: AuditRepository,
    private readonly spans: AuditSpans,
  ) {}

  async page(filter: CallFilter, before = `${NEWEST}.0`): Promise<CallPage> {
    const [, id, index] = /^(\d{1,16})\.(\d{1,9})$/.exec(before) ?? [];
    if (!id) throw new ToolError('INVALID_INPUT', '`before` is not a valid cursor for the audit log.');
    const calls: AuditEntry[] = [];
    let older: string | undefined;
    for await (const { entry, place } of this.#matching(filter, Number(id), Number(index))) {
      if (calls.length === PAGE_CALLS) return { calls, older };
      calls.push({ ...entry, arguments: undefined });
      older = place;
    }
    return { calls };
  }

  async usage(filter: CallFilter, by: Grouping): Promise<UsageSums> {
    const { since = 0, until = NEWEST } = filter;
    const [table, hasTraits, matches] = [new UsageTable(by), traitsMatcher(filter), callMatcher(filter)];
    for await (const stretch of this.spans.stretches(NEWEST, since, until)) {
      if (stretch.tally !== undefined && stretch.first_at >= since && stretch.last_at < until) {
        readTally(stretch.tally, (traits, ms, count) => hasTraits(traits) && table.add(traits, ms, count));
        await this.#yieldIfDue();
        continue;
      }
      for await (const { entries } of this.repository.batches('desc', stretch.last_id + 1, since, stretch.after_id)) {
        for (const entry of entries) if (matches(entry)) table.add(entry, entry.duration);
        await this.#yieldIfDue();
      }
    }
    return { usage: table.rows() };
  }

  /**
   * Yields the newest `limit` matches, oldest first. With `follow`, it then yields new matches until that signal
   * aborts.
   */
  async *tail(filter: CallFilter, limit: number, follow?: AbortSignal): AsyncGenerator<AuditEntry> {
    let newest: number = (await this.repository.batches('desc', NEWEST).next()).value?.id ?? 0;
    const found: AuditEntry[] = [];
    for await (const { entry } of this.#matching(filter, newest + 1, 0)) if (found.push(entry) >= limit) break;
    yield* found.slice(0, limit).reverse();

    const matches = callMatcher(filter);
    while (follow && !follow.aborted) {
      await sleep(POLL_MS);
      for await (const { id, entries } of this.repository.batches('asc', newest, filter.since)) {
        newest = id;
        yield* entries.filter(matches);
      }
    }
  }

  /** Yields the matches written before entry `fromIndex` of batch `fromId`, newest first. */
  async *#matching(
    filter: CallFilter,
    fromId: number,
    fromIndex: number,
  ): AsyncGenerator<{ entry: AuditEntry; place: string }> {
    const [hasTraits, matches] = [traitsMatcher(filter), callMatcher(filter)];
    for await (const { tally, after_id, last_id } of this.spans.stretches(fromId, filter.since, filter.until)) {
      await this.#yieldIfDue();
      let mayMatch = tally === undefined;
      if (tally !== undefined) {
        readTally(tally, (traits) => {
          mayMatch ||= hasTraits(traits);
        });
      }
      if (!mayMatch) continue;
      for await (const { id, entries } of this.repository.batches('desc', last_id + 1, filter.since, after_id)) {
        for (let index = Math.min(entries.length, id === fromId ? fromIndex : entries.length); index-- > 0; ) {
          const entry = entries[index] as AuditEntry;
          if (matches(entry)) yield { entry, place: `${id}.${index}` };
        }
        await this.#yieldIfDue();
      }
    }
  }

  /** SQLite queries are synchronous, so a long search must yield to the event loop or it would block every call. */
  async #yieldIfDue(): Promise<void> {
    if (performance.now() - this.#turnBegan < TURN_MS) return;
    await nextTurn();
    this.#turnBegan = performance.now();
  }
}
