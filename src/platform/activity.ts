import { ToolError } from '../core/errors.js';
import { FairShare, type Holding } from '../core/fair-share.js';

const MAX_RUNNING = 5000;
const MAX_OPEN_RESPONSES = 20_000;
const CONTENDED_MS = 1000;

/** Tracks running work, to reject new work under overload or at shutdown, and to wait for running work to finish. */
export class Activity {
  /** Event streams and unread responses, which stay open after their request has released its slot. */
  readonly openResponses = new FairShare(MAX_OPEN_RESPONSES);
  /**
   * Requests that are being authenticated, by address. They have separate slots, so they cannot crowd out signed-in
   * callers.
   */
  readonly signIns = new FairShare(MAX_RUNNING, 'evict own');
  readonly pauses = new Pauses();
  readonly #slots = new FairShare(MAX_RUNNING);
  #running = 0;
  #idle: Promise<void> | undefined;
  #onIdle: (() => void) | undefined;

  get draining(): boolean {
    return this.#idle !== undefined;
  }

  enter(): void {
    this.#running++;
  }

  /** Rejects instead of queueing, which keeps memory use flat under overload. `evict` must stop the request. */
  admit(owner: string, evict: () => void): Holding {
    if (this.draining) throw shuttingDown();
    const slot = this.#slots.take(owner, 1, evict);
    if (!slot) throw overloaded();
    this.pauses.notice(owner);
    return slot;
  }

  leave(): void {
    if (--this.#running === 0) this.#onIdle?.();
  }

  /** Resolves when all running work has finished. */
  drain(): Promise<void> {
    this.#idle ??= new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#running === 0) resolve();
    });
    return this.#idle;
  }
}

/** Delays a caller's next requests. Large messages block the event loop, which all callers must share fairly. */
class Pauses {
  /** When each pause ends, by its key. */
  readonly #until = new Map<string, number>();
  #lastOwner: string | undefined;
  #contendedAt = -Infinity;

  get isEmpty(): boolean {
    return this.#until.size === 0;
  }

  /** Whether several callers are active. A lone caller does not need to be paused. */
  get isContended(): boolean {
    return performance.now() - this.#contendedAt < CONTENDED_MS;
  }

  notice(owner: string): void {
    if (this.#lastOwner !== undefined && owner !== this.#lastOwner) this.#contendedAt = performance.now();
    this.#lastOwner = owner;
  }

  remainingMs(key: string): number {
    return (this.#until.get(key) ?? 0) - performance.now();
  }

  add(key: string, ms: number): void {
    if (ms <= this.remainingMs(key)) return;
    const until = performance.now() + ms;
    this.#until.set(key, until);
    setTimeout(() => this.#until.get(key) === until && this.#until.delete(key), ms).unref();
  }
}

export function overloaded(): ToolError {
  return new ToolError('UNAVAILABLE', 'The gateway is overloaded. Try again.', { retryAfter: 1 });
}

export function shuttingDown(): ToolError {
  return new ToolError('UNAVAILABLE', 'The gateway is shutting down. Try again.');
}
