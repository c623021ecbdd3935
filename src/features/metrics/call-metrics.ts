import { ERROR_STATUS } from '../../core/errors.js';
import { type CallRecord, outcomeCode } from '../../core/middleware.js';
import { family, histogram } from './exposition.js';

const BUCKETS_MS = [1, 5, 25, 100, 250, 1000, 2500, 10_000, 60_000, Infinity];
const MAX_TOOLS = 5000;

/**
 * `tool` is set only for known tools. Resources and prompts are counted by source, and unknown names share a series.
 */
export type CallLabels = { readonly kind: string; readonly source: string; readonly tool: string };

interface Series {
  readonly labels: CallLabels;
  readonly outcomes: Record<string, number>;
  readonly buckets: number[];
  totalMs: number;
}

/** Recording a call only updates numbers. The text format is built at scrape time. */
export class CallMetrics {
  /** Keyed by source, then by tool or kind. Building a combined key would cost more than the counting itself. */
  readonly #series = new Map<string, Map<string, Series>>();
  #size = 0;

  record(record: CallRecord): void {
    const { kind, name, source = '', call } = record;
    const series = this.#seriesOf(kind, source, kind === 'tool' && source ? name : '');
    const code = outcomeCode(record);
    // A tool can invent any error code, which would create unlimited label values.
    const outcome = !record.error || record.forbidden || Object.hasOwn(ERROR_STATUS, code) ? code : 'OTHER';
    const { duration } = call.report;
    const bucket = BUCKETS_MS.findIndex((bound) => duration <= bound);
    series.outcomes[outcome] = (series.outcomes[outcome] ?? 0) + 1;
    series.buckets[bucket] = (series.buckets[bucket] ?? 0) + 1;
    series.totalMs += duration;
  }

  text(isShown: (labels: CallLabels) => boolean): string {
    const shown = [...this.#series.values()]
      .flatMap((ofSource) => [...ofSource.values()])
      .filter(({ labels }) => isShown(labels));
    const counts = shown.flatMap(({ labels, outcomes }) =>
      Object.entries(outcomes).map(([outcome, value]) => ({ labels: { ...labels, outcome }, value })),
    );
    return (
      family('toolyard_calls_total', 'counter', 'Calls, refused ones included.', counts) +
      histogram('toolyard_call_duration_seconds', 'How long calls took.', BUCKETS_MS, shown)
    );
  }

  #seriesOf(kind: string, source: string, tool: string): Series {
    const key = tool || `\0${kind}`;
    const known = this.#series.get(source)?.get(key);
    if (known) return known;
    if (tool && this.#size >= MAX_TOOLS) return this.#seriesOf(kind, source, '');
    const series = {
      labels: { kind, source, tool },
      outcomes: { OK: 0 },
      buckets: BUCKETS_MS.map(() => 0),
      totalMs: 0,
    };
    this.#series.set(source, (this.#series.get(source) ?? new Map<string, Series>()).set(key, series));
    this.#size++;
    return series;
  }
}
