import type { View } from '../../core/catalogue/view.js';
import type { Payload } from '../../core/chunks.js';
import type { Discovery } from '../../core/context.js';
import { messageOf, statusOf, toToolError } from '../../core/errors.js';
import { isObject, type JsonObject, parseJson, stringifyJson } from '../../core/json.js';
import { hasRawMember, writeMembers } from '../../core/raw-json.js';
import { INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR } from '../../platform/mcp-protocol.js';

const MAX_BATCH_MEMBERS = 100;

export type RequestId = string | number | bigint;

export interface RpcRequest {
  readonly kind: 'request';
  readonly id: RequestId;
  readonly method: string;
  readonly params: JsonObject;
  readonly meta: JsonObject | undefined;
  /** The sources that the endpoint serves. The default is all of them, merged. */
  readonly view: View | undefined;
  /** Set when the client chose list or search mode. */
  readonly discovery: Discovery | undefined;
  /** The original message, kept because a handler may change `params`. */
  readonly raw: string | Uint8Array;
}
export interface Notification {
  readonly kind: 'notification';
  readonly method: string;
  readonly params: JsonObject;
}
export interface RpcResponse {
  readonly kind: 'response';
  readonly id: RequestId;
  readonly result: unknown;
  readonly error: unknown;
}
export type Message = RpcRequest | Notification | RpcResponse;
export interface Batch {
  readonly kind: 'batch';
  /** A member that is not valid gets its own error, and the others are served. */
  readonly members: readonly (Message | RpcError)[];
}

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly extra: { data?: unknown; httpStatus?: number; id?: RequestId } = {},
  ) {
    super(message);
  }
}

/** A result as JSON members without their braces, so that each era can add its own without parsing. */
export interface Result {
  readonly members: Payload;
  readonly meta?: JsonObject;
}

export const EMPTY: Result = { members: '' };

export function resultOf({ _meta, resultType: _type, ttlMs: _ttl, cacheScope: _scope, ...fields }: JsonObject): Result {
  const members = hasRawMember(fields) ? writeMembers(fields) : stringifyJson(fields).slice(1, -1);
  return { members, meta: isObject(_meta) ? _meta : undefined };
}

export function parseMessage(raw: string | Uint8Array, view?: View, discovery?: Discovery): Message | Batch {
  const parsed = parseOrRefuse(raw);
  if (!Array.isArray(parsed)) return toMessage(parsed, raw, view, discovery);
  if (parsed.length === 0 || parsed.length > MAX_BATCH_MEMBERS) {
    throw invalidRequest(`Batches must hold from 1 to ${MAX_BATCH_MEMBERS} messages.`);
  }
  const members = parsed.map((member) => {
    try {
      return toMessage(member, raw, view, discovery);
    } catch (thrown) {
      return toRpcError(thrown);
    }
  });
  return { kind: 'batch', members };
}

function toMessage(message: unknown, raw: string | Uint8Array, view?: View, discovery?: Discovery): Message {
  if (!isObject(message)) throw invalidRequest('A message must be a JSON object.');

  const { jsonrpc, id, method, params = {}, result, error } = message;
  const validId = isRequestId(id) ? id : undefined;
  if (jsonrpc !== '2.0') throw invalidRequest('A message needs "jsonrpc": "2.0".', validId);
  if (id !== undefined && validId === undefined) throw invalidRequest('An "id" must be a string or a number.');
  if (typeof method !== 'string') {
    if (validId === undefined || (result === undefined && error === undefined)) {
      throw invalidRequest('A request needs a "method" string.', validId);
    }
    return { kind: 'response', id: validId, result, error };
  }
  if (!isObject(params)) throw invalidRequest('"params" must be an object.', validId);
  if (validId === undefined) return { kind: 'notification', method, params };
  return {
    kind: 'request',
    id: validId,
    method,
    params,
    meta: isObject(params._meta) ? params._meta : undefined,
    view,
    discovery,
    raw,
  };
}

export function isRequestId(value: unknown): value is RequestId {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint';
}

/** `trailer` holds the members that the client's era adds to every result. */
export function encodeResult(id: RequestId, members: Payload, trailer: string): Payload {
  const head = `{"jsonrpc":"2.0","id":${typeof id === 'string' ? JSON.stringify(id) : id},"result":{`;
  const tail = members.length > 0 && trailer ? `,${trailer}}}` : `${trailer}}}`;
  return typeof members === 'string' ? head + members + tail : [head, ...members, tail];
}

export function encodeError(id: RequestId | undefined, { code, message, extra }: RpcError): string {
  return stringifyJson({ jsonrpc: '2.0', id: id ?? extra.id ?? null, error: { code, message, data: extra.data } });
}

export function encodeMessage(method: string, params?: object, id?: RequestId): string {
  return stringifyJson({ jsonrpc: '2.0', id, method, params });
}

export function invalidParams(message: string): RpcError {
  return new RpcError(INVALID_PARAMS, message);
}

export function toRpcError(thrown: unknown): RpcError {
  if (thrown instanceof RpcError) return thrown;
  const { code, message, details } = toToolError(thrown).info;
  const relayed = relayedError(details);
  if (relayed) return relayed;
  const data = { code, ...(isObject(details) ? details : { details }) };
  if (['INVALID_INPUT', 'NOT_FOUND', 'TOOL_NOT_FOUND'].includes(code))
    return new RpcError(INVALID_PARAMS, message, { data });
  return new RpcError(statusOf(code) >= 500 ? INTERNAL_ERROR : INVALID_REQUEST, message, { data });
}

/** Another server's own error, which goes on as it came. */
export function relayedError(details: unknown): RpcError | undefined {
  const error = isObject(details) ? details.rpc : undefined;
  if (!isObject(error) || !Number.isInteger(error.code)) return undefined;
  return new RpcError(error.code as number, messageOf(error), { data: error.data });
}

function parseOrRefuse(raw: string | Uint8Array): unknown {
  try {
    return parseJson(raw);
  } catch (thrown) {
    throw new RpcError(PARSE_ERROR, messageOf(thrown), { httpStatus: 400 });
  }
}

export function invalidRequest(message: string, id?: RequestId): RpcError {
  return new RpcError(INVALID_REQUEST, message, { httpStatus: 400, id });
}
