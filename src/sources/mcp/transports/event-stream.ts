import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { JsonObject } from '../../../core/json.js';
import type { TransportEvents } from '../transport.js';
import { MAX_UPSTREAM_BYTES, messagesIn } from './messages.js';
import { Pace, type Pausable } from './pace.js';

export interface EventSink {
  event(event: EventSourceMessage): void;
  /** How long the server wants us to wait before opening the stream again. */
  retry(ms: number): void;
}

/** Gives a function that takes the chunks of a `text/event-stream`. */
export function readEvents(sink: Partial<EventSink>, flow: Pausable, onTooLarge: () => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  const pace = new Pace(flow);
  const parser = createParser({
    maxBufferSize: MAX_UPSTREAM_BYTES,
    onEvent: (event) => {
      pace.spend();
      sink.event?.(event);
    },
    onRetry: (ms) => sink.retry?.(ms),
    onError: ({ type }) => type === 'max-buffer-size-exceeded' && onTooLarge(),
  });
  return (chunk) => parser.feed(decoder.write(chunk));
}

/** None, for an event that only keeps the stream alive or marks a place in it. */
export function messagesOf({ event = 'message', data }: EventSourceMessage, events?: TransportEvents): JsonObject[] {
  return event === 'message' && data ? messagesIn(data, events) : [];
}
