import type { Awaitable } from '../definitions.js';
import { ToolError } from '../errors.js';
import { FairShare, type Holding } from '../fair-share.js';

export const WINDOW_MS = 60_000;
const MAX_WINDOWS = 100_000;
const SWEEP_MS = 1000;

/** Counts calls. Both methods refuse with `RATE_LIMITED`. */
export interface Limiter {
  /** Counts one call. A window lasts a minute and starts with its first call. */
  take(key: string, callsPerMinute: number, now: number, owner: string): Awaitable<void>;
  /** Takes one of `limit` slots. Gives the function that frees it. */
  hold(key: string, limit: number): Awaitable<() => void>;
}

interface Window {
  readonly endsAt: number;
  readonly holding: Holding;
  calls: number;
}

/**
 * If a full table evicts a caller's counter, that caller is blocked from new windows until the evicted window ends.
 * Eviction therefore never grants extra calls.
 */
export class MemoryLimiter implements Limiter {
  readonly #windows = new Map<string, Window>();
  readonly #table = new FairShare(MAX_WINDOWS);
  readonly #barredUntil = new Map<string, number>();
  readonly #slots = new FairShare(Infinity);
  #sweepAt = 0;

  take(key: string, callsPerMinute: number, now: number, owner: string): void {
    let window = this.#windows.get(key);
    if (!window || window.endsAt <= now) window = this.#open(key, now, owner);
    if (++window.calls > callsPerMinute) throw rateLimited(callsPerMinute, window.endsAt - now);
  }

  hold(key: string, limit: number): () => void {
    if (this.#slots.heldBy(key) >= limit) throw tooManyAtOnce(limit);
    const slot = this.#slots.take(key, 1);
    return () => slot?.release();
  }

  #open(key: string, now: number, owner: string): Window {
    this.#forget(key);
    if (now >= this.#sweepAt) this.#sweep(now);
    const barredMs = (this.#barredUntil.get(owner) ?? 0) - now;
    if (barredMs > 0) throw tooManyCounts(barredMs);
    const endsAt = now + WINDOW_MS;
    const holding = this.#table.take(owner, 1, () => {
      this.#forget(key);
      this.#barredUntil.set(owner, Math.max(endsAt, this.#barredUntil.get(owner) ?? 0));
    });
    if (!holding) throw tooManyCounts(WINDOW_MS);
    const window = { endsAt, holding, calls: 0 };
    this.#windows.set(key, window);
    return window;
  }

  #forget(key: string): void {
    this.#windows.get(key)?.holding.release();
    this.#windows.delete(key);
  }

  #sweep(now: number): void {
    this.#sweepAt = now + SWEEP_MS;
    // Windows are in the order that they were opened, so also in the order that they end.
    for (const [key, { endsAt }] of this.#windows) {
      if (endsAt > now) break;
      this.#forget(key);
    }
    for (const [owner, until] of this.#barredUntil) if (until <= now) this.#barredUntil.delete(owner);
  }
}

function tooManyCounts(waitMs: number): ToolError {
  const retryAfter = Math.ceil(waitMs / 1000);
  return new ToolError('RATE_LIMITED', `The gateway's table of rate limits is full. Try again in ${retryAfter} s.`, {
    retryAfter,
  });
}

export function rateLimited(callsPerMinute: number, waitMs: number): ToolError {
  const retryAfter = Math.ceil(waitMs / 1000);
  const message = `The limit of ${callsPerMinute} calls a minute is used up. Try again in ${retryAfter} s.`;
  return new ToolError('RATE_LIMITED', message, { retryAfter });
}

export function tooManyAtOnce(limit: number): ToolError {
  return new ToolError('RATE_LIMITED', `The limit of ${limit} calls at once is reached. Wait for one to end.`, {
    retryAfter: 1,
  });
}
