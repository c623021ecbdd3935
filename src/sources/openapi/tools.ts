import { DEFAULT_TIMEOUT_MS } from '../../core/deadline.js';
import type { UnifiedToolDefinition } from '../../core/definitions.js';
import { isObject } from '../../core/json.js';
import type { ToolAnnotations } from '../../core/mcp-types.js';
import { withParsedResult } from '../../core/raw-handler.js';
import { ForeignSchema } from '../../core/schema/json-schema.js';
import type { ServiceClient } from '../../platform/http-client/client.js';
import type { Endpoint } from './endpoints.js';
import type { Input } from './input.js';
import { shorten } from './keywords.js';
import type { Operation } from './operation.js';
import { resultOf } from './reply.js';
import { type BuildRequest, compileRequest } from './request.js';
import { listOf, objectOf, textOf } from './values.js';

const READS = { readOnlyHint: true, destructiveHint: false };
/** POST has no entry because it may do anything. Clients then assume that it is destructive. */
const HINTS: Record<string, ToolAnnotations> = {
  GET: READS,
  HEAD: READS,
  OPTIONS: READS,
  QUERY: READS,
  PUT: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  DELETE: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  PATCH: { readOnlyHint: false, destructiveHint: true },
};

/** Rejects unknown arguments, because a service may ignore them and report success. */
class InputSchema extends ForeignSchema {
  constructor(private readonly input: Input) {
    super(input.schema, { unknownArguments: 'refuse' });
  }

  /** Accepts a single value for a list parameter, since both are serialized the same way in a URL or header. */
  override repair(given: unknown): unknown {
    const args = super.repair(given);
    if (!isObject(args)) return args;
    const properties = objectOf(this.input.schema.properties);
    const lists = [...this.input.parameters]
      .filter(([name, { asJson }]) => !asJson && isList(properties[name]))
      .filter(([name]) => args[name] !== undefined && typeof args[name] !== 'object')
      .map(([name]) => [name, [args[name]]]);
    return lists.length > 0 ? super.repair({ ...args, ...Object.fromEntries(lists) }) : args;
  }
}

/** True for a list that may also be null, which is how FastAPI describes an optional list. */
function isList(schema: unknown): boolean {
  const { type, anyOf, oneOf } = objectOf(schema);
  const types = type ? [type] : listOf(anyOf ?? oneOf).map((choice) => objectOf(choice).type);
  return types.flat().includes('array') && types.flat().every((one) => one === 'array' || one === 'null');
}

export function toolOf(
  name: string,
  { endpoint, operation, input }: { endpoint: Endpoint; operation: Operation; input: Input },
  client: ServiceClient,
  requestTimeoutMs = 0,
): UnifiedToolDefinition {
  const { method, tags } = endpoint;
  let build: BuildRequest | undefined;
  return {
    name,
    description: describe(endpoint, input),
    category: tags[0],
    inputSchema: new InputSchema(input),
    annotations: HINTS[method] ?? { readOnlyHint: false },
    metadata: { tags, ...(requestTimeoutMs > DEFAULT_TIMEOUT_MS && { timeout: requestTimeoutMs }) },
    handler: withParsedResult(async (args, call) => {
      build ??= compileRequest(operation, input);
      return resultOf(await client.request(build(args), call), method, name);
    }),
  };
}

function describe({ method, path, operation }: Endpoint, { neededInBody }: Input): string {
  const told = [...new Set([textOf(operation.summary), textOf(operation.description)])].filter(Boolean).join('\n\n');
  return [
    operation.deprecated === true && 'Deprecated.',
    shorten(told) || `${method} ${path}`,
    neededInBody.length > 0 && `A request body needs: ${neededInBody.join(', ')}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
