import { useEffect, useRef, useState } from 'preact/hooks';
import { api, run } from '../api';
import { asText } from '../format';
import type { Question, RunEvent } from '../types';

const LOG_LINES = 200;

interface RunState extends Pick<RunEvent, 'progress' | 'result'> {
  running: boolean;
  lines: string[];
  /** The unanswered questions, oldest first. */
  questions: Question[];
  problem?: string;
}

function describeLoss(error: Error): string {
  // A broken stream throws a `TypeError`, whose message differs between browsers.
  const cause = error instanceof TypeError ? 'The connection was lost.' : error.message;
  return `${cause} The tool may have run. Look under Calls before you run it again.`;
}

/** Runs a tool, one call at a time. The call is cancelled when the component unmounts. */
export function useRun(name: string) {
  const [state, setState] = useState<RunState>({ running: false, lines: [], questions: [] });
  const controller = useRef<AbortController | undefined>(undefined);
  const cancel = (): void => controller.current?.abort();
  useEffect(() => cancel, []);

  async function start(input: unknown): Promise<void> {
    controller.current = new AbortController();
    const { signal } = controller.current;
    let problem: string | undefined;
    setState({ running: true, lines: [], questions: [] });
    try {
      for await (const { log, question, ...event } of run(name, input, signal)) {
        setState((last) => ({
          ...last,
          ...event,
          questions: question ? [...last.questions, question] : last.questions,
          lines: log ? [...last.lines, `${log.level}  ${asText(log.data)}`].slice(-LOG_LINES) : last.lines,
        }));
      }
    } catch (error) {
      problem = signal.aborted
        ? 'Cancelled. What the tool had already done is not undone.'
        : describeLoss(error as Error);
    }
    setState((last) => ({ ...last, running: false, questions: [], problem }));
  }
  async function answer({ id }: Question, given: object): Promise<void> {
    await api('answer', { body: { id, answer: given } });
    setState((last) => ({ ...last, questions: last.questions.filter((open) => open.id !== id) }));
  }
  return { ...state, start, cancel, answer };
}
