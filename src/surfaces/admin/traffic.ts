import { roundMs } from '../../core/catalogue/stats.js';
import type { Second } from './console-api.js';

const KEPT_SECONDS = 300;
/** A busier second's percentiles come from a random sample of this size. */
const SAMPLES = 256;

interface Bucket {
  readonly second: number;
  calls: number;
  errors: number;
  readonly durations: Float32Array;
}

/** Calls, errors and latency for each of the last seconds. */
export class Traffic {
  readonly #buckets = new Array<Bucket | undefined>(KEPT_SECONDS);

  count(at: number, duration: number, failed: boolean): void {
    const second = Math.floor(at / 1000);
    let bucket = this.#bucketOf(second);
    if (!bucket) {
      bucket = { second, calls: 0, errors: 0, durations: new Float32Array(SAMPLES) };
      this.#buckets[second % KEPT_SECONDS] = bucket;
    }
    const place = ++bucket.calls <= SAMPLES ? bucket.calls - 1 : Math.floor(Math.random() * bucket.calls);
    if (place < SAMPLES) bucket.durations[place] = duration;
    if (failed) bucket.errors++;
  }

  series(now = Date.now()): Second[] {
    const first = Math.floor(now / 1000) - KEPT_SECONDS + 1;
    return Array.from({ length: KEPT_SECONDS }, (_, offset) => {
      const { calls = 0, errors = 0, durations } = this.#bucketOf(first + offset) ?? {};
      const sorted = durations?.slice(0, calls).sort() ?? [];
      const percentile = (share: number): number => roundMs(sorted[Math.ceil(share * sorted.length) - 1] ?? 0);
      return { at: (first + offset) * 1000, calls, errors, p50: percentile(0.5), p95: percentile(0.95) };
    });
  }

  #bucketOf(second: number): Bucket | undefined {
    const bucket = this.#buckets[second % KEPT_SECONDS];
    return bucket?.second === second ? bucket : undefined;
  }
}
