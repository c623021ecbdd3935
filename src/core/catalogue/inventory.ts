import { setTimeout as sleep } from 'node:timers/promises';
import type { Policy } from '../access/policy.js';
import { type Limiter, MemoryLimiter } from '../access/rate-limit.js';
import type { Call } from '../call.js';
import type { Discovery } from '../context.js';
import type { Definition } from '../definitions.js';
import type { Hooks } from '../hooks.js';
import type { Logger } from '../logger.js';
import type { Middleware } from '../middleware.js';
import { Redactor } from '../redaction/redactor.js';
import { Slots } from '../slots.js';
import { Catalogue, type Item, LISTS, type ListName } from './catalogue.js';
import { type Entry, type Offer, toEntry } from './entry.js';
import type { OverrideRule } from './overrides.js';
import { Startup } from './startup.js';
import type { SwitchedOff } from './stray-guards.js';
import { View } from './view.js';

/** What one gateway's configuration adds to a registry. A reload replaces it atomically. */
export interface Layer {
  /** By name. */
  readonly sources?: ReadonlyMap<string, Offer>;
  readonly features?: ReadonlyMap<string, Middleware & Offer>;
  readonly overrides?: readonly OverrideRule[];
  /** Set if the gateway has `auth`. It applies to the whole registry, including a host application's routes. */
  readonly policy?: Policy;
  readonly limiter?: Limiter;
  /** The default discovery mode, for a client that doesn't choose one. */
  readonly discovery?: Discovery;
  readonly log?: Logger;
}

/** The source of whatever code registers directly. */
export const CODE = 'code';
const DRAIN_POLL_MS = 25;

/** Keeps the catalogue in step with what code has registered and what gateways have mounted. */
export class Inventory {
  catalogue = new Catalogue();
  hooks: readonly Hooks[] = [];
  features: readonly Middleware[] = [];
  readonly #ownLimiter = new MemoryLimiter();
  limiter: Limiter = this.#ownLimiter;
  discovery: Discovery | undefined;
  log: Logger = console;
  readonly redactor = new Redactor();
  readonly startup = new Startup();
  readonly merged: View = new View(this);
  readonly running = new Slots<Call>();

  readonly #registered = new Map<Definition, Entry>();
  readonly #registeredHooks: Hooks[] = [];
  /** The entries that `unregister` has removed from each offer. They stay removed until that source is reopened. */
  readonly #withdrawn = new WeakMap<Offer, Set<string>>();
  #layers = new Map<object, Layer>();
  /** The `capture` calls in progress. They can end in any order, and the newest collects all registrations. */
  readonly #captures: { entries: Entry[]; hooks: Hooks[] }[] = [];
  readonly #listeners = new Set<(list: ListName) => void>();
  readonly #unannounced = new Set<ListName>();

  /** The configured sources, by name. */
  get sources(): [string, Offer][] {
    const offers = [...this.#layers.values()].flatMap(({ sources = [] }) => [...sources]);
    return offers.flatMap(([name, offer]): [string, Offer][] => (offer.sources ? [...offer.sources] : [[name, offer]]));
  }

  /** Ranks tools for a query, while a gateway is open. */
  get search(): Middleware['search'] {
    const feature = this.features.find(({ search }) => search);
    return feature?.search?.bind(feature);
  }

  /** A source's instructions, unless a feature holds them back. */
  instructionsOf(source: string, { instructions, isImported }: Offer): string | undefined {
    return instructions && isImported && isHeldBack(this.features, instructions, source) ? undefined : instructions;
  }

  register(entry: Entry): void {
    const capture = this.#captures.at(-1);
    if (capture) {
      capture.entries.push(entry);
      return;
    }
    const changed = this.catalogue.add(entry, CODE);
    this.#registered.set(entry.definition, entry);
    if (changed) this.#announce(changed);
  }

  /** Takes a tool's or prompt's name, or a resource's address. */
  unregister(name: string): boolean {
    const key = this.catalogue.findTool(name)?.name ?? name;
    const list = LISTS.find((candidate) => this.catalogue[candidate].has(key));
    const original = list && this.catalogue[list].get(key)?.original;
    if (!list || !original) return false;
    this.#registered.delete(original);
    for (const [, offer] of offersIn([...this.#layers.values()])) {
      if (!offer.entries?.some((entry) => toEntry(entry).definition === original)) continue;
      this.#withdrawn.set(offer, new Set(this.#withdrawn.get(offer)).add(identityOf(original)));
    }
    this.catalogue.remove(list, key);
    this.#announce(list);
    return true;
  }

  use(hooks: Hooks): void {
    const capture = this.#captures.at(-1);
    if (capture) {
      capture.hooks.push(hooks);
      return;
    }
    this.#registeredHooks.push(hooks);
    this.hooks = [...this.hooks, hooks];
  }

  /** Collects what `load` registers instead of applying it, so that a reload can replace it. */
  async capture(load: () => Promise<void>): Promise<{ entries: Entry[]; hooks: Hooks[] }> {
    const captured = { entries: [], hooks: [] };
    this.#captures.push(captured);
    try {
      await load();
      return captured;
    } finally {
      this.#captures.splice(this.#captures.indexOf(captured), 1);
    }
  }

  /** Sets or removes `owner`'s layer. If the result would be invalid, or `vet` throws, throws and changes nothing. */
  mount(owner: object, layer: Layer | undefined, vet?: (next: Catalogue) => void): void {
    const layers = new Map(this.#layers);
    if (layer) layers.set(owner, layer);
    else layers.delete(owner);

    const all = [...layers.values()];
    const newest = all.at(-1);
    const offers = offersIn(all);
    const previous = this.catalogue;
    const next = this.#build(all);
    vet?.(next);
    for (const [source, offer] of offers) this.startup.track(source, offer);

    if (this.discovery && newest?.discovery !== this.discovery) this.#announce('tools');
    this.#layers = layers;
    this.catalogue = next;
    this.hooks = [...new Set([...this.#registeredHooks, ...offers.flatMap(([, { hooks = [] }]) => hooks)])];
    this.features = featuresIn(all);
    this.limiter = newest?.limiter ?? this.#ownLimiter;
    this.discovery = newest?.discovery;
    this.log = newest?.log ?? console;
    // With roles, what a caller sees can change though the catalogue doesn't.
    for (const list of LISTS)
      if (previous.policy || next.policy || differ(previous[list], next[list])) this.#announce(list);
  }

  /** Settles once the calls that are running now, to these sources or else to any, have ended. */
  drain(sources?: ReadonlySet<string | undefined>): Promise<void> | undefined {
    // Only the time is remembered. A list of the calls would keep them all in memory until the last had ended.
    const now = performance.now();
    const isAwaited = (call: Call): boolean => call.stopwatch.startedAt <= now && (sources?.has(call.source) ?? true);
    const wait = async (): Promise<void> => {
      // Polling keeps every cost off the path of calls.
      while (this.running.some(isAwaited)) await sleep(DRAIN_POLL_MS);
    };
    return this.running.some(isAwaited) ? wait() : undefined;
  }

  /** Changes made in one tick are announced together. Returns the function that stops listening. */
  onChange(listener: (list: ListName) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #build(layers: readonly Layer[]): Catalogue {
    const everything = [...this.#registered.values()].map((entry) => ({ entry, source: CODE }));
    const features = featuresIn(layers);
    const heldBack: SwitchedOff[] = [];
    for (const [source, offer] of offersIn(layers)) {
      const withdrawn = this.#withdrawn.get(offer);
      for (const entry of offer.entries?.map(toEntry) ?? []) {
        const { definition } = entry;
        if (withdrawn?.has(identityOf(definition))) continue;
        if (!offer.isImported || !isHeldBack(features, entry, source)) everything.push({ entry, source });
        else if ('handler' in definition) heldBack.push({ source, entry, original: definition });
      }
    }
    // Entries that can be renamed go last, so that the names they may clash with are already taken.
    everything.sort((a, b) => Number(a.entry.yields ?? false) - Number(b.entry.yields ?? false));

    const overrides = layers.flatMap((layer) => layer.overrides ?? []);
    const catalogue = new Catalogue(overrides, layers.findLast(({ policy }) => policy)?.policy);
    // A rule that names a held-back tool is no mistake in the configuration.
    for (const tool of heldBack) catalogue.switchedOff.push(tool);
    for (const { entry, source } of everything) catalogue.add(entry, source, this.catalogue);
    return catalogue;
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

/** Several gateways on one registry have the same features, so only the newest one's tools count. */
function offersIn(layers: readonly Layer[]): [string, Offer][] {
  return [...layers.flatMap(({ sources = [] }) => [...sources]), ...(layers.at(-1)?.features ?? [])];
}

function featuresIn(layers: readonly Layer[]): Middleware[] {
  return layers.toReversed().flatMap(({ features }) => [...(features?.values() ?? [])]);
}

function isHeldBack(features: readonly Middleware[], item: Entry | string, source: string): boolean {
  return features.some((feature) => feature.holdsBack?.(item, source));
}

/** Stays the same when a source lists the definition again. */
function identityOf(definition: Definition): string {
  return 'uri' in definition ? `resource ${definition.uri}` : `${'handler' in definition} ${definition.name}`;
}

type Items = ReadonlyMap<string, Item & { definition?: Definition }>;

function differ(before: Items, after: Items): boolean {
  const shown = (items: Items, key: string): unknown => items.get(key)?.definition ?? items.get(key)?.original;
  return before.size !== after.size || [...after.keys()].some((key) => shown(before, key) !== shown(after, key));
}
