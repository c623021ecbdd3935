import type { Principal } from '../../../core/access/principal.js';
import { mayUse } from '../../../core/access/rule.js';
import type { Call } from '../../../core/call.js';
import type { Catalogue, Item } from '../../../core/catalogue/catalogue.js';
import { hasView } from '../../../core/catalogue/hints.js';
import { listedInput, listedOutput } from '../../../core/catalogue/listed-schemas.js';
import type { Tool } from '../../../core/catalogue/tool.js';
import { asSeenBy } from '../../../core/catalogue/tool.js';
import type { PromptDefinition, ResourceDefinition } from '../../../core/definitions.js';
import { isObject, type JsonObject, stringifyJson } from '../../../core/json.js';
import type { Middleware } from '../../../core/middleware.js';
import type { Pipeline } from '../../../core/pipeline.js';
import { MODERN_VERSION } from '../../../platform/mcp-protocol.js';
import { listForViews, showsViews } from '../apps.js';
import type { Result } from '../jsonrpc.js';
import { readdress } from '../readdress.js';
import { acceptable, type ItemKind } from './acceptable.js';

/** What a list of tools depends on, besides who asks. */
interface Form {
  readonly isSearching: boolean;
  readonly withViews: boolean;
  /** Before 2026-07-28, an output schema had to describe an object. */
  readonly withAnyOutput: boolean;
}

const LISTS = {
  tools: (catalogue, principal, features, { isSearching, withViews, withAnyOutput }) => {
    const all = catalogue.listTools(principal);
    const isInMode = ({ entry: { listedIn } }: Tool): boolean =>
      !listedIn || listedIn === (isSearching ? 'search' : 'list');
    const usable = catalogue.ownTools(principal);
    const inMode = new Set<string | undefined>(usable.filter(isInMode).map(({ name }) => name));
    const own = usable.filter(({ name, entry }) => inMode.has(name) || inMode.has(entry.listedWith));
    // A client shows a view only for a tool that is called by its listed name.
    const isPinned = (tool: Tool): boolean => tool.override?.pinned ?? (withViews && hasView(tool));
    const describe = (tool: Tool): JsonObject =>
      features.reduce(
        (listed, feature) => feature.describe?.(listed, tool, catalogue, principal) ?? listed,
        describeTool(catalogue, asSeenBy(tool, principal), withAnyOutput),
      );
    const items = (isSearching ? [...own, ...all.filter(isPinned)] : [...all, ...own]).map(describe);
    if (!withViews) return items;
    const names = new Set(items.map(({ name }) => name));
    return [...items, ...listForViews(catalogue, principal, describe).filter(({ name }) => !names.has(name))];
  },
  prompts: (catalogue, principal) => describeEach(catalogue, principal, [...catalogue.prompts], 'name'),
  resources: (catalogue, principal) =>
    describeEach(
      catalogue,
      principal,
      [...catalogue.resources].filter(([, { matchTemplate }]) => !matchTemplate),
      'uri',
    ),
  resourceTemplates: (catalogue, principal) =>
    describeEach(
      catalogue,
      principal,
      [...catalogue.resources].filter(([, { matchTemplate }]) => matchTemplate),
      'uriTemplate',
    ),
} satisfies Record<
  string,
  (catalogue: Catalogue, principal: Principal, features: readonly Middleware[], form: Form) => object[]
>;

/** Always one page, because some clients never ask for a second. */
export function listOf(name: keyof typeof LISTS, pipeline: Pipeline, call: Call, version: string): Result {
  const { principal } = call;
  const { catalogue, isMerged } = pipeline.viewOf(call);
  const { discovery, features: all } = pipeline.inventory;
  const features = isMerged ? all : [];
  const form: Form = {
    isSearching: isMerged && (call.caller.discovery ?? discovery) === 'search',
    withViews: isMerged && showsViews(call),
    withAnyOutput: !isMerged && version === MODERN_VERSION,
  };
  return catalogue.deriveFor(principal, `${name} ${Object.values(form)}`, () => ({
    members: [Buffer.from(`"${name}":${stringifyJson(LISTS[name](catalogue, principal, features, form))}`)],
  }));
}

function describeTool(catalogue: Catalogue, tool: Tool, withAnyOutput: boolean): JsonObject {
  const { title, description, annotations, icons, _meta } = tool.definition;
  const { listing } = tool.entry;
  const own = listing ?? { title, icons, _meta };
  const inputSchema = (!tool.guard && listing?.inputSchema) || tool.input.json;
  const outputSchema = listing?.outputSchema ?? tool.output?.json;
  const exact = {
    name: '',
    ...own,
    description: description || listing?.description,
    annotations: annotations ?? listing?.annotations,
    inputSchema,
    outputSchema,
  };
  const name = catalogue.listedName(tool);
  if (catalogue.source !== undefined) {
    // A tool that is not relayed gives structured content only for an object, so it lists no other output schema.
    const fits = (withAnyOutput && listing) || !isObject(outputSchema) || outputSchema.type === 'object';
    return { ...exact, name, outputSchema: fits ? outputSchema : undefined };
  }
  const portable = {
    ...exact,
    name,
    inputSchema: listedInput(tool).schema,
    outputSchema: listedOutput(outputSchema),
  };
  return listing ? readdress(acceptable(portable, 'tool'), catalogue, tool.source) : portable;
}

/** `field` names the property that holds each entry's key in the list. */
function describeEach(
  catalogue: Catalogue,
  principal: Principal,
  entries: [string, Item<PromptDefinition | ResourceDefinition>][],
  field: ItemKind,
): JsonObject[] {
  return entries
    .filter(([, item]) => mayUse(principal, item) && item.entry.match !== 'fallback')
    .map(([key, { original, source, entry }]) => {
      const { listing } = entry;
      // A definition's functions drop out as it becomes JSON.
      const { metadata: _, ...fields } = original;
      const own = listing ? readdress(listing, catalogue, source) : { ...fields, uri: undefined };
      const item = { ...own, [field]: key };
      return listing && catalogue.source === undefined ? acceptable(item, field) : item;
    });
}
