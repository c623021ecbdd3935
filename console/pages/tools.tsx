import { useState } from 'preact/hooks';
import { api } from '../api';
import { plural, toolLink } from '../format';
import { useApi, useLoad } from '../hooks';
import { Runner } from '../tool/runner';
import type { Overview, Tool, Tools } from '../types';
import { Empty, Pending, Search } from '../ui/parts';

const PAGE = 100;

/** The arrow keys move through the search box and the list. The whole list is a single Tab stop. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>('input, a, button')];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}

function ToolDetail({ name, gateway }: { name: string; gateway: Overview }) {
  const tool = useApi<Tool>(`tools/${encodeURIComponent(name)}`);
  return tool.data ? <Runner tool={tool.data} gateway={gateway} /> : <Pending of={tool} />;
}

export function ToolsPage({ gateway, selected }: { gateway: Overview; selected: string | null }) {
  const [query, setQuery] = useState('');
  const [shown, setShown] = useState(PAGE);
  const found = useLoad(`${gateway.tools} ${query}`, () => api<Tools>(`tools?q=${encodeURIComponent(query.trim())}`));
  const tools = found.data?.tools ?? [];
  return (
    <>
      <div class="row">
        <h1>Tools</h1>
        <span class="muted">{plural(gateway.tools, 'tool')}</span>
      </div>
      <div class="split">
        <nav class="card finder" aria-label="Tools" onKeyDown={moveFocus}>
          <Search
            label="Search tools"
            value={query}
            onChange={(typed) => {
              setQuery(typed);
              setShown(PAGE);
            }}
          />
          <Pending of={found} />
          <ul>
            {tools.slice(0, shown).map(({ name, description, readOnly }, index) => (
              <li key={name}>
                <a href={toolLink(name)} aria-current={name === selected} tabIndex={index === 0 ? 0 : -1}>
                  <span class="row">
                    <span class="mono grow">{name}</span>
                    {readOnly && <span class="tag">read</span>}
                  </span>
                  <span class="muted">{description}</span>
                </a>
              </li>
            ))}
            {tools.length > shown && (
              <li>
                <button type="button" tabIndex={-1} onClick={() => setShown(shown + PAGE)}>
                  Show more
                </button>
              </li>
            )}
          </ul>
          {found.data && tools.length === 0 && (
            <Empty title="No tools found">{query ? 'Try other words.' : 'Add a source to your configuration.'}</Empty>
          )}
        </nav>
        <div class="stack">
          {selected ? (
            <ToolDetail key={selected} name={selected} gateway={gateway} />
          ) : (
            <div class="card">
              <Empty title="Pick a tool to try it">
                Press <kbd>/</kbd> to search, and the arrows to move through the list.
              </Empty>
            </div>
          )}
        </div>
      </div>
    </>
  );
}
