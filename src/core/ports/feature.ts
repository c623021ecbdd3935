import type { Call } from '../call.js';
import type { Tool } from '../catalogue/tool.js';
import type { ErrorInfo } from '../errors.js';
import type { Outcome } from '../outcome.js';

/** Runs a tool on valid input. It may reject. */
export type Run = (input: unknown, call: Call) => Promise<Outcome>;

/** One call that has ended, or was refused. */
export interface CallRecord {
  readonly kind: 'tool' | 'resource' | 'prompt';
  readonly name: string;
  /** Unset for a name that nothing answers to. */
  readonly source: string | undefined;
  readonly call: Call;
  readonly input: unknown;
  readonly error: ErrorInfo | undefined;
  /** The caller was told that the name is unknown, but access was refused. */
  readonly forbidden: boolean;
}

/** A step of the pipeline that holds for every source and surface. */
export interface Feature {
  /** Called once for each tool of a catalogue. Returning `run` itself costs that tool's calls nothing. */
  wrap?(tool: Tool, run: Run): Run;
  /** On the call's path, so it must be quick, and must not throw. */
  record?(record: CallRecord): void;
}

/** How a call really ended: `OK`, `FORBIDDEN` or its error's code. */
export function outcomeCode({ forbidden, error }: CallRecord): string {
  return forbidden ? 'FORBIDDEN' : String(error?.code ?? 'OK');
}
