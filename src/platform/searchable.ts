import { isDeepStrictEqual } from 'node:util';
import type { Entry } from '../core/catalogue/entry.js';
import type { Host } from './plugin.js';

/** The entries of a source that learns its search terms after it has opened. */
export class Searchable {
  entries: readonly Entry[];
  #terms: readonly string[] = [];

  /** The search terms are added to the `found` entries, and not to the `others`. */
  constructor(
    private readonly found: readonly Entry[],
    private readonly others: readonly Entry[],
    private readonly host: Pick<Host, 'changed'>,
  ) {
    this.entries = [...found, ...others];
  }

  setTerms(names: readonly string[]): void {
    const terms = [...new Set(names)];
    if (isDeepStrictEqual(terms, this.#terms)) return;
    this.#terms = terms;
    this.entries = [...this.found.map((entry) => ({ ...entry, terms })), ...this.others];
    this.host.changed();
  }
}
