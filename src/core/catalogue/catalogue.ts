import { LRUCache } from 'lru-cache';
import type { Grant, Policy } from '../access/policy.js';
import type { Principal } from '../access/principal.js';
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
import { portableNames } from '../names.js';
import type { Shelf } from '../ports/shelf.js';
import { aliasOf } from './addresses.js';
import { type OverrideRule, overrideFor } from './overrides.js';
import { StatsCounter } from './stats.js';
import { prepareTool, type Tool } from './tool.js';
import { compileUriTemplate, isTemplate, type UriMatcher } from './uri-template.js';

export const OWN_SOURCE = 'toolyard';
export const LISTS = ['tools', 'resources', 'prompts'] as const;

export type ListName = (typeof LISTS)[number];

export interface Entry<D> extends Guarded {
  readonly source: string;
  readonly original: D;
  readonly timeoutMs: number;
}
export type Prompt = Entry<PromptDefinition>;
export type Resource = Entry<ResourceDefinition> & { readonly matchTemplate: UriMatcher | undefined };

export interface ToolFilter {
  category?: string;
  /** A tool needs any one of them. */
  tags?: readonly string[];
}

/** Everything on offer, by name. */
export class Catalogue {
  readonly tools = new Map<string, Tool>();
  readonly resources = new Map<string, Resource>();
  readonly prompts = new Map<string, Prompt>();
  readonly #derived = new Map<unknown, unknown>();

  /** With `scope`, it holds that one source, under its own names. */
  constructor(
    private readonly overrides: readonly OverrideRule[] = [],
    readonly shelf?: Shelf,
    readonly policy?: Policy,
    readonly scope?: string,
  ) {}

  /** Says which list changed, if any did. A tool keeps the statistics that its name had in `previous`. */
  add(definition: Definition, source: string, previous?: Catalogue): ListName | undefined {
    if (typeof definition?.name !== 'string' || !definition.name) throw new Error('A definition needs a `name`.');
    if (isTool(definition)) return this.#addTool(definition, source, previous);
    if (isPrompt(definition)) {
      return this.#put(
        'prompts',
        this.#freeName('prompts', definition.name, definition, source),
        entryOf(definition, source, this.policy?.grantFor(promptSubject(source, definition))),
      );
    }
    if (isResource(definition) && typeof definition.uri === 'string') return this.#addResource(definition, source);
    throw new Error(
      `"${definition.name}" needs a \`handler\` (a tool), \`uri\` and \`read\` (a resource), or \`render\` (a prompt).`,
    );
  }

  remove(list: ListName, key: string): void {
    this[list].delete(key);
    this.#derived.clear();
  }

  /** Work that depends only on the catalogue is done once for each change. `compute` is its own key. */
  derive<T>(compute: (catalogue: Catalogue) => T): T {
    if (!this.#derived.has(compute)) this.#derived.set(compute, compute(this));
    return this.#derived.get(compute) as T;
  }

  /** The same for work that also depends on what the caller may use. `key` tells its kinds apart. */
  deriveFor<T extends object>(principal: Principal, key: string, compute: () => T): T {
    const prepared = this.derive(preparedByAudience);
    const wholeKey = `${key} ${audienceOf(principal)}`;
    const value = prepared.get(wholeKey) ?? compute();
    prepared.set(wholeKey, value);
    return value as T;
  }

  /** One source's part. The entries are the same, so access, limits and statistics are too. */
  alone(source: string): Catalogue {
    return this.derive(splitBySource).get(source) ?? new Catalogue([], undefined, this.policy, source);
  }

  /** Finds a tool by its own name or its listed one. */
  findTool(name: string): Tool | undefined {
    return this.tools.get(name) ?? this.derive(indexListedNames).toolOf.get(name);
  }

  listedName(tool: Tool): string {
    if (this.scope !== undefined && tool.original.published) return ownNameOf(tool);
    const name = this.scope === undefined ? tool.name : ownNameOf(tool);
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

  #addTool(definition: UnifiedToolDefinition, source: string, previous?: Catalogue): ListName | undefined {
    const override = overrideFor(definition.name, this.overrides);
    if (override?.enabled === false) return undefined;
    const name = this.#freeName('tools', override?.name ?? definition.name, definition, source);
    const stats = previous?.tools.get(name)?.stats ?? new StatsCounter();
    const changes = name === definition.name ? override : { ...override, name };
    const tool = prepareTool(definition, source, changes, stats);
    // The gateway's own tools reach only what their caller may.
    const grant =
      source === OWN_SOURCE
        ? this.policy?.anyRole
        : this.policy?.grantFor(toolSubject(tool.source, definition, tool.definition));
    return this.#put('tools', name, grant ? { ...tool, grant } : tool);
  }

  #addResource(definition: ResourceDefinition, source: string): ListName | undefined {
    const { uri, published, metadata } = definition;
    const hasVariables = published ? 'uriTemplate' in published : isTemplate(uri);
    const matchTemplate = metadata?.unlisted ? () => ({}) : hasVariables ? compileUriTemplate(uri) : undefined;
    const key = metadata?.unlisted || (published && this.resources.has(uri)) ? aliasOf(source, uri) : uri;
    if (published && this.resources.has(key)) return undefined;
    return this.#put('resources', key, {
      ...entryOf(definition, source, this.policy?.grantFor(resourceSubject(source, definition, uri))),
      matchTemplate,
    });
  }

  /** Another server's names are not ours to refuse, so one that is taken gives way. */
  #freeName(list: ListName, wanted: string, { published }: Definition, source: string): string {
    let name = wanted;
    while (published && this[list].has(name)) name = `${source}__${name}`;
    return name;
  }

  #put(list: ListName, key: string, entry: Tool | Resource | Prompt): ListName | undefined {
    const entries: Map<string, Entry<Definition>> = this[list];
    const holder = entries.get(key);
    if (holder?.original === entry.original) return undefined;
    if (holder) throw new Error(`Two different ${list} are named "${key}". Rename one, or unregister the first.`);
    entries.set(key, entry);
    this.#derived.clear();
    return list;
  }
}

const preparedByAudience = (): LRUCache<string, object> => new LRUCache({ max: 256 });

export function usableBy<E extends Guarded>(principal: Principal, entries: ReadonlyMap<string, E>): E[] {
  return [...entries.values()].filter((entry) => mayUse(principal, entry));
}

function entryOf<D extends PromptDefinition | ResourceDefinition>(
  original: D,
  source: string,
  grant: Grant | undefined,
): Entry<D> {
  const { requiresAuth = false, timeout = DEFAULT_TIMEOUT_MS } = original.metadata ?? {};
  return { source, original, requiresAuth, grant, timeoutMs: timeout };
}

function ownNameOf({ original, source }: Entry<Definition>): string {
  if (isResource(original) && !isTool(original)) return original.uri;
  if (original.published) return String(original.published.name);
  return original.name.startsWith(`${source}__`) ? original.name.slice(source.length + 2) : original.name;
}

function splitBySource(whole: Catalogue): Map<string, Catalogue> {
  const parts = new Map<string, Catalogue>();
  for (const list of LISTS) {
    for (const entry of whole[list].values()) {
      const part = parts.get(entry.source) ?? new Catalogue([], undefined, whole.policy, entry.source);
      (part[list] as Map<string, Entry<Definition>>).set(ownNameOf(entry), entry);
      parts.set(entry.source, part);
    }
  }
  return parts;
}

function indexListedNames({ tools }: Catalogue): { listedNameOf: Map<string, string>; toolOf: Map<string, Tool> } {
  const listedNameOf = portableNames(tools.keys());
  const toolOf = new Map([...tools].map(([name, tool]) => [listedNameOf.get(name) ?? name, tool]));
  return { listedNameOf, toolOf };
}
