import { expect, test } from 'vitest';
import { CallMetrics } from './call-metrics.js';

test("a histogram's buckets add up, and a name stays inside its label", () => {
  const metrics = new CallMetrics();
  for (const duration of [1, 2, 70_000])
    metrics.record({ kind: 'tool', source: 's', name: 'a"\\\n', call: { report: { duration } } });
  const text = metrics.text(() => true).replaceAll(String.raw`kind="tool",source="s",tool="a\"\\\n"`, '…');
  expect(text).toContain('_bucket{…,le="0.001"} 1\ntoolyard_call_duration_seconds_bucket{…,le="0.005"} 2\n');
  expect(text).toMatch(/le="60"} 2\n.*le="\+Inf"} 3\n.*_sum{…} 70.003\n.*_count{…} 3\n$/);
});

test('past 5,000 tools, calls are counted under their source', () => {
  const metrics = new CallMetrics();
  for (let number = 1; number <= 5002; number++)
    metrics.record({ kind: 'tool', source: 's', name: `t${number}`, call: { report: { duration: 1 } } });
  const text = metrics.text(({ tool }) => ['', 't5000', 't5001'].includes(tool));
  expect(text.match(/(?<=^toolyard_calls_total.*)tool=.*/gm)).toEqual([
    'tool="t5000",outcome="OK"} 1',
    'tool="",outcome="OK"} 2',
  ]);
});
