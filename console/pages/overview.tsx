import { useState } from 'preact/hooks';
import { api } from '../api';
import { clock, count, duration, plural } from '../format';
import { useApi } from '../hooks';
import type { Overview, Second, Source, SourceLogLines } from '../types';
import { Chart } from '../ui/chart';
import { Code, Empty, Pending, Problem } from '../ui/parts';

const BARS = 60;
const BAR_SECONDS = 5;
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

function Charts({ series }: { series: Second[] }) {
  const newestFirst = series.toReversed();
  const bars = Array.from({ length: BARS }, (_, bar) =>
    newestFirst.slice(bar * BAR_SECONDS, (bar + 1) * BAR_SECONDS),
  ).reverse();
  const totals = (field: 'calls' | 'errors') => bars.map((bar) => sum(bar.map((second) => second[field])));
  const worst = (field: 'p50' | 'p95') => bars.map((bar) => Math.max(0, ...bar.map((second) => second[field])));
  const [calls, errors, p50, p95] = [totals('calls'), totals('errors'), worst('p50'), worst('p95')];
  const latest = calls.findLastIndex(Boolean);
  const perBar = (values: number[]) => (bar: number) => `${count(values[bar] ?? 0)} in these ${BAR_SECONDS} s`;
  return (
    <div class="charts">
      <Chart
        title="Calls"
        tone="accent"
        headline={count(sum(calls))}
        note="in 5 minutes"
        values={calls}
        format={count}
        describe={perBar(calls)}
      />
      <Chart
        title="Errors"
        tone="down"
        headline={count(sum(errors))}
        note={`${((100 * sum(errors)) / (sum(calls) || 1)).toFixed(1)}% of calls`}
        values={errors}
        format={count}
        describe={perBar(errors)}
      />
      <Chart
        title="Latency"
        tone="up"
        headline={latest < 0 ? '–' : duration(p95[latest] ?? 0)}
        note={latest < 0 ? 'no calls yet' : `latest p95 · p50 ${duration(p50[latest] ?? 0)}`}
        values={p95}
        format={duration}
        describe={(bar) => `p95 ${duration(p95[bar] ?? 0)} · p50 ${duration(p50[bar] ?? 0)}`}
      />
    </div>
  );
}

function SourceLog({ path }: { path: string }) {
  const log = useApi<SourceLogLines>(`${path}/log`, 1000);
  const text = log.data?.lines
    .map(({ at, level, message }) => `${clock(at)}  ${level.padEnd(5)}  ${message}`)
    .join('\n');
  return (
    <div class="log">
      <Pending of={log} />
      {log.data && <Code text={text || 'This source has logged nothing yet.'} />}
    </div>
  );
}

function SourceRow({ source }: { source: Source }) {
  const [showsLog, setShowsLog] = useState(false);
  const [restarting, setRestarting] = useState(false);
  const [problem, setProblem] = useState<string>();
  const path = `sources/${encodeURIComponent(source.name)}`;
  async function restart(): Promise<void> {
    setRestarting(true);
    setProblem(undefined);
    await api(`${path}/restart`, { body: {} }).catch((error: Error) => setProblem(error.message));
    setRestarting(false);
  }
  return (
    <li>
      <div class="row">
        <span class={`status ${source.status}`}>{source.status}</span>
        <strong class="mono">{source.name}</strong>
        <span class="tag">{source.kind}</span>
        <span class="muted grow">{plural(source.tools, 'tool')}</span>
        {source.canRestart && (
          <button type="button" disabled={restarting} onClick={restart}>
            {restarting ? 'Restarting…' : 'Restart'}
          </button>
        )}
        <button type="button" aria-expanded={showsLog} onClick={() => setShowsLog(!showsLog)}>
          Log
        </button>
      </div>
      {source.lastError && <p class="problem">Last error: {source.lastError}</p>}
      <Problem>{problem}</Problem>
      {showsLog && <SourceLog path={path} />}
    </li>
  );
}

export function OverviewPage({ gateway }: { gateway: Overview }) {
  const { sources } = gateway;
  return (
    <>
      <div class="row">
        <h1>Overview</h1>
        <span class="muted grow">
          {plural(gateway.tools, 'tool')} from {plural(sources.length, 'source')}
        </span>
        <code class="muted wide">{gateway.url}</code>
      </div>
      <Charts series={gateway.series} />
      <section class="card">
        <div class="row head">
          <h2 class="grow">Sources</h2>
          <span class="muted">
            {sources.filter(({ status }) => status === 'up').length} of {sources.length} up
          </span>
        </div>
        <ul class="sources">
          {sources.map((source) => (
            <SourceRow key={source.name} source={source} />
          ))}
        </ul>
        {sources.length === 0 && (
          <Empty title="No sources yet">
            Add <code>tools</code> or <code>mcpServers</code> to your configuration.
          </Empty>
        )}
      </section>
    </>
  );
}
