import { LRUCache } from 'lru-cache';
import type { Awaitable } from '../definitions.js';
import { ToolError } from '../errors.js';

export const WINDOW_MS = 60_000;
const MAX_WINDOWS = 100_000;

/** Counts calls. Both methods refuse with `RATE_LIMITED`. */
export interface Limiter {
  /** Counts one call, in windows of a minute that are each opened by their first call. */
  take(key: string, callsPerMinute: number, now: number): Awaitable<void>;
  /** Takes one of `limit` slots. Gives the function that frees it. */
  hold(key: string, limit: number): Awaitable<() => void>;
}

export class MemoryLimiter implements Limiter {
  // `maxSize`, unlike `max`, reserves no memory up front.
  readonly #windows = new LRUCache<string, { endsAt: number; calls: number }>({
    maxSize: MAX_WINDOWS,
    sizeCalculation: () => 1,
  });
  readonly #slots = new LRUCache<string, { held: number }>({ maxSize: MAX_WINDOWS, sizeCalculation: () => 1 });

  take(key: string, callsPerMinute: number, now: number): void {
    let window = this.#windows.get(key);
    if (!window || window.endsAt <= now) {
      window = { endsAt: now + WINDOW_MS, calls: 0 };
      this.#windows.set(key, window);
    }
    if (++window.calls > callsPerMinute) throw rateLimited(callsPerMinute, window.endsAt - now);
  }

  hold(key: string, limit: number): () => void {
    const slots = this.#slots.get(key) ?? { held: 0 };
    if (slots.held >= limit) throw tooManyAtOnce(limit);
    if (slots.held++ === 0) this.#slots.set(key, slots);
    return () => void slots.held--;
  }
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
