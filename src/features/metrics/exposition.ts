// Prometheus's text format, version 0.0.4.
type Labels = Readonly<Record<string, string>>;

interface Distribution {
  readonly labels: Labels;
  /** The count for each bucket alone, not cumulative. */
  readonly buckets: readonly number[];
  readonly totalMs: number;
}

export function family(
  name: string,
  type: 'counter' | 'gauge',
  help: string,
  samples: number | readonly { labels: Labels; value: number }[],
): string {
  const lines =
    typeof samples === 'number'
      ? [`${name} ${samples}\n`]
      : samples.map(({ labels, value }) => `${name}{${pairsOf(labels)}} ${value}\n`);
  return headOf(name, type, help) + lines.join('');
}

/** Takes milliseconds, and writes seconds. The last bound is infinite. */
export function histogram(
  name: string,
  help: string,
  boundsMs: readonly number[],
  all: readonly Distribution[],
): string {
  const bounds = boundsMs.map((bound) => (bound === Infinity ? '+Inf' : String(bound / 1000)));
  const blocks = all.map(({ labels, buckets, totalMs }) => {
    const pairs = pairsOf(labels);
    let count = 0;
    const lines = bounds.map((bound, index) => {
      count += buckets[index] ?? 0;
      return `${name}_bucket{${pairs},le="${bound}"} ${count}\n`;
    });
    return `${lines.join('')}${name}_sum{${pairs}} ${totalMs / 1000}\n${name}_count{${pairs}} ${count}\n`;
  });
  return headOf(name, 'histogram', help) + blocks.join('');
}

function headOf(name: string, type: string, help: string): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
}

function pairsOf(labels: Labels): string {
  return Object.entries(labels)
    .map(([label, text]) => `${label}="${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`)
    .join(',');
}
