import { borrowJoined, decode } from '../../core/chunks.js';
import type { ToolResult } from '../../core/definitions.js';
import { parseOwnJson } from '../../core/json.js';
import { type Outcome, RawOutcome } from '../../core/outcome.js';
import { MASK } from '../../core/redaction/redactor.js';
import { type Result, resultOf } from './jsonrpc.js';

/** Data is sent both as text and as structured content. Above this length, it is faster to encode it only once. */
const AS_BYTES_FROM_LENGTH = 32 * 1024;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

/** A failure is a result too, so that the model can read it and correct itself. */
export function encodeToolResult(outcome: Outcome): Result {
  const { resolveMs, credentialsMs, executeMs, cached, redacted } = outcome.result.metadata;
  const encoded = redacted ? withRedactionNote(encodeContent(outcome)) : encodeContent(outcome);
  if (executeMs === undefined && !cached) return encoded;
  return { members: encoded.members, meta: { ...encoded.meta, resolveMs, credentialsMs, executeMs, cached } };
}

/** A model doesn't see `_meta`, and would take the placeholder for the real value. */
function withRedactionNote(encoded: Result): Result {
  const { content, _meta, ...rest } = toObject(encoded);
  const text = `Note from the gateway: a credential in this result was replaced with ${MASK}. Don't write that back in place of the real value.`;
  return resultOf({ content: [...content, { type: 'text', text }], ...rest, _meta: { ..._meta, redacted: true } });
}

function encodeContent(outcome: Outcome): Result {
  if (outcome instanceof RawOutcome) {
    const { members, pieces, isNative } = outcome;
    if (!isNative) return dataTwice(['{', ...pieces, '}']);
    return '_meta' in members || 'resultType' in members ? resultOf(members) : { members: pieces };
  }
  const { result, native, json } = outcome;
  if (native)
    return '_meta' in native || 'resultType' in native ? resultOf({ ...native }) : { members: json.slice(1, -1) };
  if (!result.success) {
    const text = `${result.error.code}: ${result.error.message}`;
    return { members: `${textContent(JSON.stringify(text))},"isError":true`, meta: { 'toolyard/error': result.error } };
  }
  // Text goes to the model as it is. Only an object can be structured content in every era.
  if (json.startsWith('"')) return { members: textContent(json) };
  if (json.length >= AS_BYTES_FROM_LENGTH && json.startsWith('{')) return dataTwice([Buffer.from(json)]);
  const content = textContent(JSON.stringify(json));
  return { members: json.startsWith('{') ? `${content},"structuredContent":${json}` : content };
}

function dataTwice(json: readonly (string | Buffer)[]): Result {
  const text = quotedBytes(borrowJoined(json));
  return { members: ['"content":[{"type":"text","text":"', text, '"}],"structuredContent":', ...json] };
}

/** What an MCP client would get, as an object. */
export function toToolResult(outcome: Outcome): ToolResult {
  return toObject(encodeToolResult(outcome));
}

function toObject({ members, meta }: Result): ToolResult {
  return { ...(parseOwnJson(`{${decode(members)}}`) as ToolResult), ...(meta && { _meta: meta }) };
}

function textContent(quotedText: string): string {
  return `"content":[{"type":"text","text":${quotedText}}]`;
}

/** JSON holds no control characters, so as a string it needs only two escapes. */
function quotedBytes(json: Buffer): Buffer {
  const quoted = Buffer.allocUnsafe(json.length * 2);
  let end = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at] as number;
    if (byte === QUOTE || byte === BACKSLASH) quoted[end++] = BACKSLASH;
    quoted[end++] = byte;
  }
  return quoted.subarray(0, end);
}
