import type { Principal } from '../access/principal.js';
import type { Call } from '../call.js';
import type { ToolResult, UnifiedToolDefinition } from '../definitions.js';
import type { Outcome } from '../outcome.js';
import type { Download } from './download.js';

/** The one property of the structured content that stands in for a stored result. */
export const STORED_RESULT = 'storedResult';

/** Keeps results that are too large for a model's context. */
export interface Shelf {
  readonly inlineBytes: number;
  /** The gateway's own tools for reading them. */
  readonly tools: readonly UnifiedToolDefinition[];
  /** What the model gets instead of the result; nothing, where the result may go as it is. */
  stow(outcome: Outcome, call: Call): Promise<ToolResult | undefined>;
  /** Rejects for a result that has expired or is another's. */
  open(id: string, principal: Principal): Promise<Download>;
}
