import { type Chunks, decode } from '../../../core/chunks.js';
import { messageOf } from '../../../core/errors.js';
import { isObject, type JsonObject, parseJson } from '../../../core/json.js';
import { parseAround } from '../../../core/raw-json.js';
import { idAtEdges } from '../../../platform/lines.js';
import type { TransportEvents, TransportFailure } from '../transport.js';

const EDGE_LENGTH = 256;
/** The members of a tool's result that can be relayed without parsing. */
const BULK = ['content', 'structuredContent'];

export const TOO_LARGE: TransportFailure = { message: 'Its answer is over the limit of 64 MiB.', tooLarge: true };

/**
 * Parses one JSON-RPC message or a batch. If a response can't be parsed, its request is failed through `events`. Pass
 * `events` when requests share a stream, because nothing else would end that request.
 */
export function messagesIn(chunks: Chunks, events?: TransportEvents): JsonObject[] {
  const withBulk = parseAround(chunks, 'result', BULK);
  if (withBulk && isMessage(withBulk)) return [withBulk];
  const text = decode(chunks);
  try {
    const value = parseJson(text.startsWith('\ufeff') ? text.slice(1) : text);
    return (Array.isArray(value) ? value : [value]).filter(isMessage);
  } catch (thrown) {
    const id = responseIdAt(text.slice(0, EDGE_LENGTH), text.slice(-EDGE_LENGTH));
    if (id !== undefined) events?.failed(id, { message: `Its answer can't be read. ${messageOf(thrown)}` });
    return [];
  }
}

/** The server numbers its own requests too, so an id alone doesn't make a line a response. */
export function responseIdAt(start: string, end: string): number | undefined {
  const isResponse = /"(result|error|method|params)"\s*:/.exec(start)?.[1]?.match(/result|error/);
  const id = isResponse ? idAtEdges(start, end) : undefined;
  return typeof id === 'number' ? id : undefined;
}

function isMessage(value: unknown): value is JsonObject {
  return isObject(value) && (value.jsonrpc === '2.0' || ('id' in value && ('result' in value || 'error' in value)));
}

/** The id of a message that expects a response. */
export function requestIdOf(message: JsonObject): number | undefined {
  return message.method !== undefined && typeof message.id === 'number' ? message.id : undefined;
}
