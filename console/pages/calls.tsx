import { useState } from 'preact/hooks';
import { type CallPage, type Grouping, hasFailed, type LoggedCall, type Usage } from '../../src/platform/call-log';
import { api } from '../api';
import { count, duration, plural, toolLink } from '../format';
import { useLoad, useWindowEvent } from '../hooks';
import { Empty, Pending, Switch, Table } from '../ui/parts';

type Change = Record<string, string | undefined>;
type Answer = Partial<CallPage> & { usage?: Usage[]; groups?: number };

const VIEWS = { List: undefined, 'By caller': 'caller', 'By tool': 'tool', 'By source': 'source' };
const TEXT_FIELDS = { caller: 'Caller', source: 'Source', outcome: 'Outcome' };
const TIME_FIELDS = { since: 'From', until: 'Until' };
/** Filters that are set only by links, and have no input field. */
const LINKED = { name: 'Only the tool', parentId: 'Only the inner calls of' };

const queryNow = (): string => location.hash.split('?')[1] ?? '';

/** Returns the URL of the first page of calls, with the changed filters. */
function linkWith(change: Change, query = queryNow()): string {
  const all: Change = { ...Object.fromEntries(new URLSearchParams(query)), before: undefined, ...change };
  return `#/calls?${new URLSearchParams(Object.entries(all).filter((pair): pair is [string, string] => !!pair[1]))}`;
}

/** Formats a time in the browser's time zone, as a `datetime-local` field expects. */
function localTime(time: number | string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 19) ?? '';
}

function CallRow({ call }: { call: LoggedCall }) {
  const { kind, name, parentId, executionId } = call;
  const timings = Object.entries({ resolve: call.resolveMs, credentials: call.credentialsMs, execute: call.executeMs });
  return (
    <tr>
      <td class="mono muted">
        <time>{localTime(call.at).replace('T', ' ')}</time>
      </td>
      <td class="mono">
        {kind === 'tool' && <a href={toolLink(name)}>{name}</a>}
        {kind !== 'tool' && (kind === 'gap' ? `${count(call.count ?? 0)} not recorded: ${name}` : `${kind} ${name}`)}
        {call.hasChildren && (
          <p>
            <a href={linkWith({ parentId: executionId }, '')}>Show its inner calls</a>
          </p>
        )}
        {parentId && (
          <p>
            <a href={linkWith({ parentId }, '')}>Inner call</a>
          </p>
        )}
      </td>
      <td>
        <span class={`status ${hasFailed(call) ? 'down' : 'up'}`}>{call.outcome}</span>
        {call.message && <p class="muted">{call.message}</p>}
      </td>
      <td>
        <span class="mono">{call.duration !== undefined && duration(call.duration)}</span>
        {call.executeMs !== undefined && (
          <p class="muted">{timings.map(([step, ms]) => `${step} ${duration(ms ?? 0)}`).join(' · ')}</p>
        )}
      </td>
      <td class="muted">{call.source}</td>
      <td class="muted">{[call.caller, call.address].filter(Boolean).join(' at ')}</td>
    </tr>
  );
}

/** Each row links to a breakdown: a caller or a source by tool, and a tool by caller. */
function UsageRows({ usage, by }: { usage: Usage[]; by: Grouping }) {
  const [field, next] = by === 'tool' ? ['name', 'caller'] : [by, 'tool'];
  return (
    <Table columns={[{ caller: 'Caller', tool: 'Tool', source: 'Source' }[by], 'Calls', 'Failed', 'Mean duration']}>
      {usage.map(({ key, calls, failed, totalMs }) => (
        <tr key={key}>
          <td class="mono">{key ? <a href={linkWith({ [field]: key, by: next })}>{key}</a> : 'None'}</td>
          <td>{count(calls)}</td>
          <td class={failed ? 'down' : 'muted'}>{count(failed)}</td>
          <td class="mono">{duration(totalMs / calls)}</td>
        </tr>
      ))}
    </Table>
  );
}

function Filters({ params, onChange }: { params: URLSearchParams; onChange: (change: Change) => void }) {
  const bound = (key: string) => ({
    value: params.get(key) ?? '',
    onInput: (event: { currentTarget: HTMLInputElement }) => onChange({ [key]: event.currentTarget.value }),
  });
  return (
    <div class="call-filters">
      <label class="field">
        Tool
        <input type="search" {...bound('search')} />
      </label>
      {Object.entries(TEXT_FIELDS).map(([key, label]) => (
        <label class="field" key={key}>
          {label}
          <input type="text" {...bound(key)} />
        </label>
      ))}
      {Object.entries(TIME_FIELDS).map(([key, label]) => (
        <label class="field" key={key}>
          {label}
          <input
            type="datetime-local"
            value={localTime(params.get(key) ?? '').slice(0, 16)}
            onChange={({ currentTarget }) => onChange({ [key]: new Date(currentTarget.value).toJSON() })}
          />
        </label>
      ))}
    </div>
  );
}

export function CallsPage() {
  const [query, setQuery] = useState(queryNow);
  const [isPaused, setPaused] = useState(false);
  useWindowEvent('hashchange', () => location.hash.startsWith('#/calls') && setQuery(queryNow()));
  const params = new URLSearchParams(query);
  const by = params.get('by') as Grouping | null;
  const isLive = !isPaused && !by && !params.has('before');
  // Each response replaces the previous list, so no stale calls remain after the gateway restarts.
  const loaded = useLoad(
    query,
    async () => ({ query, ...(await api<Answer>(`calls?${query}`)) }),
    isLive ? 2000 : undefined,
  );
  const answer = loaded.data?.query === query ? loaded.data : undefined;
  const { calls, older, forgotten, usage, groups = 0 } = answer ?? {};
  const views = Object.keys(VIEWS) as (keyof typeof VIEWS)[];

  function change(fields: Change): void {
    location.replace(linkWith(fields));
    setQuery(queryNow());
  }

  return (
    <>
      <div class="row">
        <h1 class="grow">Calls</h1>
        <Switch
          options={views}
          value={views.find((view) => VIEWS[view] === by) ?? 'List'}
          onChange={(view) => change({ by: VIEWS[view] })}
        />
        <Switch
          options={['All', 'Errors']}
          value={params.has('failed') ? 'Errors' : 'All'}
          onChange={(shown) => change({ failed: shown === 'Errors' ? 'true' : undefined })}
        />
        <button type="button" disabled={!!by || params.has('before')} onClick={() => setPaused(!isPaused)}>
          {isPaused ? 'Resume' : 'Pause'}
        </button>
      </div>
      <Filters params={params} onChange={change} />
      {Object.entries(LINKED).map(
        ([key, label]) =>
          params.has(key) && (
            <p key={key} class="prose">
              {label} <code>{params.get(key)}</code>. <a href={linkWith({ [key]: undefined })}>Remove this filter</a>
            </p>
          ),
      )}
      {loaded.data?.forgotten !== undefined && (
        <p class="muted">
          The audit log is off, so only the latest calls since this process started are kept.
          {!!forgotten && ` It has dropped ${plural(forgotten, 'older call')}.`} To keep them all, set{' '}
          <code>audit: {'{}'}</code>.
        </p>
      )}
      <Pending of={{ data: answer, error: loaded.error }} />
      <div class="card calls" hidden={!answer}>
        {!!calls?.length && (
          <Table columns={['Time', 'Name', 'Outcome', 'Duration', 'Source', 'Caller']}>
            {calls.map((call, index) => (
              <CallRow key={index} call={call} />
            ))}
          </Table>
        )}
        {by && !!usage?.length && <UsageRows usage={usage} by={by} />}
        {(usage ?? calls)?.length === 0 &&
          (query ? (
            <Empty title="No call matches">
              <a href="#/calls">Show all calls</a>
            </Empty>
          ) : (
            <Empty title="No calls yet">
              <a href="#/tools">Run a tool</a> or <a href="#/connect">connect a client</a>, and its calls show here.
            </Empty>
          ))}
      </div>
      <div class="row">
        {params.has('before') && <a href={linkWith({})}>Newest calls</a>}
        {older && <a href={linkWith({ before: older })}>Older calls</a>}
        {usage && groups > usage.length && `The ${count(usage.length)} most used of ${count(groups)}.`}
      </div>
    </>
  );
}
