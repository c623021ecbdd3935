// MCP Apps: a tool may come with a view, which is a page that the client shows and that calls tools through it.
// A view knows only the names that its own server gave those tools.
import type { Principal } from '../../core/access/principal.js';
import { mayUse } from '../../core/access/rule.js';
import type { Call } from '../../core/call.js';
import type { Catalogue } from '../../core/catalogue/catalogue.js';
import { hasView, isVisibleTo } from '../../core/catalogue/hints.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { quote } from '../../core/names.js';
import { APPS_EXTENSION } from '../../platform/mcp-protocol.js';
import { invalidParams } from './jsonrpc.js';

export function showsViews({ capabilities: { extensions } }: Call): boolean {
  return isObject(extensions) && APPS_EXTENSION in extensions;
}

/** The tool that a view means by `name`, unless the caller may not use it or several servers have that name. */
export function findViewTool(catalogue: Catalogue, principal: Principal, name: string): Tool | undefined {
  const [tool, rival] = toolsByOwnName(catalogue, principal).get(name) ?? [];
  return tool && !rival && mayUse(principal, tool) ? tool : undefined;
}

/** A call doesn't say which view it comes from, and a guess could write to the wrong server. */
export function refuseSharedName(catalogue: Catalogue, principal: Principal, name: string): void {
  const tools = toolsByOwnName(catalogue, principal).get(name) ?? [];
  const usable = tools.filter((tool) => mayUse(principal, tool));
  if (tools.length < 2 || usable.length === 0) return;
  const names = usable.map((tool) => quote(catalogue.listedName(tool))).join(' or ');
  throw invalidParams(
    `Several servers with views have a tool named ${quote(name)}. Call ${names}, or connect to /mcp/SERVER.`,
  );
}

/** Some clients pass a view's call on only if its name is listed. These entries are hidden from the model. */
export function listForViews(
  catalogue: Catalogue,
  principal: Principal,
  describe: (tool: Tool) => JsonObject,
): JsonObject[] {
  return [...toolsByOwnName(catalogue, principal).keys()].flatMap((name) => {
    const tool = findViewTool(catalogue, principal, name);
    if (!tool || (catalogue.findTool(name) ?? tool) !== tool) return [];
    const item = describe(tool);
    const meta = isObject(item._meta) ? item._meta : {};
    return { ...item, name, _meta: { ...meta, ui: { ...(isObject(meta.ui) && meta.ui), visibility: ['app'] } } };
  });
}

/** Whether a view may read this call's result. If so, the result is never replaced by a stored one. */
export function mayFeedView(catalogue: Catalogue, tool: Tool, calledAs: string, call: Call): boolean {
  const isOwnName = tool.entry.localName === calledAs && findViewTool(catalogue, call.principal, calledAs) === tool;
  if (showsViews(call)) return isOwnName || hasView(tool) || !isVisibleTo('model', tool);
  return isOwnName && !catalogue.findTool(calledAs);
}

/** The tools that this caller's views can name. Forbidden tools are included, so their names reach no other tool. */
function toolsByOwnName(catalogue: Catalogue, principal: Principal): Map<string, Tool[]> {
  return catalogue.deriveFor(principal, 'view tools', () => {
    const relayed = [...catalogue.tools.values()].filter(({ entry }) => entry.listing);
    const sources = new Set(
      relayed.filter((tool) => hasView(tool) && mayUse(principal, tool)).map(({ source }) => source),
    );
    const byName = new Map<string, Tool[]>();
    for (const tool of relayed) {
      if (!sources.has(tool.source) || !isVisibleTo('app', tool)) continue;
      const name = String(tool.entry.localName);
      byName.set(name, [...(byName.get(name) ?? []), tool]);
    }
    return byName;
  });
}
