import { Call } from '../../core/call.js';
import { addressIn, findResource } from '../../core/catalogue/addresses.js';
import { ToolError } from '../../core/errors.js';
import { isObject, parseJson } from '../../core/json.js';
import type { ReadResourceResult } from '../../core/mcp-types.js';
import type { Pipeline } from '../../core/pipeline.js';
import { readResource } from '../../core/reading.js';
import { readBody } from '../../platform/http/body.js';
import { whenClosed } from '../../platform/http/respond.js';
import { gatewayUrlOf, type RouteContext } from '../../platform/http/route.js';

/** Reads, as the caller, a resource that a tool's result links to. */
export async function readLink(
  pipeline: Pipeline,
  { request, response, principal }: RouteContext,
): Promise<ReadResourceResult> {
  const body = parseJson(await readBody(request));
  if (!isObject(body) || typeof body.tool !== 'string' || typeof body.uri !== 'string')
    throw new ToolError('INVALID_INPUT', 'Send { "tool": TOOL, "uri": ADDRESS }.');

  const call = new Call({ principal, headers: request.headers, gatewayUrl: () => gatewayUrlOf(request) });
  whenClosed(response, () => call.stop());
  const view = pipeline.viewOf(call);
  if (!findResource(view.catalogue, body.uri)) await view.readyFor(principal);
  const tool = view.catalogue.findTool(body.tool);
  // Two servers may use the same URI, so the link is resolved against the server that returned it.
  const uri = tool?.entry.listing ? addressIn(view.catalogue, tool.source, body.uri) : body.uri;
  return readResource(pipeline, uri, call);
}
