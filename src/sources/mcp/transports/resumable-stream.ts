import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject } from '../../../core/json.js';
import type { ServiceResponse } from '../../../platform/http-client/types.js';
import type { Headers, TransportFailure } from '../transport.js';
import { messagesOf } from './event-stream.js';
import type { Receiver, Stoppable } from './exchange.js';
import type { HttpLink } from './http-link.js';

const MIN_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;

/** A stream of messages that can outlast its connection: a GET takes it up again after the last event seen. */
export abstract class ResumableStream implements Receiver, Stoppable {
  protected exchange: Stoppable | undefined;
  protected timer: NodeJS.Timeout | undefined;
  protected lastEventId: string | undefined;
  /** How often it has been reopened since it last worked. */
  protected attempts = 0;
  #retryMs = 250;

  constructor(
    private readonly link: HttpLink,
    private readonly headers: Headers,
  ) {}

  abstract ended(response: ServiceResponse): void;
  abstract failed(failure: TransportFailure): void;
  protected abstract receive(message: JsonObject): void;

  event(event: EventSourceMessage): void {
    this.attempts = 0;
    if (event.id) this.lastEventId = event.id;
    for (const message of messagesOf(event)) this.receive(message);
  }

  retry(ms: number): void {
    this.#retryMs = Math.max(ms, MIN_RETRY_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.exchange?.stop();
  }

  open(): void {
    const position = this.lastEventId && { 'last-event-id': this.lastEventId };
    const headers = { ...this.headers, accept: 'text/event-stream', ...position };
    this.exchange = this.link.request({ method: 'GET', headers }, this);
  }

  protected reopen(): void {
    this.timer = setTimeout(() => this.open(), Math.min(this.#retryMs * 2 ** this.attempts++, MAX_RETRY_MS));
  }
}
