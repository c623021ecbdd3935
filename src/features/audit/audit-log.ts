import { setImmediate as nextTurn } from 'node:timers/promises';
import { ANONYMOUS } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { messageOf } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import type { CallRecord, DecisionRecord, Middleware, Refusal } from '../../core/middleware.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import type { Store } from '../../platform/store/store.js';
import { type AuditEntry, decisionEntry, entryOf } from './entry.js';
import type { AuditSettings } from './plugin.js';
import { AuditQuery } from './query.js';
import { AuditQueue } from './queue.js';
import { AuditRepository } from './repository.js';
import { AuditSpans } from './spans.js';

const MINUTE_MS = 60_000;
const ANONYMOUS_REFUSALS_PER_MINUTE = 60;

/** Records calls and rejected requests, and deletes entries older than `audit.keep`. */
export class AuditLog implements Middleware {
  readonly queue: AuditQueue;
  readonly #repository: AuditRepository;
  readonly #spans: AuditSpans;
  readonly #parents = new WeakSet<Call>();
  readonly #timer = setInterval(() => {
    this.#recordSkippedRefusals();
    this.#tidySoon();
  }, MINUTE_MS).unref();
  #anonymousRefusals = 0;
  #tidying: Promise<void> | undefined;
  #isClosed = false;

  constructor(
    store: Store,
    private readonly redactor: Redactor,
    private readonly log: Logger,
    /** Returns undefined while the audit log is turned off. */
    private readonly settings: () => AuditSettings | undefined,
  ) {
    this.#repository = new AuditRepository(store);
    this.#spans = new AuditSpans(store);
    this.queue = new AuditQueue((batches) => this.#repository.append(batches), log);
  }

  record(record: CallRecord): void {
    const settings = this.settings();
    if (!settings) return;
    const isAnonymousRefusal =
      record.call.principal.via === 'anonymous' &&
      (record.forbidden || record.source === undefined || record.error?.code === 'UNAUTHENTICATED');
    if (isAnonymousRefusal && !this.#mayRecordRefusal()) return;
    const entry = entryOf(record, this.redactor, settings.arguments && !isAnonymousRefusal);
    if (record.call.parent) this.#parents.add(record.call.parent);
    if (this.#parents.has(record.call)) entry.hasChildren = true;
    this.queue.add(entry);
  }

  /** Returns undefined while the audit log is turned off. */
  query(): AuditQuery | undefined {
    if (!this.settings()) return undefined;
    this.#tidySoon();
    return new AuditQuery(this.#repository, this.#spans);
  }

  refused({ route, code, address }: Refusal): void {
    if (!this.settings() || !this.#mayRecordRefusal()) return;
    this.queue.add(requestEntry({ name: route, outcome: code, address }));
  }

  decided(decision: DecisionRecord): void {
    if (this.settings()) this.queue.add(decisionEntry(decision, this.redactor));
  }

  counters(): { name: string; help: string; value: number }[] {
    return [
      { name: 'toolyard_audit_written_total', help: 'Audit entries stored.', value: this.queue.written },
      { name: 'toolyard_audit_dropped_total', help: 'Audit entries lost to a full queue.', value: this.queue.dropped },
    ];
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.#recordSkippedRefusals();
    await this.queue.close();
    // A short-lived process exits before the timer fires, so it cleans up here.
    await (this.#tidying ?? (this.queue.written > 0 && this.#tidy()));
  }

  /** Anonymous callers can cause unlimited rejections, so beyond a limit per minute we only count them. */
  #mayRecordRefusal(): boolean {
    return ++this.#anonymousRefusals <= ANONYMOUS_REFUSALS_PER_MINUTE;
  }

  #recordSkippedRefusals(): void {
    const count = this.#anonymousRefusals - ANONYMOUS_REFUSALS_PER_MINUTE;
    this.#anonymousRefusals = 0;
    if (count > 0)
      this.queue.add({ ...requestEntry({ name: 'further refusals', outcome: 'UNAUTHENTICATED' }), kind: 'gap', count });
  }

  #tidySoon(): void {
    this.#tidying ??= this.#tidy().finally(() => {
      this.#tidying = undefined;
    });
  }

  /** Deletes expired entries and indexes new ones, in small steps. */
  async #tidy(): Promise<void> {
    const keep = this.settings()?.keep;
    if (!keep) return;
    const time = Date.now() - keep;
    const steps = [
      () => this.#repository.deleteSomeBefore(time),
      () => this.#spans.deleteSomeBefore(time),
      () => this.#spans.extend(this.#repository),
    ];
    try {
      for (const step of steps) while ((await step()) && !this.#isClosed) await nextTurn();
    } catch (failure) {
      this.log.warn(`Audit entries were not deleted or indexed: ${messageOf(failure)}`);
    }
  }
}

function requestEntry(fields: Pick<AuditEntry, 'name' | 'outcome' | 'address'>): AuditEntry {
  return { at: Date.now(), caller: ANONYMOUS.id, via: ANONYMOUS.via, kind: 'request', ...fields };
}
