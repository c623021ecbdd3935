// The REST handlers. The gateway's router and an Express router both bind these.

import { authorize } from '../../core/access/rule.js';
import { Call } from '../../core/call.js';
import type { Catalogue } from '../../core/catalogue/catalogue.js';
import { statsByName } from '../../core/catalogue/stats.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { asSeenBy } from '../../core/catalogue/tool.js';
import type { Payload } from '../../core/chunks.js';
import { parseJson, stringifyJson } from '../../core/json.js';
import type { Middleware } from '../../core/middleware.js';
import { type Outcome, RawOutcome } from '../../core/outcome.js';
import type { Pipeline } from '../../core/pipeline.js';
import { writeMembers } from '../../core/raw-json.js';
import { readBody } from '../../platform/http/body.js';
import type { RouteResponse } from '../../platform/http/messages.js';
import { prepareError, sendJson, whenClosed } from '../../platform/http/respond.js';
import { gatewayUrlOf, queryOf, type Route, type RouteContext } from '../../platform/http/route.js';

const MAX_FOUND = 50;

/** `ownSearch` answers searches while no gateway is open. */
export function toolRoutes(pipeline: Pipeline, base: string, ownSearch?: Middleware['search']): Route[] {
  const { inventory } = pipeline;
  const view = inventory.merged;
  return [
    {
      method: 'GET',
      path: `${base}/tools`,
      async handle({ request, response, principal }) {
        await view.readyFor(principal);
        const query = queryOf(request);
        const tags = query
          .getAll('tags')
          .flatMap((list) => list.split(',').map((tag) => tag.trim()))
          .filter(Boolean);
        const listed = inventory.catalogue.listTools(principal, { category: query.get('category') ?? undefined, tags });
        const [words, search] = [query.get('q')?.trim(), inventory.search ?? ownSearch];
        const shown = new Set(words ? listed : []);
        const tools =
          words && search
            ? await search(inventory.catalogue, words, (tool) => shown.has(tool), MAX_FOUND, principal)
            : listed;
        const described = tools.map((tool) => describedJson(inventory.catalogue, asSeenBy(tool, principal)));
        sendData(response, `{"tools":[${described.join(',')}],"total":${tools.length}}`);
      },
    },
    {
      method: 'GET',
      path: `${base}/tools/stats`,
      handle: ({ response, principal }) =>
        sendData(response, stringifyJson(statsByName(inventory.catalogue.listTools(principal)))),
    },
    {
      method: 'GET',
      path: `${base}/tools/:name`,
      async handle({ request, response, principal, isHosted, params: { name = '' } }) {
        const tool = await view.findTool(name, principal);
        if (!tool) throw view.toolNotFound(name, principal, isHosted ? undefined : gatewayUrlOf(request));
        authorize(principal, tool);
        sendData(response, stringifyJson({ ...describeTool(asSeenBy(tool, principal)), stats: tool.stats.snapshot() }));
      },
    },
    // A tool may be named `stats` too.
    ...['stats', ':name'].map(
      (name): Route => ({
        method: 'POST',
        path: `${base}/tools/${name}`,
        handle: async (context) =>
          callTool(pipeline, context, context.params.name ?? name, inputOf(await readBody(context.request))),
      }),
    ),
  ];
}

export function inputOf(body: Buffer | string): unknown {
  return body.length === 0 ? {} : parseJson(body);
}

export async function callTool(
  pipeline: Pipeline,
  { request, response, principal, isHosted }: RouteContext,
  name: string,
  input: unknown,
): Promise<void> {
  const call = new Call({
    principal,
    headers: request.headers,
    gatewayUrl: () => (isHosted ? undefined : gatewayUrlOf(request)),
  });
  whenClosed(response, () => call.stop());
  const outcome = await pipeline.callTool(name, input, call);
  const { error } = outcome.result;
  sendJson(response, error ? prepareError(response, error) : 200, envelopeOf(outcome));
}

export function describeTool({ definition, entry, input, output, source, requiresAuth, rateLimit }: Tool): object {
  const { name, title, description, category, annotations, metadata } = definition;
  return {
    name,
    title,
    description,
    category,
    tags: metadata?.tags ?? [],
    source,
    requiresAuth,
    rateLimit,
    annotations,
    examples: metadata?.examples,
    inputSchema: input.json,
    outputSchema: output?.json ?? entry.listing?.outputSchema,
  };
}

const descriptions = (): WeakMap<Tool, string> => new WeakMap();

function describedJson(catalogue: Catalogue, tool: Tool): string {
  const prepared = catalogue.derive(descriptions);
  const json = prepared.get(tool) ?? stringifyJson(describeTool(tool));
  prepared.set(tool, json);
  return json;
}

export function envelopeOf(outcome: Outcome): Payload {
  if (outcome instanceof RawOutcome) {
    const { members, pieces, isNative } = outcome;
    const end = `,"metadata":${stringifyJson(outcome.result.metadata)}}`;
    const { structuredContent: data, content } = members;
    if (isNative && data !== undefined) return ['{"success":true,', ...writeMembers({ data, content }), end];
    return ['{"success":true,"data":{', ...pieces, `}${end}`];
  }
  const { result, native, json } = outcome;
  if (native && result.data !== native) return stringifyJson(result);
  const lead = result.success ? '{"success":true,"data":' : '{"success":false,"error":';
  return `${lead}${json},"metadata":${stringifyJson(result.metadata)}}`;
}

function sendData(response: RouteResponse, json: string): void {
  sendJson(response, 200, `{"success":true,"data":${json}}`);
}
