import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditEntry } from './entry.js';
import type { AuditRepository } from './repository.js';

const POLL_MS = 250;

interface AuditQuery {
  matches(entry: AuditEntry): boolean;
  /** Milliseconds since 1970. */
  since: number;
  /** How many of the entries that are there already. */
  limit: number;
  /** Goes on with new entries until this aborts. */
  follow?: AbortSignal;
}

/** The newest entries that match, oldest first. */
export async function* findEntries(
  repository: AuditRepository,
  { matches, since, limit, follow }: AuditQuery,
): AsyncGenerator<AuditEntry> {
  const isWanted = (entry: AuditEntry): boolean => entry.at >= since && matches(entry);
  const found: AuditEntry[] = [];
  let newest = 0;
  for await (const { id, entries } of repository.batches('desc', Number.MAX_SAFE_INTEGER, since)) {
    newest ||= id;
    found.push(...entries.filter(isWanted).reverse());
    if (found.length >= limit) break;
  }
  yield* found.slice(0, limit).reverse();

  while (follow && !follow.aborted) {
    await sleep(POLL_MS);
    for await (const { id, entries } of repository.batches('asc', newest, since)) {
      newest = id;
      yield* entries.filter(isWanted);
    }
  }
}
