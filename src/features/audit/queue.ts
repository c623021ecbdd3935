import { messageOf } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { Backlog } from './backlog.js';
import { type Batch, BatchPacker } from './batch.js';
import type { AuditEntry } from './entry.js';

const MAX_QUEUED_BYTES = 16 * 1024 * 1024;
const BATCHES_IN_ONE_WRITE = 20;
const WRITE_AFTER_MS = 250;
const RETRY_AFTER_MS = 1000;

/**
 * Accepts entries without blocking and writes them in batches. While the store is down, they wait in a bounded queue.
 */
export class AuditQueue {
  written = 0;
  dropped = 0;
  readonly #backlog = new Backlog();
  readonly #packer = new BatchPacker((batch) => this.#backlog.push(batch));
  #gap: (AuditEntry & { count: number }) | undefined;
  /** Set from the time a write is scheduled until the write finishes. */
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<void> | undefined;
  #isFailing = false;
  #isClosed = false;

  constructor(
    private readonly write: (batches: readonly Batch[]) => Promise<void>,
    private readonly log: Logger,
  ) {}

  add(entry: AuditEntry): void {
    if (this.#backlog.bytes < MAX_QUEUED_BYTES) this.#packer.add(entry);
    else this.#drop(entry);
    if (!this.#timer) this.#planWrite();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#writing;
    do await this.#writeSome();
    while (this.#hasWaiting && !this.#isFailing);
    this.#packer.seal();
    const lost = countOf(this.#backlog.peek()) + (this.#gap?.count ?? 0);
    if (lost > 0) this.log.error(`${lost} audit entries could not be written, and are lost.`);
  }

  get #hasWaiting(): boolean {
    return this.#backlog.bytes > 0 || !this.#packer.isEmpty;
  }

  #drop({ at }: AuditEntry): void {
    if (!this.#gap) this.log.error('The audit queue is full. Entries are dropped until the store catches up.');
    this.#gap ??= { at, kind: 'gap', name: 'dropped while the queue was full', outcome: 'UNAVAILABLE', count: 0 };
    this.#gap.count++;
    this.dropped++;
  }

  #planWrite(): void {
    if (this.#isClosed) return;
    const delayMs = this.#isFailing ? RETRY_AFTER_MS : this.#backlog.bytes > 0 ? 0 : WRITE_AFTER_MS;
    this.#timer = setTimeout(() => {
      this.#writing = this.#writeSome().then(() => {
        this.#timer = undefined;
        if (this.#hasWaiting) this.#planWrite();
      });
    }, delayMs);
    if (this.#isFailing) this.#timer.unref();
  }

  async #writeSome(): Promise<void> {
    // Sealing on every retry would create many tiny batches during a long outage.
    if (!this.#isFailing) this.#packer.seal();
    const batches = this.#backlog.peek(BATCHES_IN_ONE_WRITE);
    if (batches.length === 0) return;
    try {
      await this.write(batches);
    } catch (failure) {
      if (!this.#isFailing) this.log.error(`The audit log can't be written: ${messageOf(failure)}`);
      this.#isFailing = true;
      return;
    }
    this.#isFailing = false;
    this.#backlog.remove(batches.length);
    this.written += countOf(batches);
    if (!this.#gap) return;
    this.log.error(`${this.#gap.count} audit entries were dropped.`);
    this.#packer.add(this.#gap);
    this.#gap = undefined;
  }
}

function countOf(batches: readonly Batch[]): number {
  return batches.reduce((sum, { count }) => sum + count, 0);
}
