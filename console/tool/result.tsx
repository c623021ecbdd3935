import { useState } from 'preact/hooks';
import { duration, isRecord, isWebUrl, pretty } from '../format';
import { parse, stringify } from '../json';
import type { Content, Result } from '../types';
import { Problem, Switch } from '../ui/parts';
import { useAction } from '../use-action';
import { Download } from './download';
import { Text, Value } from './value';

function parseOrKeep(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parse(text) : text;
  } catch {
    return text;
  }
}

function ResourceLink({ link, tool }: { link: Content & { name?: unknown }; tool: string }) {
  const read = useAction<{ contents: Content['resource'][] }>();
  const { uri = '', name } = link;
  return (
    <div class="resource-link">
      <div class="row note">
        <span class="grow">
          {typeof name === 'string' && name} <span class="mono muted">{uri}</span>
        </span>
        {isWebUrl(uri) && (
          <a href={uri} target="_blank" rel="noreferrer">
            Visit
          </a>
        )}
        <button type="button" aria-label={`Open ${uri}`} onClick={() => read.post('read', { tool, uri })}>
          {read.isBusy ? 'Opening…' : 'Open'}
        </button>
      </div>
      <Problem>{read.problem}</Problem>
      {read.data?.contents.length === 0 && <p class="muted note">The resource is empty.</p>}
      {read.data?.contents.map((resource, index) => (
        <Part key={index} part={{ type: 'resource', resource }} tool={tool} />
      ))}
    </div>
  );
}

function Part({ part, tool }: { part: Content; tool: string }) {
  if (part.type === 'resource_link' && typeof part.uri === 'string')
    return <ResourceLink key={part.uri} link={part} tool={tool} />;
  const { text, mimeType, uri } = part.resource ?? part;
  const base64 = part.data ?? part.resource?.blob;
  if (typeof text === 'string') return <Value value={parseOrKeep(text)} />;
  if (typeof base64 !== 'string') return <Value value={part} />;
  const name = uri?.split('/').pop() || `${part.type}.${mimeType?.split(/[/+;]/)[1] ?? 'bin'}`;
  return (
    <div class="media">
      {mimeType?.startsWith('image/') && <img alt="The tool’s result" src={`data:${mimeType};base64,${base64}`} />}
      <Download
        name={name}
        label={`Download ${name}`}
        bytes={() => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))}
      />
    </div>
  );
}

/** Returns the result's MCP content. The checks avoid mistaking a tool's own `content` field for MCP content. */
function contentOf({ content, data }: Result): Content[] | undefined {
  const parts =
    content ??
    (isRecord(data) && Object.keys(data).every((key) => ['content', 'isError', '_meta'].includes(key)) && data.content);
  return Array.isArray(parts) && parts.length > 0 && parts.every((part) => typeof part?.type === 'string')
    ? parts
    : undefined;
}

/** Servers often repeat their structured data as text, and the console shows it only once. */
function hasDataBesideContent({ content, data }: Result): boolean {
  if (!content || data === undefined) return false;
  const json = stringify(data);
  return !content.some(({ text }) => typeof text === 'string' && stringify(parseOrKeep(text)) === json);
}

function Preview({ result, tool }: { result: Result; tool: string }) {
  const { error } = result;
  if (error)
    return (
      <>
        <div class="note">
          <Problem>{error.message}</Problem>
        </div>
        {error.details !== undefined && <Value value={error.details} />}
      </>
    );
  const content = contentOf(result);
  return content ? (
    <div>
      {content.map((part, index) => (
        <Part key={index} part={part} tool={tool} />
      ))}
      {hasDataBesideContent(result) && (
        <>
          <h3 class="muted mono note">Data</h3>
          <Value value={result.data} />
        </>
      )}
    </div>
  ) : (
    <Value value={result.data} />
  );
}

export function ResultView({ result, name }: { result: Result; name: string }) {
  const [view, setView] = useState<'Preview' | 'Raw'>('Preview');
  const ms = result.metadata?.duration;
  return (
    <section class="card" aria-label="Result">
      <div class="row head">
        <h2>Result</h2>
        <span class={`status ${result.success ? 'up' : 'down'}`} role="status">
          {result.error?.code ?? 'OK'}
        </span>
        <span class="muted mono grow">{ms !== undefined && duration(ms)}</span>
        <Switch options={['Preview', 'Raw']} value={view} onChange={setView} />
        <Download name={`${name}.json`} label="Download" bytes={() => pretty(result)} />
      </div>
      {view === 'Raw' ? <Text text={pretty(result)} /> : <Preview result={result} tool={name} />}
    </section>
  );
}
