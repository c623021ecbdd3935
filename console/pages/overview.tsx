import { useState } from 'preact/hooks';
import { type Reloaded, SPAN_MS } from '../../src/surfaces/admin/console-api';
import { clock, count, duration, plural } from '../format';
import { useApi } from '../hooks';
import type { Overview, Source, SourceLogLines } from '../types';
import { Chart } from '../ui/chart';
import { Code, Empty, Pending, Problem } from '../ui/parts';
import { useAction } from '../use-action';

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

function Charts({ gateway: { series, latency } }: { gateway: Overview }) {
  const column = (field: 'calls' | 'errors' | 'p50' | 'p95') => series.map((span) => span[field]);
  const [calls, errors, p50, p95] = [column('calls'), column('errors'), column('p50'), column('p95')];
  const isIdle = sum(calls) === 0;
  const perBar = (values: number[]) => (bar: number) => `${count(values[bar] ?? 0)} in these ${SPAN_MS / 1000} s`;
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
        headline={isIdle ? '–' : duration(latency.p95)}
        note={isIdle ? 'no calls yet' : `p95 · p50 ${duration(latency.p50)}`}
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

function SourceRow({ source, canReload }: { source: Source; canReload: boolean }) {
  const [showsLog, setShowsLog] = useState(false);
  const path = `sources/${encodeURIComponent(source.name)}`;
  const restart = useAction();
  return (
    <li>
      <div class="row">
        <span class={`status ${source.status}`}>{source.status}</span>
        <strong class="mono">{source.name}</strong>
        <span class="tag">{source.kind}</span>
        <span class="muted grow">{plural(source.tools, 'tool')}</span>
        {source.canRestart && (
          <button type="button" aria-disabled={restart.isBusy} onClick={() => restart.post(`${path}/restart`, {})}>
            {restart.isBusy ? 'Restarting…' : 'Restart'}
          </button>
        )}
        <button type="button" aria-expanded={showsLog} onClick={() => setShowsLog(!showsLog)}>
          Log
        </button>
      </div>
      {source.lastError && <p class="problem">{source.lastError}</p>}
      {source.lastOutput && !showsLog && (
        <div class="log">
          <Code text={`Its last output:\n${source.lastOutput}`} />
        </div>
      )}
      {source.kind === 'disabled' && (
        <p class="muted">
          {canReload ? 'Correct the configuration file and press Reload configuration.' : 'Correct the configuration.'}{' '}
          A new environment variable needs a restart of the gateway.
        </p>
      )}
      <Problem>{restart.problem}</Problem>
      {showsLog && <SourceLog path={path} />}
    </li>
  );
}

export function OverviewPage({ gateway }: { gateway: Overview }) {
  const { sources, canReload } = gateway;
  const reload = useAction<Reloaded>();
  return (
    <>
      <div class="row">
        <h1>Overview</h1>
        <span class="muted grow">
          {plural(gateway.tools, 'tool')} from {plural(sources.length, 'source')}
        </span>
        <code class="muted wide">{gateway.url}</code>
        {canReload && (
          <button type="button" aria-disabled={reload.isBusy} onClick={() => reload.post('reload', {})}>
            {reload.isBusy ? 'Reloading…' : 'Reload configuration'}
          </button>
        )}
      </div>
      <Problem>{reload.problem}</Problem>
      {reload.data && (
        <p role="status">
          Reloaded.{reload.data.needRestart.map((key) => ` A new “${key}” needs a restart of the gateway.`)}
        </p>
      )}
      <Charts gateway={gateway} />
      <section class="card">
        <div class="row head">
          <h2 class="grow">Sources</h2>
          <span class="muted">
            {sources.filter(({ status }) => status === 'up').length} of {sources.length} up
          </span>
        </div>
        <ul class="sources">
          {sources.map((source) => (
            <SourceRow key={source.name} source={source} canReload={canReload} />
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
