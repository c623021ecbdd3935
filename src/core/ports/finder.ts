import type { Principal } from '../access/principal.js';
import type { Catalogue } from '../catalogue/catalogue.js';
import type { Tool } from '../catalogue/tool.js';
import type { Awaitable, UnifiedToolDefinition } from '../definitions.js';

/** Whether a model is given every tool, or a way to search them. */
export type Discovery = 'list' | 'search';

export interface Finder {
  /** The best first. */
  search(catalogue: Catalogue, query: string, mayShow: (tool: Tool) => boolean, limit: number): Awaitable<Tool[]>;
}

/** What a model gets in place of a long list. */
export interface SearchMode {
  /** For a client that doesn't ask for one or the other. */
  readonly discovery: Discovery;
  readonly tools: readonly UnifiedToolDefinition[];
  /** Tells the model what there is to search for. It follows the description of the first tool. */
  sketch(catalogue: Catalogue, principal: Principal): string;
}
