import type { Principal } from '../../../core/access/principal.js';
import { mayUse } from '../../../core/access/rule.js';
import type { Call } from '../../../core/call.js';
import type { Catalogue, Entry } from '../../../core/catalogue/catalogue.js';
import type { Inventory } from '../../../core/catalogue/inventory.js';
import type { Tool } from '../../../core/catalogue/tool.js';
import type { PromptDefinition, ResourceDefinition } from '../../../core/definitions.js';
import { type JsonObject, stringifyJson } from '../../../core/json.js';
import type { SearchMode } from '../../../core/ports/finder.js';
import type { Result } from '../jsonrpc.js';
import { readdress } from '../readdress.js';
import { acceptable, type ItemKind } from './acceptable.js';
import { listedInput, listedOutput } from './listed-schemas.js';

const LISTS = {
  tools: (catalogue, principal, searchMode, isSearching) => {
    const all = catalogue.listTools(principal);
    const own = catalogue
      .ownTools(principal)
      .filter(({ original }) => isSearching || !searchMode?.tools.includes(original));
    const listed = isSearching ? [...own, ...all.filter(({ override }) => override?.pinned)] : [...all, ...own];
    return listed.map((tool) => {
      const item = describeTool(catalogue, tool);
      if (!searchMode || tool.original !== searchMode.tools[0]) return item;
      return { ...item, description: `${tool.definition.description}\n${searchMode.sketch(catalogue, principal)}` };
    });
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
  (catalogue: Catalogue, principal: Principal, searchMode: SearchMode | undefined, isSearching: boolean) => object[]
>;

/** Always one page, because some clients never ask for a second. */
export function listOf(name: keyof typeof LISTS, inventory: Inventory, { principal, scope, discovery }: Call): Result {
  const { searchMode } = inventory;
  const catalogue = inventory.catalogueFor(scope);
  const isSearching = scope === undefined && (discovery ?? searchMode?.discovery) === 'search';
  return catalogue.deriveFor(principal, `${name} ${isSearching}`, () => ({
    members: [Buffer.from(`"${name}":${stringifyJson(LISTS[name](catalogue, principal, searchMode, isSearching))}`)],
  }));
}

function describeTool(catalogue: Catalogue, tool: Tool): object {
  const { title, description, annotations, icons, _meta, published } = tool.definition;
  const own = published ?? { title, icons, _meta };
  const inputSchema = (!tool.guard && published?.inputSchema) || tool.input.json;
  const outputSchema = published?.outputSchema ?? tool.output?.json;
  const exact = {
    name: '',
    ...own,
    description: description || published?.description,
    annotations: annotations ?? published?.annotations,
    inputSchema,
    outputSchema,
  };
  const name = catalogue.listedName(tool);
  if (catalogue.scope !== undefined) return { ...exact, name };
  const portable = {
    ...exact,
    name,
    inputSchema: listedInput(tool).schema,
    outputSchema: listedOutput(outputSchema, catalogue),
  };
  return published ? readdress(acceptable(portable, 'tool'), catalogue, tool.source) : portable;
}

/** `field` is where the list wants each entry's key. */
function describeEach(
  catalogue: Catalogue,
  principal: Principal,
  entries: [string, Entry<PromptDefinition | ResourceDefinition>][],
  field: ItemKind,
): JsonObject[] {
  return entries
    .filter(([, entry]) => mayUse(principal, entry) && !entry.original.metadata?.unlisted)
    .map(([key, { original, source }]) => {
      // A definition's functions drop out as it becomes JSON.
      const { metadata: _, published, ...fields } = original;
      const own = published ? readdress(published, catalogue, source) : { ...fields, uri: undefined };
      const item = { ...own, [field]: key };
      return published && catalogue.scope === undefined ? acceptable(item, field) : item;
    });
}
