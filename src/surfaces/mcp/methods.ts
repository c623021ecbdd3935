// The methods that both eras share. Each era adds its own, and its own envelope.

import type { Call } from '../../core/call.js';
import { findResource } from '../../core/catalogue/addresses.js';
import type { Catalogue, Prompt, Resource } from '../../core/catalogue/catalogue.js';
import type { Awaitable } from '../../core/definitions.js';
import { checkStructure, isObject, type JsonObject } from '../../core/json.js';
import { quote } from '../../core/names.js';
import type { Pipeline } from '../../core/pipeline.js';
import { complete, readResource, renderPrompt } from '../../core/reading.js';
import { METHOD_NOT_FOUND } from '../../platform/mcp-protocol.js';
import { type CallResult, callTool } from './call-tool.js';
import { downgradePrompt } from './downgrade.js';
import { invalidParams, type Result, RpcError, resultOf } from './jsonrpc.js';
import { listOf } from './listing/listing.js';
import { readdress } from './readdress.js';

export interface Method {
  /** `version` is the client's version of MCP. */
  run(pipeline: Pipeline, params: JsonObject, call: Call, version: string): Awaitable<CallResult>;
  /** The parameter that says what is called. Only such a method may ask questions. */
  readonly target?: 'name' | 'uri';
  /** Whether 2026-07-28 requires caching hints in the result. */
  readonly cacheable?: boolean;
}

export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  [
    'tools/call',
    {
      run: (pipeline, params, call, version) =>
        callTool(pipeline, stringParam(params, 'name'), params.arguments ?? {}, call, version),
      target: 'name',
    },
  ],
  ['tools/list', listing('tools')],
  ['prompts/list', listing('prompts')],
  ['resources/list', listing('resources')],
  ['resources/templates/list', listing('resourceTemplates')],
  ['prompts/get', { run: getPrompt, target: 'name' }],
  ['resources/read', { run: getResource, target: 'uri', cacheable: true }],
  ['completion/complete', { run: getCompletion }],
]);

export function methodNotFound(method: string, httpStatus?: number): RpcError {
  return new RpcError(METHOD_NOT_FOUND, `Method not found: ${quote(method)}.`, { httpStatus });
}

export function stringParam(params: unknown, name: string): string {
  const value = isObject(params) ? params[name] : undefined;
  if (typeof value !== 'string') throw invalidParams(`"${name}" must be a string.`);
  return value;
}

function listing(name: Parameters<typeof listOf>[0]): Method {
  return {
    cacheable: true,
    async run(pipeline, { cursor }, call, version) {
      if (cursor) throw invalidParams('This cursor is not valid: the list has only one page.');
      await pipeline.viewOf(call).readyFor(call.principal);
      return listOf(name, pipeline, call, version);
    },
  };
}

async function getPrompt(pipeline: Pipeline, params: JsonObject, call: Call, version: string): Promise<Result> {
  const name = stringParam(params, 'name');
  const view = pipeline.viewOf(call);
  const find = (): Prompt | undefined => view.catalogue.prompts.get(name);
  if (!find()) await view.readyFor(call.principal, name);
  const prompt = find();
  const body = await renderPrompt(pipeline, name, textArguments(params), call);
  return resultOf(downgradePrompt(relayed(body, prompt, view.catalogue), version));
}

async function getResource(pipeline: Pipeline, params: JsonObject, call: Call): Promise<Result> {
  const uri = stringParam(params, 'uri');
  const view = pipeline.viewOf(call);
  const find = (): Resource | undefined => findResource(view.catalogue, uri)?.resource;
  if (!find()) await view.readyFor(call.principal);
  const resource = find();
  return resultOf(relayed(await readResource(pipeline, uri, call), resource, view.catalogue));
}

function relayed<Body extends object>(body: Body, from: Prompt | Resource | undefined, catalogue: Catalogue): Body {
  return from?.entry.listing ? readdress(body, catalogue, from.source) : body;
}

async function getCompletion(pipeline: Pipeline, { ref, argument, context }: JsonObject, call: Call): Promise<Result> {
  const target =
    stringParam(ref, 'type') === 'ref/prompt' ? { name: stringParam(ref, 'name') } : { uri: stringParam(ref, 'uri') };
  const request = {
    name: stringParam(argument, 'name'),
    value: stringParam(argument, 'value'),
    arguments: textArguments(isObject(context) ? context : {}),
  };
  return resultOf({ completion: await complete(pipeline, target, request, call) });
}

function textArguments(holder: JsonObject): Record<string, string> {
  const given = holder.arguments ?? {};
  if (!isObject(given)) throw invalidParams('"arguments" must be an object.');
  checkStructure(given);
  for (const name in given) stringParam(given, name);
  return given as Record<string, string>;
}
