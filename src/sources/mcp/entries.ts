import type { Call } from '../../core/call.js';
import type { Entry } from '../../core/catalogue/entry.js';
import type {
  Definition,
  PromptDefinition,
  ResourceDefinition,
  ToolResult,
  UnifiedToolDefinition,
} from '../../core/definitions.js';
import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Completion, GetPromptResult, ReadResourceResult } from '../../core/mcp-types.js';
import { wildcardMatcher } from '../../core/names.js';
import { isContent } from '../../core/outcome.js';
import { withParsedResult } from '../../core/raw-handler.js';
import { foreignSchema } from '../../core/schema/json-schema.js';
import { METHOD_NOT_FOUND } from '../../platform/mcp-protocol.js';
import { mirroredArguments } from '../../platform/mirrored-headers.js';
import type { UpstreamRequest } from './connection.js';
import { checkComplete } from './failures.js';
import type { Lists } from './lists.js';
import type { McpServerSettings } from './plugin.js';
import type { Upstream } from './sharing.js';

const filterNames = (source: string, name: unknown): string[] => [`${name}`, `${source}__${name}`];

export function unmatchedExcludes(source: string, { exclude }: McpServerSettings, { tools, prompts }: Lists): string[] {
  const names = [...tools, ...prompts].flatMap(({ name }) => filterNames(source, name));
  return exclude.filter((pattern) => pattern !== '*' && !names.some(wildcardMatcher([pattern])));
}

/** Converts a server's lists into definitions whose handlers forward to that server. */
export function entriesOf(source: string, settings: McpServerSettings, lists: Lists, upstream: Upstream): Entry[] {
  const nameOf = ({ name }: JsonObject): string => (settings.prefix ? `${source}__${name}` : `${name}`);
  const [included, excluded] = [wildcardMatcher(settings.include ?? ['*']), wildcardMatcher(settings.exclude)];
  const isOffered = ({ name }: JsonObject): boolean => {
    const names = filterNames(source, name);
    return names.some(included) && !names.some(excluded);
  };
  const relay = <Result>(request: UpstreamRequest, call: Call): Promise<Result> =>
    upstream.request(request, call) as Promise<Result>;

  const completer =
    (ref: JsonObject): PromptDefinition['complete'] =>
    async ({ name, value, arguments: filled }, call: Call) => {
      const params = { ref, argument: { name, value }, context: { arguments: filled } };
      try {
        const { completion } = await relay<{ completion?: Completion }>(
          { method: 'completion/complete', params },
          call,
        );
        return completion ?? [];
      } catch (thrown) {
        // The gateway advertises completion for all servers, including those that don't support it.
        if (rpcCodeOf(thrown) === METHOD_NOT_FOUND) return [];
        throw thrown;
      }
    };

  const tool = (item: JsonObject): UnifiedToolDefinition => {
    const schema = isObject(item.inputSchema) ? item.inputSchema : { type: 'object' };
    const needsTask = taskSupportOf(item) === 'required';
    return {
      name: nameOf(item),
      description: textOf(item.description) ?? '',
      inputSchema: foreignSchema(schema),
      annotations: isObject(item.annotations) ? item.annotations : undefined,
      _meta: isObject(item._meta) ? item._meta : undefined,
      handler: withParsedResult(async (input, call) => {
        const params = { name: item.name, arguments: input };
        const mirrored = () => mirroredArguments(schema, input);
        const result = await relay<ToolResult>({ method: 'tools/call', params, mirrored, needsTask }, call);
        if (isContent(result.content)) return result;
        // A legacy server's malformed task has no `resultType`, and must not be mistaken for an empty success.
        checkComplete('task' in result ? { resultType: 'task' } : { ...result });
        return { ...result, content: [] };
      }),
    };
  };

  const prompt = (item: JsonObject): PromptDefinition => ({
    name: nameOf(item),
    description: textOf(item.description),
    render: (args, call: Call) =>
      relay<GetPromptResult>({ method: 'prompts/get', params: { name: item.name, arguments: args } }, call),
    complete: completer({ type: 'ref/prompt', name: item.name }),
  });

  const access: Pick<ResourceDefinition, 'read' | 'watch'> = {
    read: ({ uri }, call: Call) => relay<ReadResourceResult>({ method: 'resources/read', params: { uri } }, call),
    watch: ({ uri, principal }, changed) => upstream.watch(uri, principal, changed),
  };
  const resource = (item: JsonObject, uri: string): ResourceDefinition => ({
    ...access,
    name: textOf(item.name) || uri,
    description: textOf(item.description),
    uri,
    complete: completer({ type: 'ref/resource', uri }),
  });

  const resources = (items: readonly JsonObject[], field: string, match: Entry['match']): Entry[] =>
    items.map((item) => ({ ...entryOf(resource(item, item[field] as string), item), match }));

  return [
    ...lists.tools.filter(isOffered).map((item) => entryOf(tool(item), asPlainTool(item))),
    ...lists.prompts.filter(isOffered).map((item) => entryOf(prompt(item), item)),
    ...resources(lists.resources, 'uri', 'exact'),
    ...resources(lists.resourceTemplates, 'uriTemplate', 'template'),
    // This fallback serves URIs that a result links to but no list contains.
    { definition: { ...access, name: source, uri: '{+uri}' }, localName: source, match: 'fallback' },
  ];
}

/**
 * On a name conflict the entry is renamed, not rejected. The server validates input, as it accepts more than its
 * schemas say.
 */
function entryOf(definition: Definition, listing: JsonObject): Entry {
  const localName = 'uri' in definition ? definition.name : String(listing.name);
  return { definition, listing, localName, yields: true, checksInput: true };
}

function taskSupportOf({ execution }: JsonObject): unknown {
  return isObject(execution) ? execution.taskSupport : undefined;
}

/** Hides the task requirement, because the gateway waits for the task itself and some clients would refuse the tool. */
function asPlainTool(item: JsonObject): JsonObject {
  if ((taskSupportOf(item) ?? 'forbidden') === 'forbidden') return item;
  return { ...item, execution: { ...(item.execution as JsonObject), taskSupport: 'forbidden' } };
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

function rpcCodeOf(thrown: unknown): unknown {
  const details = thrown instanceof ToolError ? thrown.info.details : undefined;
  return isObject(details) && isObject(details.rpc) ? details.rpc.code : undefined;
}
