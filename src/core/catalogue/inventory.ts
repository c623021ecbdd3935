import type { Policy } from '../access/policy.js';
import type { Principal } from '../access/principal.js';
import { type Limiter, MemoryLimiter } from '../access/rate-limit.js';
import { mayUse } from '../access/rule.js';
import type { Definition } from '../definitions.js';
import type { Hooks } from '../hooks.js';
import type { SourceDownload } from '../ports/download.js';
import type { CallRecord, Feature } from '../ports/feature.js';
import type { Finder, SearchMode } from '../ports/finder.js';
import type { Logger } from '../ports/logger.js';
import type { Shelf } from '../ports/shelf.js';
import { Redactor } from '../redaction/redactor.js';
import { Catalogue, type Entry, LISTS, type ListName, OWN_SOURCE } from './catalogue.js';
import type { OverrideRule } from './overrides.js';
import { looksLikeNameOf, Startup } from './startup.js';

/** Definitions and the hooks that came with them. */
export interface Offer {
  readonly definitions: readonly Definition[];
  readonly hooks?: readonly Hooks[];
  readonly downloads?: readonly SourceDownload[];
  /** What a model should know about it. */
  readonly instructions?: string;
  /** Set while it first connects. Settles once its first catalogue, or its `problem`, is mounted. */
  readonly starting?: Promise<void>;
  /** Why the source can't serve now, and what to do about it. */
  readonly problem?: string;
}

/** What one gateway's configuration adds to a registry. It is swapped whole or not at all. */
export interface Layer {
  /** By source name. */
  readonly offers: ReadonlyMap<string, Offer>;
  readonly overrides: readonly OverrideRule[];
  readonly features: readonly Feature[];
  readonly shelf?: Shelf;
  /** Set where there is `auth`. It then holds for the whole registry, on a host application's routes too. */
  readonly policy?: Policy;
  readonly limiter?: Limiter;
  readonly finder?: Finder;
  readonly searchMode?: SearchMode;
  readonly log: Logger;
}

/** Whatever code registers directly. */
const CODE = 'code';

/** Keeps the catalogue in step with what code has registered and what gateways have mounted. */
export class Inventory {
  catalogue = new Catalogue();
  hooks: readonly Hooks[] = [];
  features: readonly Feature[] = [];
  downloads: readonly SourceDownload[] = [];
  readonly #ownLimiter = new MemoryLimiter();
  limiter: Limiter = this.#ownLimiter;
  finder: Finder | undefined;
  searchMode: SearchMode | undefined;
  log: Logger = console;
  readonly redactor = new Redactor();
  readonly startup = new Startup();

  readonly #registered = new Set<Definition>();
  readonly #registeredHooks: Hooks[] = [];
  #layers = new Map<object, Layer>();
  #capture: { definitions: Definition[]; hooks: Hooks[] } | undefined;
  readonly #listeners = new Set<(list: ListName) => void>();
  readonly #unannounced = new Set<ListName>();

  register(definition: Definition): void {
    if (this.#capture) {
      this.#capture.definitions.push(definition);
      return;
    }
    const changed = this.catalogue.add(definition, CODE);
    this.#registered.add(definition);
    if (changed) this.#announce(changed);
  }

  /** Takes a tool's or prompt's name, or a resource's address. */
  unregister(name: string): boolean {
    const key = this.catalogue.findTool(name)?.name ?? name;
    const list = LISTS.find((candidate) => this.catalogue[candidate].has(key));
    const entry = list && this.catalogue[list].get(key);
    if (!list || !entry) return false;
    this.#registered.delete(entry.original);
    this.catalogue.remove(list, key);
    this.#announce(list);
    return true;
  }

  use(hooks: Hooks): void {
    if (this.#capture) {
      this.#capture.hooks.push(hooks);
      return;
    }
    this.#registeredHooks.push(hooks);
    this.hooks = [...this.hooks, hooks];
  }

  /** Collects what `load` registers instead of applying it, so that a reload can replace it. */
  async capture(load: () => Promise<void>): Promise<Offer> {
    const outer = this.#capture;
    const offer = { definitions: [], hooks: [] };
    this.#capture = offer;
    try {
      await load();
      return offer;
    } finally {
      this.#capture = outer;
    }
  }

  /** Sets or removes `owner`'s layer. If the result would be invalid, throws and changes nothing. */
  mount(owner: object, layer: Layer | undefined): void {
    const layers = new Map(this.#layers);
    if (layer) layers.set(owner, layer);
    else layers.delete(owner);

    const all = [...layers.values()];
    const newest = all.at(-1);
    const offers = all.flatMap(({ offers }) => [...offers]);
    const previous = this.catalogue;
    const next = catalogueOf(this.#registered, all, previous);
    for (const [source, offer] of offers) this.startup.track(source, offer);

    if (this.searchMode && newest?.searchMode?.discovery !== this.searchMode.discovery) this.#announce('tools');
    this.#layers = layers;
    this.downloads = offers.flatMap(([, { downloads = [] }]) => downloads);
    this.catalogue = next;
    this.hooks = [...new Set([...this.#registeredHooks, ...offers.flatMap(([, { hooks = [] }]) => hooks)])];
    this.features = all.flatMap(({ features }) => features);
    this.limiter = newest?.limiter ?? this.#ownLimiter;
    this.finder = newest?.finder;
    this.searchMode = newest?.searchMode;
    this.log = newest?.log ?? console;
    // With roles, what a caller sees can change though the catalogue doesn't.
    for (const list of LISTS)
      if (previous.policy || next.policy || differ(previous[list], next[list])) this.#announce(list);
  }

  /** A source that is down may have no tools yet. A name that looks like one of its own gets the reason. */
  problemBehind(toolName: string, principal: Principal, scope?: string): string | undefined {
    for (const [source, { problem }] of this.offersTo(principal, scope)) {
      const isItsOwn = scope !== undefined || looksLikeNameOf(source, toolName);
      if (problem && isItsOwn) return this.redactor.text(`The source "${source}" is unavailable: ${problem}`);
    }
    return undefined;
  }

  /** The configured sources that a caller may know of, or the one of them that `scope` names. */
  offersTo(principal: Principal, scope?: string): [string, Offer][] {
    const { catalogue } = this;
    const mayKnow = (source: string): boolean =>
      mayUse(principal, { grant: catalogue.policy?.grantFor({ source, names: [`${source}__`] }) }) ||
      LISTS.some((list) => [...catalogue.alone(source)[list].values()].some((entry) => mayUse(principal, entry)));
    return [...this.#layers.values()]
      .flatMap(({ offers }) => [...offers])
      .filter(([source]) => (scope === undefined || source === scope) && mayKnow(source));
  }

  record(record: CallRecord): void {
    for (const feature of this.features) feature.record?.(record);
  }

  /** Everything, or the one source that `scope` names. */
  catalogueFor(scope: string | undefined): Catalogue {
    return scope === undefined ? this.catalogue : this.catalogue.alone(scope);
  }

  /** Changes made in one tick are announced together. Returns the function that stops listening. */
  onChange(listener: (list: ListName) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #announce(list: ListName): void {
    if (this.#unannounced.has(list)) return;
    this.#unannounced.add(list);
    queueMicrotask(() => {
      this.#unannounced.delete(list);
      for (const listener of this.#listeners) listener(list);
    });
  }
}

function catalogueOf(registered: Iterable<Definition>, layers: readonly Layer[], previous: Catalogue): Catalogue {
  const { searchMode, shelf } = layers.at(-1) ?? {};
  const from = (source: string, definitions: Iterable<Definition> = []): [Definition, string][] =>
    [...definitions].map((definition) => [definition, source]);
  const everything = [
    ...from(CODE, registered),
    ...layers.flatMap(({ offers }) => [...offers].flatMap(([source, { definitions }]) => from(source, definitions))),
    ...from(OWN_SOURCE, searchMode?.tools),
    ...from(OWN_SOURCE, shelf?.tools),
  ];
  // Other servers' names give way, so they go in last.
  everything.sort(([a], [b]) => Number(a.published !== undefined) - Number(b.published !== undefined));

  const overrides = layers.flatMap((layer) => layer.overrides);
  const catalogue = new Catalogue(overrides, shelf, layers.findLast(({ policy }) => policy)?.policy);
  for (const [definition, source] of everything) catalogue.add(definition, source, previous);
  return catalogue;
}

type Entries = ReadonlyMap<string, Entry<Definition> & { definition?: Definition }>;

function differ(before: Entries, after: Entries): boolean {
  const shown = (entries: Entries, key: string): unknown => entries.get(key)?.definition ?? entries.get(key)?.original;
  return before.size !== after.size || [...after.keys()].some((key) => shown(before, key) !== shown(after, key));
}
