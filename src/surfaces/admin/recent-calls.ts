import { randomUUID } from 'node:crypto';
import { ANONYMOUS } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { type CallRecord, type Middleware, outcomeCode, type Refusal } from '../../core/middleware.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import {
  type CallFilter,
  type CallLog,
  type CallPage,
  type Grouping,
  type LoggedCall,
  PAGE_CALLS,
  type UsageSums,
} from '../../platform/call-log.js';
import { callMatcher, UsageTable } from '../../platform/call-search.js';
import { Traffic } from './traffic.js';

const KEPT_CALLS = 1000;
const MAX_TEXT_LENGTH = 2000;

type Slot = LoggedCall & { seq: number };

/** A ring buffer. Its slots are reused, and never reference a call or its input. */
class Ring {
  readonly slots: Slot[] = [];
  #taken = 0;

  take(seq: number): Slot {
    const index = this.#taken++ % KEPT_CALLS;
    this.slots[index] ??= { seq, at: 0, kind: 'request', name: '', caller: ANONYMOUS.id, outcome: '' };
    const slot = this.slots[index];
    slot.seq = seq;
    slot.at = Date.now();
    return slot;
  }
}

/** The latest calls of this process. Successes, failures and refusals are kept apart, so that none crowds out another. */
export class RecentCalls implements Middleware, CallLog {
  readonly traffic = new Traffic();
  readonly #successes = new Ring();
  readonly #failures = new Ring();
  readonly #refusals = new Ring();
  readonly #parents = new WeakSet<Call>();
  readonly #run = randomUUID();
  #last = 0;

  constructor(private readonly redactor: Redactor) {}

  record(record: CallRecord): void {
    const { call, error } = record;
    const { duration, resolveMs, credentialsMs, executeMs } = call.report;
    const slot = (error ? this.#failures : this.#successes).take(++this.#last);
    slot.kind = record.kind;
    slot.name = this.#bounded(record.name);
    slot.source = record.source;
    slot.caller = call.principal.id;
    slot.duration = duration;
    slot.resolveMs = resolveMs;
    slot.credentialsMs = credentialsMs;
    slot.executeMs = executeMs;
    slot.outcome = error ? this.#bounded(outcomeCode(record)) : 'OK';
    slot.message = error && this.#bounded(String(error.message));
    slot.parentId = call.parent?.executionId;
    slot.hasChildren = this.#parents.has(call);
    slot.executionId = slot.hasChildren ? call.executionId : undefined;
    if (call.parent) this.#parents.add(call.parent);
    this.traffic.count(slot.at, duration, error !== undefined);
  }

  refused({ route, code, address }: Refusal): void {
    Object.assign(this.#refusals.take(++this.#last), { name: route, outcome: code, address });
  }

  async page(filter: CallFilter, before = ''): Promise<CallPage> {
    const [run, seq] = before.split('.');
    // A cursor from before a restart is ignored.
    const end = run === this.#run ? Number(seq) : Number.POSITIVE_INFINITY;
    const kept = this.#kept();
    const matches = callMatcher(filter);
    const found = kept.filter((slot) => slot.seq < end && matches(slot)).sort((a, b) => b.seq - a.seq);
    const calls = found.slice(0, PAGE_CALLS).map(({ name, message, ...rest }) => ({
      ...rest,
      name: this.redactor.forLog(name),
      message: message && this.redactor.forLog(message),
    }));
    const older = found.length > PAGE_CALLS ? `${this.#run}.${calls.at(-1)?.seq}` : undefined;
    return { calls, older, forgotten: this.#last - kept.length };
  }

  async usage(filter: CallFilter, by: Grouping): Promise<UsageSums> {
    const table = new UsageTable(by);
    for (const slot of this.#kept().filter(callMatcher(filter))) table.add(slot, slot.duration);
    const usage = table.rows().map((row) => ({ ...row, key: this.redactor.forLog(row.key) }));
    return { usage, forgotten: this.#last - this.#kept().length };
  }

  #kept(): Slot[] {
    return [...this.#successes.slots, ...this.#failures.slots, ...this.#refusals.slots];
  }

  #bounded(text: string): string {
    if (text.length <= MAX_TEXT_LENGTH) return text;
    // Truncating could split a secret, so redaction comes first. The result is copied because a slice would keep the
    // whole string in memory.
    return structuredClone(`${this.redactor.forLog(text.slice(0, 8 * MAX_TEXT_LENGTH)).slice(0, MAX_TEXT_LENGTH)}…`);
  }
}
