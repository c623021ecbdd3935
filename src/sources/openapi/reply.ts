import type { HandlerResult } from '../../core/definitions.js';
import type { JsonObject } from '../../core/json.js';
import type { ContentBlock } from '../../core/mcp-types.js';
import { decodeBody, rawBody } from '../../platform/http-client/body.js';
import type { ServiceResponse } from '../../platform/http-client/types.js';

/** Headers that a later call may need: pagination, and the location of a created resource. */
const USEFUL_HEADER =
  /^(link|location|content-range)$|(^|-)(pages?|paging|pagination|total|cursor|next|continuation|has-?more)(-|$)/;
/** A `HEAD` response has no body, so these headers are its result. */
const DESCRIBING_HEADER = /^(content-(type|length)|etag|last-modified)$/;

/** Converts a response to a tool result, without validating it against the document. */
export function resultOf(response: ServiceResponse, method: string, toolName: string): HandlerResult {
  const data: JsonObject = { status: response.status };
  let headers: JsonObject | undefined;
  for (const name in response.headers) {
    if (!USEFUL_HEADER.test(name) && !(method === 'HEAD' && DESCRIBING_HEADER.test(name))) continue;
    headers ??= {};
    headers[name] = response.headers[name];
  }
  if (headers) data.headers = headers;

  const body = rawBody(response) ?? decodeBody(response);
  if (!Buffer.isBuffer(body)) {
    if (body !== undefined) data.body = body;
    return { success: true, data };
  }
  const mimeType = String(response.headers['content-type'] ?? 'application/octet-stream').replace(/\s*;.*/, '');
  return { content: [{ type: 'text', text: JSON.stringify(data) }, binaryBlock(body, mimeType, toolName)] };
}

function binaryBlock(bytes: Buffer, mimeType: string, toolName: string): ContentBlock {
  const data = bytes.toString('base64');
  // Models accept only these image types. Any other would make the whole conversation fail.
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimeType)) return { type: 'image', data, mimeType };
  if (mimeType.startsWith('audio/')) return { type: 'audio', data, mimeType };
  return {
    type: 'resource',
    resource: { uri: `toolyard://reply/${encodeURIComponent(toolName)}`, mimeType, blob: data },
  };
}
