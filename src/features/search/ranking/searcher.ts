import type { Principal } from '../../../core/access/principal.js';
import type { Catalogue } from '../../../core/catalogue/catalogue.js';
import type { Tool } from '../../../core/catalogue/tool.js';
import type { Logger } from '../../../core/logger.js';
import type { CallRecord } from '../../../core/middleware.js';
import type { Redactor } from '../../../core/redaction/redactor.js';
import type { Store } from '../../../platform/store/store.js';
import { addGains } from '../learning/gains.js';
import { Learner } from '../learning/learner.js';
import type { SearchSettings } from '../plugin.js';
import { best } from './best.js';
import { clipped, toolsOf } from './fields.js';
import type { Meanings } from './meanings.js';
import { debounced } from './slices.js';
import { blend } from './vectors.js';
import { WordIndex } from './word-index.js';

export interface SearchHost {
  readonly store: Store;
  readonly log: Logger;
  readonly redactor: Redactor;
}

/** Ranks tools for a query by keywords, by past use, and by embeddings if they are configured and ready. */
export class Searcher {
  readonly #soon = debounced();
  readonly #meanings: Promise<Meanings> | undefined;
  readonly #learner: Learner | undefined;

  constructor(settings?: SearchSettings, host?: SearchHost) {
    this.#meanings = settings?.embeddings && host && openMeanings(settings.embeddings, host);
    this.#learner = host && settings?.learn !== false ? new Learner(host) : undefined;
  }

  /** Call this after each change to the catalogue. Search uses only keywords until the new tools are embedded. */
  async prepare(catalogue: Catalogue): Promise<void> {
    this.#soon(() => catalogue.derive(indexWords));
    await (await this.#meanings)?.prepare(catalogue);
  }

  async search(
    catalogue: Catalogue,
    query: string,
    mayShow: (tool: Tool) => boolean,
    limit: number,
    caller?: Principal,
  ): Promise<Tool[]> {
    const text = clipped(query.trim());
    if (!text) return [];
    const meanings = await this.#meanings;
    // These start in one tick, so they see the same tools even if the catalogue changes meanwhile.
    const named = catalogue.findTool(text);
    const [index, similarities, recalled] = await Promise.all([
      catalogue.derive(indexWords),
      meanings?.compare(catalogue, text),
      caller && this.#learner?.recall(caller, text),
    ]);
    const words = index.score(text);
    const scores = similarities ? blend(words, similarities) : words;
    if (recalled) addGains(scores, index, recalled);
    if (named) scores[index.tools.indexOf(named)] = Infinity;
    const found = best(index.tools, scores, mayShow, limit);
    if (caller && !(named && mayShow(named))) this.#learner?.noteSearch(caller, text, found);
    return found;
  }

  record(record: CallRecord): void {
    this.#learner?.noteCall(record);
  }

  async close(): Promise<void> {
    await this.#learner?.close();
    await (await this.#meanings)?.close();
  }
}

const indexWords = (catalogue: Catalogue): Promise<WordIndex> => WordIndex.of(toolsOf(catalogue));

async function openMeanings(settings: NonNullable<SearchSettings['embeddings']>, host: SearchHost): Promise<Meanings> {
  const { Meanings } = await import('./meanings.js');
  const embedder =
    settings === 'local'
      ? new (await import('./local.js')).LocalEmbedder(host.log)
      : (await import('./endpoint.js')).endpointEmbedder(settings, host.redactor);
  return new Meanings(embedder, host);
}
