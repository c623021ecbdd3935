import { z } from 'zod';
import { mayUse } from '../../core/access/rule.js';
import { type Entry, OWN_SOURCE } from '../../core/catalogue/entry.js';
import { isReadOnly, isVisibleTo } from '../../core/catalogue/hints.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { asSeenBy } from '../../core/catalogue/tool.js';
import { defineTool } from '../../core/definitions.js';
import { ToolError } from '../../core/errors.js';
import { type JsonObject, parseJson } from '../../core/json.js';
import { quote } from '../../core/names.js';
import { jqFilter } from '../../platform/config/fields.js';
import { compactTool, wholeTool } from './compact.js';
import { sketchOf } from './sketch.js';

export const SEARCH_TOOL = 'tools.search';
const IN_SEARCH_MODE = { source: OWN_SOURCE, listedIn: 'search' } as const;

const searchInput = z.object({
  query: z.string().min(1).max(2000).describe("What you want to do; or a tool's name, for its whole schema."),
  limit: z.int().min(1).max(50).default(15),
  source: z.string().max(1000).optional().describe('Only this source.'),
});

const callInput = z.strictObject({
  name: z.string(),
  arguments: z.looseObject({}).optional(),
  jq: jqFilter.optional().describe('A jq filter, to get only part of the result.'),
});
/** The named tool validates `arguments` itself. Some models send `null` or '' for a key that they don't use. */
const envelope = callInput.extend({ arguments: z.unknown().optional(), jq: jqFilter.or(z.literal('')).nullish() });

export function searchTools(inventory: Inventory): Entry[] {
  const view = inventory.merged;
  const search = defineTool({
    name: SEARCH_TOOL,
    description:
      'Finds tools. The first few have a signature, and tools_describe gives more. Run one with tools_read if it is readOnly, else with tools_call.',
    inputSchema: searchInput,
    annotations: { readOnlyHint: true },
    async handler({ query, limit, source }, { principal }): Promise<{ success: true; data: JsonObject }> {
      await view.readyFor(principal);
      const { catalogue } = inventory;
      const isUsable = (tool: Tool): boolean => mayUse(principal, tool) && isVisibleTo('model', tool);
      const mayShow = (tool: Tool): boolean => (source ? tool.source === source : true) && isUsable(tool);
      const named = catalogue.findTool(query.trim());
      if (named && named.source !== OWN_SOURCE && mayShow(named)) {
        return { success: true, data: { tools: [wholeTool(asSeenBy(named, principal), catalogue.listedName(named))] } };
      }
      const found = (await inventory.search?.(catalogue, query, mayShow, limit, principal)) ?? [];
      const tools = found.map((tool, rank) => compactTool(asSeenBy(tool, principal), catalogue.listedName(tool), rank));
      if (tools.length > 0) return { success: true, data: { tools } };

      const isKnown = !source || catalogue.listTools(principal).some(mayShow);
      const cause = isKnown ? 'No tool matches. Try other words.' : `No source named ${quote(source)} has tools.`;
      return { success: true, data: { tools, note: `${cause}\n${sketchOf(catalogue, principal)}` } };
    },
  });

  /** For a valid call, the pipeline runs the named tool instead. The handler only explains why a call is invalid. */
  const runner = (name: string, description: string, readOnlyHint: boolean): Entry => ({
    ...IN_SEARCH_MODE,
    redirect(given, find) {
      const input = envelope.safeParse(given).data;
      if (!input) return undefined;
      const target = find(input.name);
      if (target?.entry.redirect || (readOnlyHint && !onlyReads(target))) return undefined;
      return { name: input.name, input: argumentsOf(input.arguments), filter: input.jq || undefined };
    },
    definition: defineTool({
      name,
      description,
      inputSchema: callInput,
      annotations: { readOnlyHint },
      async handler({ name }, { principal }) {
        const target = await view.findTool(name, principal);
        if (!target) throw view.toolNotFound(name, principal);
        if (target.source === OWN_SOURCE) throw new ToolError('INVALID_INPUT', `Call ${quote(name)} directly.`);
        if (onlyReads(target)) throw new ToolError('UNAVAILABLE', `${quote(name)} has only now started. Call again.`);
        throw new ToolError('REFUSED', `${quote(name)} is not marked read-only. Run it with tools_call.`);
      },
    }),
  });

  return [
    { ...IN_SEARCH_MODE, definition: search },
    runner('tools.call', 'Runs any tool.', false),
    runner('tools.read', 'Runs a read-only tool.', true),
  ];
}

function onlyReads(tool: Tool | undefined): boolean {
  return tool !== undefined && isReadOnly(tool.definition);
}

/** Models often send a free-form object as a JSON string. Anything unparsable is left for validation to report. */
function argumentsOf(given: unknown): unknown {
  try {
    return typeof given === 'string' ? parseJson(given) : (given ?? {});
  } catch {
    return given;
  }
}
