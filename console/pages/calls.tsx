import { useRef, useState } from 'preact/hooks';
import { api } from '../api';
import { clock, duration, plural, toolLink } from '../format';
import { useLoad } from '../hooks';
import type { Call, Calls } from '../types';
import { Empty, Pending, Search, Switch, Table } from '../ui/parts';

const KEPT = 2000;
const SHOWN = 200;

/** The latest calls, newest first. */
function useCalls() {
  const seen = useRef({ last: 0, calls: [] as Call[] }).current;
  return useLoad(
    'calls',
    async () => {
      const { calls, last } = await api<Calls>(`calls?after=${seen.last}`);
      // A restarted gateway counts from the start again.
      const earlier = last < seen.last ? [] : seen.calls;
      Object.assign(seen, { last, calls: [...calls.toReversed(), ...earlier].slice(0, KEPT) });
      return seen.calls;
    },
    1000,
  );
}

function CallRow({ call }: { call: Call }) {
  const timings = Object.entries(call.timings ?? {}).map(([name, ms]) => `${name.replace(/Ms$/, '')} ${duration(ms)}`);
  return (
    <tr>
      <td class="mono muted">{clock(call.at)}</td>
      <td class="mono">
        {call.kind === 'tool' ? <a href={toolLink(call.name)}>{call.name}</a> : `${call.kind} ${call.name}`}
      </td>
      <td>
        <span class={`status ${call.error ? 'down' : 'up'}`}>{call.error?.code ?? 'OK'}</span>
        {call.error && <p class="muted">{call.error.message}</p>}
      </td>
      <td>
        <span class="mono">{duration(call.duration)}</span>
        {timings.length > 0 && <p class="muted">{timings.join(' · ')}</p>}
      </td>
      <td class="muted">{call.source}</td>
      <td class="muted">{call.caller}</td>
    </tr>
  );
}

export function CallsPage() {
  const live = useCalls();
  const [paused, setPaused] = useState<Call[]>();
  const [filter, setFilter] = useState('');
  const [outcome, setOutcome] = useState<'All' | 'Errors'>('All');
  const calls = paused ?? live.data ?? [];
  const words = filter.toLowerCase().split(/\s+/);
  const matching = calls.filter(({ name, source, caller, error }) => {
    const text = [name, source, caller, error?.code, error?.message].join(' ').toLowerCase();
    return (outcome === 'All' || error) && words.every((word) => text.includes(word));
  });
  return (
    <>
      <div class="row">
        <h1>Calls</h1>
        <span class="muted">
          {matching.length > SHOWN && `Newest ${SHOWN} of `}
          {plural(matching.length, 'call')}
        </span>
      </div>
      <div class="row">
        <Search label="Filter calls" value={filter} onChange={setFilter} />
        <Switch options={['All', 'Errors']} value={outcome} onChange={setOutcome} />
        <button type="button" onClick={() => setPaused(paused ? undefined : calls)}>
          {paused ? 'Resume' : 'Pause'}
        </button>
      </div>
      <Pending of={live} />
      <div class="card tall">
        {matching.length > 0 && (
          <Table columns={['Time', 'Name', 'Outcome', 'Duration', 'Source', 'Caller']}>
            {matching.slice(0, SHOWN).map((call) => (
              <CallRow key={call.seq} call={call} />
            ))}
          </Table>
        )}
        {live.data && calls.length === 0 && (
          <Empty title="No calls yet">
            <a href="#/tools">Run a tool</a> or <a href="#/connect">connect a client</a>, and its calls show here.
          </Empty>
        )}
        {calls.length > 0 && matching.length === 0 && (
          <Empty title="No call matches">Try fewer words, or show all outcomes.</Empty>
        )}
      </div>
    </>
  );
}
