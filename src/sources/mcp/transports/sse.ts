import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject } from '../../../core/json.js';
import type { ServiceResponse } from '../../../platform/http-client/types.js';
import type { Headers, Transport, TransportEvents } from '../transport.js';
import { messagesOf } from './event-stream.js';
import type { Receiver, Stoppable } from './exchange.js';
import { HttpLink, type HttpTarget } from './http-link.js';
import { requestIdOf } from './messages.js';
import { Outbox, UNHEARD } from './outbox.js';
import { failureOf, isAccepted, reportRefusal, saysSessionExpired } from './refusal.js';

const ENDPOINT_MS = 30_000;

/** The HTTP+SSE transport of 2024: all that the server says comes on one stream, which first names where to post. */
export function openSse(target: HttpTarget, events: TransportEvents): Transport {
  return new SseTransport(new HttpLink(target), events);
}

class SseTransport implements Transport {
  readonly #outbox: Outbox;
  readonly #stream: Stoppable;
  readonly #endpointTimer = setTimeout(() => this.#lose('It named no endpoint for messages.'), ENDPOINT_MS);
  #endpoint: URL | undefined;
  /** The handshake, which waits for the endpoint. */
  readonly #early: (() => void)[] = [];
  #closing: Promise<void> | undefined;

  constructor(
    private readonly link: HttpLink,
    private readonly events: TransportEvents,
  ) {
    this.#outbox = new Outbox(link);
    this.#stream = link.request(
      { method: 'GET', headers: { accept: 'text/event-stream' } },
      {
        event: (event) => this.#receive(event),
        ended: (response) => this.#lose(this.#whyEnded(response)),
        failed: ({ message }) => this.#lose(message),
      },
    );
  }

  send(message: JsonObject, headers?: Headers): void {
    if (!this.#endpoint && !this.#closing) {
      this.#early.push(() => this.send(message, headers));
      return;
    }
    const id = requestIdOf(message);
    const receiver: Receiver =
      id === undefined
        ? UNHEARD
        : {
            ended: (response) => this.#acknowledged(id, response),
            failed: (failure) => this.events.failed(id, failure),
          };
    this.#outbox.post(message, headers, receiver, this.#endpoint);
  }

  abandon(): boolean {
    return false;
  }

  close(): Promise<void> {
    clearTimeout(this.#endpointTimer);
    this.#stream.stop();
    this.#closing ??= this.link.close();
    return this.#closing;
  }

  #receive(event: EventSourceMessage): void {
    if (this.#closing) return;
    if (event.event === 'endpoint') this.#setEndpoint(URL.parse(event.data, this.link.url.href));
    else for (const message of messagesOf(event, this.events)) this.events.message(message);
  }

  #setEndpoint(endpoint: URL | null): void {
    if (endpoint?.origin !== this.link.url.origin) {
      this.#lose(`It wants messages sent to another origin, ${endpoint?.origin}, which is refused.`);
      return;
    }
    clearTimeout(this.#endpointTimer);
    this.#endpoint = endpoint;
    for (const send of this.#early.splice(0)) send();
  }

  #acknowledged(id: number, response: ServiceResponse): void {
    if (isAccepted(response)) return;
    if (saysSessionExpired(response)) this.events.failed(id, { ...failureOf(response), sessionExpired: true });
    else reportRefusal(id, response, this.events);
  }

  #whyEnded(response: ServiceResponse): string {
    if (!isAccepted(response)) return failureOf(response).message;
    return this.#endpoint ? 'It closed its event stream.' : 'It did not answer with an MCP event stream.';
  }

  #lose(reason: string): void {
    if (this.#closing) return;
    void this.close();
    this.events.closed(reason);
  }
}
