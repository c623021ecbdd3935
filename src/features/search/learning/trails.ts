import { LRUCache } from 'lru-cache';

const MAX_CALLERS = 1000;
const MAX_SEARCHES = 8;
const KEEP_MS = 10 * 60_000;
const MAX_TOOLS_TAUGHT = 3;
/** The weight of a search whose results did not include the called tool. */
const GUESS = 0.5;

interface Search {
  readonly terms: readonly string[];
  readonly found: readonly string[];
  readonly at: number;
  readonly taught: string[];
  isFollowed: boolean;
}

/** Terms that led to a tool, with a confidence of up to 1. */
export interface Credit {
  readonly terms: readonly string[];
  readonly weight: number;
}

/** Remembers each caller's recent searches, to work out which search led to a call. */
export class Trails {
  readonly #searches = new LRUCache<string, Search[]>({ max: MAX_CALLERS, ttl: KEEP_MS, ttlAutopurge: true });

  get isEmpty(): boolean {
    return this.#searches.size === 0;
  }

  add(caller: string, terms: readonly string[], found: readonly string[]): void {
    const search = { terms, found, at: Date.now(), taught: [], isFollowed: false };
    this.#searches.set(caller, [search, ...(this.#searches.get(caller) ?? [])].slice(0, MAX_SEARCHES));
  }

  /** Records a successful call. A search credits each tool only once, however often the tool is called. */
  follow(caller: string, tool: string): Credit[] {
    const searches = this.#searches.get(caller)?.filter(({ at }) => Date.now() - at < KEEP_MS) ?? [];
    const [latest] = searches;
    if (!latest) return [];
    const isFirstCall = !latest.isFollowed;
    latest.isFollowed = true;

    // A tie goes to the later search.
    const [origin] = searches
      .filter(({ found }) => found.includes(tool))
      .sort((a, b) => a.found.indexOf(tool) - b.found.indexOf(tool));
    const credits = origin ? credit(origin, tool, 1) : [];
    if (isFirstCall && !origin) return credit(latest, tool, GUESS);
    // A search with no results was probably rephrased in the next search.
    const before = origin && searches[searches.indexOf(origin) + 1];
    if (before?.found.length === 0 && before.taught.length === 0) credits.push(...credit(before, tool, GUESS));
    return credits;
  }
}

function credit({ terms, taught }: Search, tool: string, weight: number): Credit[] {
  if (taught.includes(tool) || taught.length >= MAX_TOOLS_TAUGHT) return [];
  taught.push(tool);
  return [{ terms, weight }];
}
