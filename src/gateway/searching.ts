import { isDeepStrictEqual } from 'node:util';
import type { Pipeline } from '../core/pipeline.js';
import type { Finder, SearchMode } from '../core/ports/finder.js';
import type { Logger } from '../core/ports/logger.js';
import { Searcher } from '../features/search/ranking/searcher.js';
import { sketchOf } from '../features/search/sketch.js';
import { searchTools } from '../features/search/tools.js';
import type { Store } from '../platform/store/store.js';
import type { Settings } from './settings.js';

/** A gateway's search. Its tools and its vectors outlast a reload. */
export class Searching {
  #searcher = new Searcher();
  #settings: Settings['search'] | undefined;
  readonly #tools: SearchMode['tools'];
  #stopPreparing: (() => void) | undefined;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly log: Logger,
  ) {
    this.#tools = searchTools(pipeline, () => this.#searcher);
  }

  layerFor({ search, discovery }: Settings, store: Store): { finder: Finder; searchMode: SearchMode } {
    if (!isDeepStrictEqual(search, this.#settings)) {
      void this.#searcher.close();
      this.#searcher = new Searcher(search, { store, log: this.log, redactor: this.pipeline.inventory.redactor });
      this.#settings = search;
      if (this.#stopPreparing) this.#prepare();
    }
    return { finder: this.#searcher, searchMode: { discovery, tools: this.#tools, sketch: sketchOf } };
  }

  /** For a process that will search. A command that doesn't must not start a download. */
  keepPrepared(): void {
    this.#stopPreparing ??= this.pipeline.inventory.onChange((list) => list === 'tools' && this.#prepare());
    this.#prepare();
  }

  /** For a command that searches once, and would rather wait for the vectors than answer by words. */
  async prepared(): Promise<void> {
    await this.#searcher.prepared(this.pipeline.inventory.catalogue);
  }

  close(): Promise<void> {
    this.#stopPreparing?.();
    return this.#searcher.close();
  }

  #prepare(): void {
    this.#searcher.prepare(this.pipeline.inventory.catalogue);
  }
}
