import { FairShare, type Holding } from './fair-share.js';

interface Entry<T> {
  readonly value: T;
  readonly holding: Holding;
  expiresAt: number;
}

/**
 * A cache that callers share. When it is full, it evicts the least recently used entry of the caller who uses the most
 * space.
 */
export class FairCache<T> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #share: FairShare;

  /** `onLost` is called with each value that is evicted or found expired. */
  constructor(
    capacity: number,
    private readonly onLost?: (value: T) => void,
  ) {
    this.#share = new FairShare(capacity, 'evict own');
  }

  get size(): number {
    return this.#entries.size;
  }

  /** With `ttlMs`, the entry's lifetime restarts. */
  get(key: string, ttlMs?: number): T | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    const now = performance.now();
    if (entry.expiresAt < now) return void this.#lose(key);
    if (ttlMs !== undefined) entry.expiresAt = now + ttlMs;
    entry.holding.touch();
    return entry.value;
  }

  set(owner: string, key: string, value: T, size = 1, ttlMs = Infinity): void {
    this.delete(key);
    const holding = this.#share.take(owner, size, () => this.#lose(key));
    if (holding) this.#entries.set(key, { value, holding, expiresAt: performance.now() + ttlMs });
    else this.onLost?.(value);
  }

  delete(key: string): void {
    this.#entries.get(key)?.holding.release();
    this.#entries.delete(key);
  }

  purgeExpired(): void {
    const now = performance.now();
    for (const [key, { expiresAt }] of this.#entries) if (expiresAt < now) this.#lose(key);
  }

  /** Returns the values that were removed. */
  clear(): T[] {
    const values = Array.from(this.#entries.values(), ({ value }) => value);
    for (const key of this.#entries.keys()) this.delete(key);
    return values;
  }

  #lose(key: string): void {
    const entry = this.#entries.get(key);
    this.delete(key);
    if (entry) this.onLost?.(entry.value);
  }
}
