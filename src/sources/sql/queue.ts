import { CATALOGUE, ownerOf } from '../../core/access/principal.js';
import { FairQueue } from '../../core/fair-share.js';
import type { Stoppable } from './engine.js';

const MAX_WAITING = 10_000;
const RECENT_CALLER_MS = 60 * 60_000;

/**
 * Shares connections fairly. A running query can't be preempted, so one connection is reserved while several callers
 * are active.
 */
export class ConnectionQueue {
  readonly #queue: FairQueue;
  #lastOwner: string | undefined;
  #lastCallAt = Number.NEGATIVE_INFINITY;
  /** When someone other than `#lastOwner` last called. */
  #otherCallAt = Number.NEGATIVE_INFINITY;

  constructor(size: number) {
    this.#queue = new FairQueue(size, MAX_WAITING, 'queries', this.#isShared.bind(this));
  }

  async run<T>(call: Stoppable, job: () => Promise<T>): Promise<T> {
    call.throwIfStopped();
    const owner = ownerOf(call.principal);
    // The gateway's health check does not count as a second caller.
    if (call.principal !== CATALOGUE) {
      if (owner !== this.#lastOwner) this.#otherCallAt = this.#lastCallAt;
      this.#lastOwner = owner;
      this.#lastCallAt = performance.now();
    }
    return this.#queue.run(owner, call, job);
  }

  #isShared(): boolean {
    return performance.now() - this.#otherCallAt < RECENT_CALLER_MS;
  }
}
