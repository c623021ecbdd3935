import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { curl, pretty } from '../format';
import { parse, stringify } from '../json';
import type { Overview, Tool } from '../types';
import { Code, Copy, Problem, Switch } from '../ui/parts';
import { type Draft, emptyDraft, toDraft, toInput } from './draft';
import { Fields } from './fields';
import { QuestionForm } from './question';
import { ResultView } from './result';
import { useRun } from './use-run';

/** The input typed for each tool. It may contain secrets, so it is kept only in memory and cleared at sign-out. */
const typed = new Map<string, { draft: Draft; json?: string }>();
addEventListener('session', () => typed.clear());

export function Runner({ tool, gateway }: { tool: Tool; gateway: Overview }) {
  const schema = tool.inputSchema ?? {};
  // The key includes the schema, because a draft is valid only for the schema that it was typed for.
  const identity = useMemo(() => stringify([tool.name, tool.inputSchema]), [tool]);
  const [draft, setDraft] = useState(() => typed.get(identity)?.draft ?? emptyDraft(schema));
  const [json, setJson] = useState(typed.get(identity)?.json);
  useLayoutEffect(() => void typed.set(identity, { draft, json }), [identity, draft, json]);
  const [mistake, setMistake] = useState<string>();
  const run = useRun(tool.name);
  const example = tool.examples?.[0];

  /** Calls `action` with the form's input, or shows why the input is invalid. */
  function withInput<Value>(action: (input: unknown) => Value): Value | undefined {
    try {
      setMistake(undefined);
      return action(json === undefined ? toInput(schema, draft) : parse(json.trim() || '{}'));
    } catch (error) {
      setMistake(`Fix the input: ${(error as Error).message}`);
    }
  }
  function show(input: unknown, asJson: boolean): void {
    const filled = asJson ? undefined : toDraft(schema, input);
    if (filled) setDraft(filled);
    else if (!asJson) setMistake('The form would change this input, so it stays as JSON.');
    setJson(filled ? undefined : pretty(input));
  }
  function submit(event: Event): void {
    event.preventDefault();
    if (!run.running) withInput(run.start);
  }
  const { progress, result, problem } = run;
  const [question] = run.questions;
  const heading = useRef<HTMLHeadingElement>(null);
  const outcome = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // Don't take the focus from a user who is typing a search.
    if (!document.activeElement?.matches('input')) heading.current?.focus();
  }, []);
  useEffect(() => outcome.current?.scrollIntoView({ block: 'nearest' }), [run.running, question, result, problem]);
  // Memoized, because the page renders on each poll and keystroke, and a result may be megabytes.
  const resultView = useMemo(() => result && <ResultView result={result} name={tool.name} />, [result, tool.name]);
  return (
    <>
      <form
        class="card padded"
        onSubmit={submit}
        onKeyDown={(event) =>
          event.key === 'Enter' && (event.ctrlKey || event.metaKey) && event.currentTarget.requestSubmit()
        }
      >
        <div class="row">
          <h2 class="mono name" ref={heading} tabIndex={-1}>
            {tool.name}
          </h2>
          <span class="grow">
            {tool.annotations?.readOnlyHint && <span class="tag">read-only</span>}
            {tool.annotations?.destructiveHint && <span class="tag down">destructive</span>}
          </span>
          <Switch
            options={['Form', 'JSON']}
            value={json === undefined ? 'Form' : 'JSON'}
            onChange={(view) => withInput((input) => show(input, view === 'JSON'))}
          />
        </div>
        <p class="muted prose">{tool.description}</p>
        {json === undefined ? (
          <Fields schema={schema} draft={draft} onChange={setDraft} />
        ) : (
          <textarea
            aria-label="Input as JSON"
            spellcheck={false}
            rows={6}
            value={json}
            onInput={(event) => setJson(event.currentTarget.value)}
          />
        )}
        <Problem>{mistake}</Problem>
        <div class="row">
          <button type="submit" class="primary" disabled={run.running} title="Ctrl or ⌘ + Enter">
            Run
          </button>
          {run.running && (
            <button type="button" onClick={run.cancel}>
              Cancel
            </button>
          )}
          <span class="grow" />
          {example && (
            <button type="button" onClick={() => show(example.input, json !== undefined)}>
              Use example
            </button>
          )}
          <Copy
            label="Copy as curl"
            text={() => withInput((input) => curl(gateway, `/v1/tools/${encodeURIComponent(tool.name)}`, input))}
          />
        </div>
        <details>
          <summary class="muted">Schemas</summary>
          <Code text={pretty({ input: tool.inputSchema, output: tool.outputSchema })} />
        </details>
      </form>
      <div class="stack outcome" ref={outcome}>
        {question && (
          <QuestionForm key={question.id} question={question} send={(answer) => run.answer(question, answer)} />
        )}
        {run.running && !question && (
          <div class="card padded" role="status">
            {progress?.total ? (
              <progress aria-label="Progress" value={progress.progress} max={progress.total} />
            ) : (
              <progress aria-label="Progress" />
            )}
            <span class="muted">{progress?.message ?? 'Running…'}</span>
          </div>
        )}
        <Problem>{problem}</Problem>
        {!mistake && resultView}
      </div>
      {run.lines.length > 0 && (
        <div class="log">
          <Code text={run.lines.join('\n')} />
        </div>
      )}
    </>
  );
}
