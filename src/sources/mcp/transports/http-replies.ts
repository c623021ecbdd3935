import { STATUS_CODES } from 'node:http';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { decode } from '../../../core/chunks.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { MAX_REPLY_BYTES, type UnjoinedResponse } from '../../../platform/http-client/reply-reader.js';
import { METHOD_NOT_FOUND } from '../../../platform/mcp-protocol.js';
import type { TransportEvents, TransportFailure } from '../transport.js';
import { messagesIn } from './messages.js';
import { type Pausable, Throttle } from './throttle.js';

export interface EventSink {
  event(event: EventSourceMessage): void;
  /** How long the server wants us to wait before opening the stream again. */
  retry(ms: number): void;
}

/** Returns a function that parses chunks of a `text/event-stream`. It calls `onPassed` after each event or comment. */
export function readEvents(
  sink: Partial<EventSink>,
  flow: Pausable,
  onTooLarge: () => void,
  onPassed: () => void,
): (chunk: Buffer) => void {
  const throttle = new Throttle(flow);
  const parser = createParser({
    maxBufferSize: MAX_REPLY_BYTES,
    onEvent: (event) => {
      onPassed();
      throttle.spend();
      sink.event?.(event);
    },
    onComment: onPassed,
    onRetry: (ms) => sink.retry?.(ms),
    onError: ({ type }) => type === 'max-buffer-size-exceeded' && onTooLarge(),
  });
  // The parser skips a byte-order mark only if its first chunk holds all of it.
  let start: string | undefined = '';
  return (chunk) => {
    // Latin-1 maps each byte to one character, so an event's data converts back to its original bytes.
    const text = (start ?? '') + chunk.toString('latin1');
    start = start !== undefined && '\xef\xbb'.startsWith(text) ? text : undefined;
    if (start === undefined) parser.feed(text);
  };
}

/** Returns no messages for an event that is only a keep-alive or a resume position. */
export function messagesOf({ event = 'message', data }: EventSourceMessage, events?: TransportEvents): JsonObject[] {
  return event === 'message' && data ? messagesIn([Buffer.from(data, 'latin1')], events) : [];
}

export const SESSION_EXPIRED = 'Its session has expired.';
const NAMES_LOST_SESSION =
  /(?:no valid|invalid|unknown|expired) session|session (?:id )?(?:not found|expired)|not initialized/i;

export function isAccepted({ status }: UnjoinedResponse): boolean {
  return status >= 200 && status <= 299;
}

/** The body is left out: it may echo a credential, and callers see this. */
export function failureOf({ status }: UnjoinedResponse): TransportFailure {
  return { message: `It answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.`, status };
}

/** Detects an expired session. The specification uses 404, but servers based on the SDK's examples use 400. */
export function saysSessionExpired(response: UnjoinedResponse): boolean {
  if (response.status === 404) return errorIn(response)?.code !== METHOD_NOT_FOUND;
  return response.status === 400 && NAMES_LOST_SESSION.test(decode(response.chunks));
}

/** Reports the server's JSON-RPC error if there is one. It adds the id, which servers often omit from such errors. */
export function reportRefusal(id: number, response: UnjoinedResponse, events: TransportEvents): void {
  const error = response.status === 401 ? undefined : errorIn(response);
  if (error) events.message({ jsonrpc: '2.0', id, error }, id);
  else events.failed(id, failureOf(response));
}

function errorIn({ chunks }: UnjoinedResponse): JsonObject | undefined {
  const error = messagesIn(chunks)[0]?.error;
  return isObject(error) && typeof error.code === 'number' ? error : undefined;
}
