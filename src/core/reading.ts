// Resources, prompts and completion: the calls that are not tools, under the same access rule, limits and deadline.

import type { Principal } from './access/principal.js';
import { authorize, isHidden, mayUse } from './access/rule.js';
import type { Call } from './call.js';
import { findResource } from './catalogue/addresses.js';
import type { Catalogue, Item } from './catalogue/catalogue.js';
import type { CompletionRequest } from './definitions.js';
import { type ErrorInfo, ToolError, toToolError } from './errors.js';
import { isObject, type JsonObject } from './json.js';
import type { Completion, GetPromptResult, ReadResourceResult } from './mcp-types.js';
import type { CallRecord } from './middleware.js';
import { didYouMean, quote } from './names.js';
import type { Pipeline } from './pipeline.js';

/** MCP's limit for one answer. */
const MAX_COMPLETIONS = 100;

export function readResource(pipeline: Pipeline, uri: string, call: Call): Promise<ReadResourceResult> {
  const found = findResource(pipeline.viewOf(call).catalogue, uri);
  const address = found?.address ?? { uri, params: {} };
  const attempt = { kind: 'resource', name: uri, input: undefined, notFound: () => resourceNotFound(uri) } as const;
  return run(pipeline, attempt, found?.resource, call, async ({ original }) => {
    const body = await original.read(address, call);
    const { mimeType } = original;
    if (body === undefined) throw resourceNotFound(uri);
    if (typeof body === 'string') return { contents: [{ uri, mimeType, text: body }] };
    if (body instanceof Uint8Array)
      return { contents: [{ uri, mimeType, blob: Buffer.from(body).toString('base64') }] };
    if (!Array.isArray(body?.contents)) {
      throw new ToolError('INVALID_OUTPUT', "A resource's `read` must return text, bytes or { contents }.");
    }
    // If the client asked for an alias, the response uses that alias as its URI.
    return { ...body, contents: body.contents.map((part) => (part.uri === address.uri ? { ...part, uri } : part)) };
  });
}

export function renderPrompt(
  pipeline: Pipeline,
  name: string,
  args: Record<string, string>,
  call: Call,
): Promise<GetPromptResult> {
  const catalogue = pipeline.viewOf(call).catalogue;
  const attempt = {
    kind: 'prompt',
    name,
    input: args,
    notFound: () => promptNotFound(catalogue, name, call.principal),
  } as const;
  return run(
    pipeline,
    attempt,
    catalogue.prompts.get(name),
    call,
    async ({ original, entry }): Promise<GetPromptResult> => {
      const missing = original.arguments?.filter(
        (argument) => argument.required && !Object.hasOwn(args, argument.name),
      );
      if (missing?.length && !entry.checksInput) {
        throw new ToolError('INVALID_INPUT', `Missing arguments: ${missing.map(({ name }) => name).join(', ')}.`);
      }
      const body = await original.render(args, call);
      if (typeof body === 'string') return { messages: [{ role: 'user', content: { type: 'text', text: body } }] };
      if (Array.isArray(body?.messages)) return body;
      throw new ToolError('INVALID_OUTPUT', "A prompt's `render` must return text or { messages }.");
    },
  );
}

/** Clients request a completion on each keystroke, so completions are not rate limited or recorded. */
export async function complete(
  pipeline: Pipeline,
  target: { name: string } | { uri: string },
  request: CompletionRequest,
  call: Call,
): Promise<Completion> {
  const catalogue = pipeline.viewOf(call).catalogue;
  const entry =
    'uri' in target
      ? (catalogue.resources.get(target.uri) ?? findResource(catalogue, target.uri)?.resource)
      : catalogue.prompts.get(target.name);
  if (!entry || isHidden(call.principal, entry)) {
    throw 'uri' in target ? resourceNotFound(target.uri) : promptNotFound(catalogue, target.name, call.principal);
  }
  authorize(call.principal, entry);
  const work = async (): Promise<string[] | Completion> => entry.original.complete?.(request, call) ?? [];
  call.enter(pipeline, entry.source);
  const found = await redacted(pipeline, call.supervise(entry.timeoutMs, work)).finally(() => call.end());
  if (!Array.isArray(found)) return found;
  return { values: found.slice(0, MAX_COMPLETIONS), total: found.length, hasMore: found.length > MAX_COMPLETIONS };
}

async function run<I extends Item, T>(
  pipeline: Pipeline,
  { notFound, ...attempt }: Pick<CallRecord, 'kind' | 'name' | 'input'> & { notFound(): ToolError },
  item: I | undefined,
  call: Call,
  work: (item: I) => Promise<T>,
): Promise<T> {
  const forbidden = item !== undefined && isHidden(call.principal, item);
  let error: ErrorInfo | undefined;
  try {
    if (!item || forbidden) throw notFound();
    return await redacted(
      pipeline,
      pipeline.admitAndSupervise(item, call, () => work(item)),
    );
  } catch (thrown) {
    error = toToolError(thrown).info;
    throw thrown;
  } finally {
    call.stopwatch.stop(call.report);
    pipeline.record({ ...attempt, source: item?.source, call, error, forbidden });
  }
}

async function redacted<T>({ inventory: { redactor } }: Pipeline, work: Promise<T>): Promise<T> {
  try {
    const result = await work;
    const hidden = redactor.value(result);
    return hidden === result || !isObject(hidden)
      ? hidden
      : { ...hidden, _meta: { ...(hidden._meta as JsonObject), redacted: true } };
  } catch (thrown) {
    const { code, message, ...extra } = redactor.value(toToolError(thrown).info);
    throw new ToolError(code, message, extra);
  }
}

function promptNotFound(catalogue: Catalogue, name: string, principal: Principal): ToolError {
  const names = [...catalogue.prompts].filter(([, entry]) => mayUse(principal, entry)).map(([key]) => key);
  const hint = didYouMean(name, names) ?? 'List the prompts to see their names.';
  return new ToolError('INVALID_INPUT', `No prompt is named ${quote(name)}. ${hint}`);
}

function resourceNotFound(uri: string): ToolError {
  return new ToolError('NOT_FOUND', `No resource is at ${quote(uri)}.`, { details: { uri } });
}
