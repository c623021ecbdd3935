import { LRUCache } from 'lru-cache';
import type { Grant, Policy } from '../access/policy.js';
import { ownerOf, type Principal } from '../access/principal.js';
import { audienceOf, type Guarded, mayUse } from '../access/rule.js';
import { promptSubject, resourceSubject, toolSubject } from '../access/subjects.js';
import { DEFAULT_TIMEOUT_MS } from '../deadline.js';
import {
  type Definition,
  isPrompt,
  isResource,
  isTool,
  type PromptDefinition,
  type ResourceDefinition,
  type UnifiedToolDefinition,
} from '../definitions.js';
import { ToolError } from '../errors.js';
import { portableNames } from '../names.js';
import { aliasOf } from './addresses.js';
import { type Entry, OWN_SOURCE } from './entry.js';
import { mergeOverrides, type OverrideRule } from './overrides.js';
import { StatsCounter } from './stats.js';
import { type StrayGuard, type SwitchedOff, strayGuards } from './stray-guards.js';
import { inputOf, prepareTool, type Tool } from './tool.js';
import { compileUriTemplate, isTemplate, type UriMatcher } from './uri-template.js';

export const LISTS = ['tools', 'resources', 'prompts'] as const;

export type ListName = (typeof LISTS)[number];

/** A tool, resource or prompt in its place in a catalogue. */
export interface Item<D extends Definition = Definition> extends Guarded {
  readonly source: string;
  readonly entry: Entry;
  /** As registered. */
  readonly original: D;
  readonly timeoutMs: number;
}
export type Prompt = Item<PromptDefinition>;
export type Resource = Item<ResourceDefinition> & { readonly matchTemplate: UriMatcher | undefined };

export interface ToolFilter {
  category?: string;
  /** A tool needs any one of them. */
  tags?: readonly string[];
}

/** All tools, resources and prompts, by name. */
export class Catalogue {
  readonly tools = new Map<string, Tool>();
  readonly resources = new Map<string, Resource>();
  readonly prompts = new Map<string, Prompt>();
  readonly switchedOff: SwitchedOff[] = [];
  readonly #derived = new Map<unknown, unknown>();

  /** With `source`, the catalogue holds only that source's items, under their upstream names. */
  constructor(
    readonly overrides: readonly OverrideRule[] = [],
    readonly policy?: Policy,
    readonly source?: string,
  ) {}

  /** Says which list changed, if any did. A tool keeps the statistics that its name had in `previous`. */
  add(entry: Entry, offeredBy: string, previous?: Catalogue): ListName | undefined {
    const { definition, source = offeredBy } = entry;
    if (typeof definition?.name !== 'string' || !definition.name) throw new Error('A definition needs a `name`.');
    if (isTool(definition)) return this.#addTool(entry, definition, source, previous);
    if (isPrompt(definition)) {
      const grant = this.policy?.grantFor(promptSubject(source, entry));
      const name = this.#freeName('prompts', definition.name, entry, source);
      return this.#put('prompts', name, itemOf(entry, definition, source, grant));
    }
    if (isResource(definition) && typeof definition.uri === 'string')
      return this.#addResource(entry, definition, source);
    throw new Error(
      `"${definition.name}" needs a \`handler\` (a tool), \`uri\` and \`read\` (a resource), or \`render\` (a prompt).`,
    );
  }

  remove(list: ListName, key: string): void {
    this[list].delete(key);
    this.#derived.clear();
  }

  /** Caches `compute(catalogue)` until the catalogue changes. The function itself is the cache key. */
  derive<T>(compute: (catalogue: Catalogue) => T): T {
    if (!this.#derived.has(compute)) this.#derived.set(compute, compute(this));
    return this.#derived.get(compute) as T;
  }

  /** Like `derive`, for a value that also depends on what the caller may use. `key` identifies the value. */
  deriveFor<T extends object>(principal: Principal, key: string, compute: () => T): T {
    const prepared = this.derive(preparedByAudience);
    const owner = this.derive(viewersOf).size > 0 ? ownerOf(principal) : '';
    const wholeKey = `${key} ${audienceOf(principal)} ${this.derive(viewersOf).has(owner) ? owner : ''}`;
    const value = prepared.get(wholeKey) ?? compute();
    prepared.set(wholeKey, value);
    return value as T;
  }

  /**
   * A catalogue of one source. It shares its items with this one, and so also their access rules, limits and
   * statistics.
   */
  alone(source: string): Catalogue {
    return this.derive(splitBySource).get(source) ?? new Catalogue([], this.policy, source);
  }

  /** Finds a tool by its own name or its listed one. */
  findTool(name: string): Tool | undefined {
    return this.tools.get(name) ?? this.derive(indexListedNames).toolOf.get(name);
  }

  listedName(tool: Tool): string {
    if (this.source !== undefined && tool.entry.localName !== undefined) return tool.entry.localName;
    const name = this.source === undefined ? tool.name : localNameOf(tool);
    return this.derive(indexListedNames).listedNameOf.get(name) ?? name;
  }

  /** The gateway's own tools, which are of use only to a model. */
  ownTools(principal: Principal): Tool[] {
    return usableBy(principal, this.tools).filter(({ source }) => source === OWN_SOURCE);
  }

  listTools(principal: Principal, { category, tags }: ToolFilter = {}): Tool[] {
    return usableBy(principal, this.tools).filter(
      ({ definition, source }) =>
        source !== OWN_SOURCE &&
        (!category || definition.category === category) &&
        (!tags?.length || tags.some((tag) => definition.metadata?.tags?.includes(tag))),
    );
  }

  #addTool(entry: Entry, original: UnifiedToolDefinition, source: string, previous?: Catalogue): ListName | undefined {
    const rules = this.overrides.filter((rule) => rule.matches(original.name));
    const override = mergeOverrides(rules);
    if (override?.enabled === false) {
      this.switchedOff.push({ source, entry, original });
      this.#derived.clear();
      return undefined;
    }
    const name = this.#freeName('tools', override?.name ?? original.name, entry, source);
    const stats = previous?.tools.get(name)?.stats ?? new StatsCounter();
    const changes = name === original.name ? override : { ...override, name };
    const tool = prepareTool({ entry, original, source, rules, override: changes, stats });
    const subject = source === OWN_SOURCE ? undefined : this.policy && toolSubject(source, entry, tool.definition);
    const grant = subject ? this.policy?.grantFor(subject) : this.policy?.anyRole;
    const roleGuards = (subject && this.policy?.guardsFor(subject)) ?? [];
    const served: Tool = {
      ...tool,
      grant,
      guard: this.unlessStray(name, tool.guard, []),
      roleGuards,
      forRoles: roleGuards.length > 0 ? (roles) => this.#forRoles(served, roles) : undefined,
    };
    return this.#put('tools', name, served);
  }

  /** Only the roles that allow the tool count. If any of them has no guard on it, no role's guard applies. */
  #forRoles(tool: Tool, held: readonly string[]): Tool {
    const roles = [...(tool.grant?.allowed ?? [])].filter((role) => held.includes(role));
    const variants = this.derive(toolsByRoles);
    const key = JSON.stringify([tool.name, roles]);
    const known = variants.get(key);
    if (known) return known;
    const rules = roles.map(
      (role) => mergeOverrides(tool.roleGuards.filter((it) => it.role === role))?.arguments ?? {},
    );
    if (rules.length === 0 || rules.some((it) => Object.keys(it).length === 0)) return tool;
    const guarded = inputOf(tool, this.policy?.asChoices(rules));
    const variant = { ...tool, ...guarded, guard: this.unlessStray(tool.name, guarded.guard, roles) };
    variants.set(key, variant);
    return variant;
  }

  /**
   * Makes `guard` reject calls while a rule names an argument that doesn't exist. This is checked on each call, since a
   * tool that is added later may have the argument.
   */
  unlessStray(name: string, guard: Tool['guard'], roles: readonly string[]): Tool['guard'] {
    if (!guard) return undefined;
    const holds = ({ role }: StrayGuard): boolean => role === undefined || roles.includes(role);
    return (input) => {
      if (!this.derive(straysByTool).get(name)?.some(holds)) return guard(input);
      throw new ToolError(
        'UNAVAILABLE',
        "A guard on this tool names an argument that the tool doesn't have. See the gateway's log.",
      );
    };
  }

  #addResource(entry: Entry, original: ResourceDefinition, source: string): ListName | undefined {
    const { uri } = original;
    const { yields, match = isTemplate(uri) ? 'template' : 'exact' } = entry;
    const matchTemplate =
      match === 'fallback' ? () => ({}) : match === 'template' ? compileUriTemplate(uri) : undefined;
    const key = match === 'fallback' || (yields && this.resources.has(uri)) ? aliasOf(source, uri) : uri;
    if (yields && this.resources.has(key)) return undefined;
    const grant = this.policy?.grantFor(resourceSubject(source, entry, uri));
    return this.#put('resources', key, { ...itemOf(entry, original, source, grant), matchTemplate });
  }

  #freeName(list: ListName, wanted: string, { yields }: Entry, source: string): string {
    let name = wanted;
    while (yields && this[list].has(name)) name = `${source}__${name}`;
    return name;
  }

  #put(list: ListName, key: string, item: Tool | Resource | Prompt): ListName | undefined {
    const items: Map<string, Item> = this[list];
    const holder = items.get(key);
    if (holder?.original === item.original) return undefined;
    if (holder) throw new Error(`Two different ${list} are named "${key}". Rename one, or unregister the first.`);
    items.set(key, item);
    this.#derived.clear();
    return list;
  }
}

function straysByTool(catalogue: Catalogue): Map<string, StrayGuard[]> {
  const byTool = new Map<string, StrayGuard[]>();
  for (const stray of catalogue.derive(strayGuards)) {
    for (const { name } of stray.refused) byTool.set(name, [...(byTool.get(name) ?? []), stray]);
  }
  return byTool;
}

const toolsByRoles = (): LRUCache<string, Tool> => new LRUCache({ max: 10_000 });

/** The callers who can see entries that others can't. */
function viewersOf(catalogue: Catalogue): Set<string> {
  const items = LISTS.flatMap((list): Item[] => [...catalogue[list].values()]);
  return new Set(items.flatMap(({ entry }) => [...(entry.viewers ?? [])]));
}

const preparedByAudience = (): LRUCache<string, object> => new LRUCache({ max: 256 });

export function usableBy<E extends Guarded>(principal: Principal, items: ReadonlyMap<string, E>): E[] {
  return [...items.values()].filter((item) => mayUse(principal, item));
}

function itemOf<D extends PromptDefinition | ResourceDefinition>(
  entry: Entry,
  original: D,
  source: string,
  grant: Grant | undefined,
): Item<D> {
  const { requiresAuth = false, timeout = DEFAULT_TIMEOUT_MS } = original.metadata ?? {};
  return { source, entry, original, requiresAuth, grant, timeoutMs: timeout };
}

function localNameOf({ entry, original, source }: Item): string {
  if (isResource(original) && !isTool(original)) return original.uri;
  const { name } = original;
  return entry.localName ?? (name.startsWith(`${source}__`) ? name.slice(source.length + 2) : name);
}

function splitBySource(whole: Catalogue): Map<string, Catalogue> {
  const parts = new Map<string, Catalogue>();
  for (const list of LISTS) {
    for (const item of whole[list].values()) {
      const part = parts.get(item.source) ?? new Catalogue([], whole.policy, item.source);
      (part[list] as Map<string, Item>).set(localNameOf(item), item);
      parts.set(item.source, part);
    }
  }
  return parts;
}

function indexListedNames({ tools }: Catalogue): { listedNameOf: Map<string, string>; toolOf: Map<string, Tool> } {
  const listedNameOf = portableNames(tools.keys());
  const toolOf = new Map([...tools].map(([name, tool]) => [listedNameOf.get(name) ?? name, tool]));
  return { listedNameOf, toolOf };
}
