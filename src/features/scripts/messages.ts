// The messages between the gateway and a sandbox's thread.
import type { ScriptSettings } from './plugin.js';

export interface Start extends ScriptSettings {
  readonly type: 'start';
  readonly code: string;
}

export interface Request {
  readonly type: 'request';
  readonly id: number;
  /** Undefined if the script asks for a stored result. `input` is then the result's id. */
  readonly tool: string | undefined;
  /** JSON. */
  readonly input: string;
}

export interface Answer {
  readonly type: 'answer';
  readonly id: number;
  /** What `body` holds. Every form except `text` is JSON. */
  readonly form: 'data' | 'mcp' | 'error' | 'text';
  readonly body: string;
}

export interface Failure {
  readonly message: string;
  readonly line?: number;
  /** Approximate, because types are stripped from the code before it runs. */
  readonly column?: number;
}

export interface End {
  readonly type: 'end';
  /** The return value as JSON, unless the script failed. */
  readonly json?: string;
  readonly failure?: Failure;
  readonly logs: string[];
  /** Set if the thread should not be reused, because it holds a lot of memory or may be corrupted. */
  readonly isSpent?: boolean;
}

export type ToThread = Start | Answer | { readonly type: 'stop' };
export type FromThread = Request | End;
