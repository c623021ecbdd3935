import { roundMs } from '../../core/catalogue/stats.js';
import { type Latency, SPAN_MS, type Span } from './console-api.js';

const KEPT_SPANS = 60;
/** A span with more calls than this takes its percentiles from a random sample. */
const SAMPLES = 256;

interface Bucket {
  readonly span: number;
  calls: number;
  errors: number;
  readonly durations: Float32Array;
}

/** Calls, errors and latency over the last five minutes. */
export class Traffic {
  readonly #buckets = new Array<Bucket | undefined>(KEPT_SPANS);

  count(at: number, duration: number, failed: boolean): void {
    const span = Math.floor(at / SPAN_MS);
    let bucket = this.#bucketOf(span);
    if (!bucket) {
      bucket = { span, calls: 0, errors: 0, durations: new Float32Array(SAMPLES) };
      this.#buckets[span % KEPT_SPANS] = bucket;
    }
    const place = ++bucket.calls <= SAMPLES ? bucket.calls - 1 : Math.floor(Math.random() * bucket.calls);
    if (place < SAMPLES) bucket.durations[place] = duration;
    if (failed) bucket.errors++;
  }

  series(now = Date.now()): Span[] {
    return spansUntil(now).map((span) => {
      const bucket = this.#bucketOf(span);
      const { calls = 0, errors = 0 } = bucket ?? {};
      return { at: span * SPAN_MS, calls, errors, ...latencyOf(bucket ? [bucket] : []) };
    });
  }

  latency(now = Date.now()): Latency {
    return latencyOf(spansUntil(now).flatMap((span) => this.#bucketOf(span) ?? []));
  }

  #bucketOf(span: number): Bucket | undefined {
    const bucket = this.#buckets[span % KEPT_SPANS];
    return bucket?.span === span ? bucket : undefined;
  }
}

function spansUntil(now: number): number[] {
  const first = Math.floor(now / SPAN_MS) - KEPT_SPANS + 1;
  return Array.from({ length: KEPT_SPANS }, (_, offset) => first + offset);
}

/** Percentiles can't be combined, so this merges the samples, each weighted by the number of calls it represents. */
function latencyOf(buckets: readonly Bucket[]): Latency {
  const samples = buckets
    .flatMap(({ calls, durations }) =>
      Array.from(durations.subarray(0, calls), (duration) => ({ duration, weight: Math.max(1, calls / SAMPLES) })),
    )
    .sort((a, b) => a.duration - b.duration);
  const total = buckets.reduce((sum, { calls }) => sum + calls, 0);
  const percentile = (share: number): number => {
    let seen = 0;
    for (const { duration, weight } of samples) {
      seen += weight;
      if (seen >= share * total) return roundMs(duration);
    }
    return 0;
  };
  return { p50: percentile(0.5), p95: percentile(0.95) };
}
