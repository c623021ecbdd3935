import { stringifyJson } from '../../../core/json.js';
import { META, MISSING_CAPABILITY } from '../../../platform/mcp-protocol.js';
import { isCannotAsk } from '../call-tool.js';
import { encodeError, encodeResult, type RequestId, type Result, RpcError, toRpcError } from '../jsonrpc.js';
import { SERVER_INFO } from '../protocol.js';
import type { Reply } from '../reply.js';

const OWN_META = { [META.serverInfo]: SERVER_INFO };
const OWN_META_JSON = JSON.stringify(OWN_META);
/** Lists differ by caller and can change at any moment, so nobody is told to keep them. */
const CACHE_HINTS = '"ttlMs":0,"cacheScope":"private",';

export function endWithResult(
  reply: Reply,
  id: RequestId,
  { members, meta }: Result,
  cacheable = false,
  type: 'complete' | 'input_required' = 'complete',
): void {
  const metaJson = meta ? stringifyJson({ ...meta, ...OWN_META }) : OWN_META_JSON;
  reply.end(encodeResult(id, members, `${cacheable ? CACHE_HINTS : ''}"resultType":"${type}","_meta":${metaJson}`));
}

export function endWithError(reply: Reply, id: RequestId, thrown: unknown): void {
  const error = isCannotAsk(thrown)
    ? new RpcError(MISSING_CAPABILITY, thrown.message, { data: thrown.info.details, httpStatus: 400 })
    : toRpcError(thrown);
  reply.end(encodeError(id, error), error.extra.httpStatus);
}
