import { useEffect, useRef, useState } from 'preact/hooks';
import { isWebUrl } from '../format';
import type { Question } from '../types';
import { Problem } from '../ui/parts';
import { emptyDraft, toInput } from './draft';
import { Fields } from './fields';

/** Shows a running tool's question: a confirmation, a form, or a page to visit. */
export function QuestionForm({ question, send }: { question: Question; send: (answer: object) => Promise<void> }) {
  const { message, url, requestedSchema: schema } = question;
  const [draft, setDraft] = useState(() => emptyDraft(schema ?? {}));
  const [problem, setProblem] = useState<string>();
  const heading = useRef<HTMLHeadingElement>(null);
  // Focus the heading rather than a button, or the keystroke that ran the tool could also confirm it.
  useEffect(() => heading.current?.focus(), []);

  async function answer(action: 'accept' | 'decline'): Promise<void> {
    try {
      await send({ action, content: action === 'accept' && schema ? toInput(schema, draft) : undefined });
    } catch (error) {
      setProblem((error as Error).message);
    }
  }
  return (
    <section class="card padded" aria-label="Question">
      <h2 ref={heading} tabIndex={-1}>
        The tool asks
      </h2>
      <p class="prose">{message}</p>
      {url && isWebUrl(url) && (
        <a class="prose" href={url} target="_blank" rel="noreferrer">
          {url}
        </a>
      )}
      {schema && <Fields schema={schema} draft={draft} onChange={setDraft} />}
      <Problem>{problem}</Problem>
      <div class="row">
        <button type="button" class="primary" onClick={() => answer('accept')}>
          Accept
        </button>
        <button type="button" onClick={() => answer('decline')}>
          Decline
        </button>
      </div>
    </section>
  );
}
