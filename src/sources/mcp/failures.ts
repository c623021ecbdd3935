import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject, stringifyJson } from '../../core/json.js';
import { cannotAsk } from '../../core/questions.js';
import { INVALID_PARAMS, MISSING_CAPABILITY, RESOURCE_NOT_FOUND } from '../../platform/mcp-protocol.js';
import { QUESTION_KINDS } from './questions.js';
import type { TransportFailure } from './transport.js';

export const CONNECTION_CLOSED = 'Its connection was closed.';

/** The server answered with a JSON-RPC error. */
export class UpstreamRpcError extends Error {
  constructor(readonly error: JsonObject) {
    super(typeof error.message === 'string' && error.message ? error.message : `Error ${error.code}.`);
  }
}

/** The server gave no answer. */
export class Unanswered extends Error {
  constructor(readonly failure: TransportFailure) {
    super(failure.message);
  }
}

/** Rejects any result that isn't final, such as a task, because the work may not have been done. */
export function checkComplete(result: JsonObject): JsonObject {
  const type = result.resultType ?? 'complete';
  if (type === 'complete') return result;
  throw new ToolError(
    'UPSTREAM_ERROR',
    `The MCP server answered with a result of type ${stringifyJson(type)}, which the gateway cannot relay.`,
  );
}

export function isSessionExpired(thrown: unknown): boolean {
  return thrown instanceof Unanswered && thrown.failure.sessionExpired === true;
}

export function unavailable(server: string, reason: string): ToolError {
  return new ToolError('UNAVAILABLE', `The MCP server "${server}" is unavailable. ${reason}`);
}

/** Converts a failed request into the error that the caller sees. */
export function toCallerError(thrown: unknown, server: string, method: string): unknown {
  if (thrown instanceof UpstreamRpcError) return relayed(thrown, method);
  if (!(thrown instanceof Unanswered)) return thrown;
  const { message, status, tooLarge } = thrown.failure;
  if (tooLarge) return new ToolError('TOO_LARGE', message);
  if (status === undefined || status >= 502) return unavailable(server, message);
  return new ToolError('UPSTREAM_ERROR', message);
}

function relayed({ error, message }: UpstreamRpcError, method: string): ToolError {
  const required = isObject(error.data) ? error.data.requiredCapabilities : undefined;
  if (error.code === MISSING_CAPABILITY && isObject(required)) {
    const kind = [...QUESTION_KINDS.values()].find((kind) => kind in required);
    if (kind) return cannotAsk(kind, required);
  }
  const invalid = error.code === INVALID_PARAMS;
  const missing = method === 'resources/read' && (invalid || error.code === RESOURCE_NOT_FOUND);
  const code = missing ? 'NOT_FOUND' : invalid ? 'INVALID_INPUT' : 'UPSTREAM_ERROR';
  return new ToolError(code, message, { details: { rpc: error } });
}
