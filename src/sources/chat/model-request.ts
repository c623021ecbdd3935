// The request and the streamed response, in a form that all providers share.
import type { FinishReason } from 'ai';
import type { Prompt } from './budget.js';
import { baseUrlOf, type ModelSettings } from './settings.js';

export type Fetch = typeof globalThis.fetch;

export interface ModelRequest extends Prompt {
  readonly model: ModelSettings;
  readonly maxTokens: number;
  readonly contextTokens: number;
  readonly temperature?: number;
  readonly signal: AbortSignal;
  readonly fetch: Fetch;
}

export interface Ending {
  readonly finishReason: FinishReason;
  readonly hasReasoned: boolean;
  /** This is 0 if the server doesn't report it. */
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** A piece of the answer's text, or its end. */
export type Part = string | Ending;

/** The base URL that paths are added to, and the query that must follow them. */
export function addressOf(model: ModelSettings): { base: string; query: string } {
  const url = new URL(baseUrlOf(model));
  const query = url.search;
  url.search = url.hash = '';
  return { base: url.href.replace(/\/+$/, ''), query };
}
