import { stringifyJson } from '../../../core/json.js';
import {
  INTERNAL_ERROR,
  INVALID_PARAMS,
  META,
  MISSING_CAPABILITY,
  RESOURCE_NOT_FOUND,
} from '../../../platform/mcp-protocol.js';
import { isCannotAsk } from '../call-tool.js';
import { encodeError, encodeResult, type RequestId, type Result, RpcError, toRpcError } from '../jsonrpc.js';
import type { Reply } from '../reply.js';
import { SERVER_INFO } from '../server-info.js';

const OWN_META = { [META.serverInfo]: SERVER_INFO };
const OWN_META_JSON = JSON.stringify(OWN_META);
/** Lists differ by caller and can change at any moment, so clients must not cache them. */
const CACHE_HINTS = '"ttlMs":0,"cacheScope":"private",';
const RESERVED_CODES = { from: -32099, to: -32020 };

export function endWithResult(
  reply: Reply,
  id: RequestId,
  { members, meta }: Result,
  cacheable = false,
  type: 'complete' | 'input_required' | 'task' = 'complete',
): void {
  const metaJson = meta ? stringifyJson({ ...meta, ...OWN_META }) : OWN_META_JSON;
  reply.end(encodeResult(id, members, `${cacheable ? CACHE_HINTS : ''}"resultType":"${type}","_meta":${metaJson}`));
}

export function endWithError(reply: Reply, id: RequestId, thrown: unknown): void {
  const error = isCannotAsk(thrown)
    ? new RpcError(MISSING_CAPABILITY, thrown.message, { data: thrown.info.details, httpStatus: 400 })
    : withModernCode(toRpcError(thrown));
  reply.end(encodeError(id, error), error.extra.httpStatus);
}

/**
 * Replaces an upstream error code that 2026-07-28 forbids or reserves. Reserved codes report bad headers or versions,
 * which the gateway sent, not the client. The gateway's own reserved errors have an HTTP status, and pass unchanged.
 */
export function withModernCode(error: RpcError): RpcError {
  const { code, message, extra } = error;
  if (code === RESOURCE_NOT_FOUND) return new RpcError(INVALID_PARAMS, message, extra);
  if (extra.httpStatus !== undefined || code < RESERVED_CODES.from || code > RESERVED_CODES.to) return error;
  if (code === MISSING_CAPABILITY) return new RpcError(code, message, { ...extra, httpStatus: 400 });
  return new RpcError(INTERNAL_ERROR, message, extra);
}
