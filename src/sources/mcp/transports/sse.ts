import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject } from '../../../core/json.js';
import type { ReplyReader, UnjoinedResponse } from '../../../platform/http-client/reply-reader.js';
import type { McpHeaders, Transport, TransportEvents } from '../transport.js';
import { HttpLink, type HttpTarget, type Receiver } from './http-link.js';
import { failureOf, isAccepted, messagesOf, reportRefusal, saysSessionExpired } from './http-replies.js';
import { requestIdOf } from './messages.js';

const ENDPOINT_MS = 30_000;

/** The HTTP+SSE transport of 2024: the server sends everything on one stream, whose first event says where to post. */
export class SseTransport implements Transport {
  readonly #link: HttpLink;
  readonly #stream: ReplyReader;
  readonly #endpointTimer = setTimeout(() => this.#lose('It named no endpoint for messages.'), ENDPOINT_MS);
  #endpoint: URL | undefined;
  /** Messages that are queued until the server has named its endpoint. */
  readonly #early: (() => void)[] = [];
  #closing: Promise<void> | undefined;

  constructor(
    target: HttpTarget,
    private readonly events: TransportEvents,
  ) {
    this.#link = new HttpLink(target);
    this.#stream = this.#link.request(
      { method: 'GET', headers: { accept: 'text/event-stream' } },
      {
        event: (event) => this.#receive(event),
        ended: (response) => this.#lose(this.#whyEnded(response)),
        failed: ({ message }) => this.#lose(message),
      },
    );
  }

  send(message: JsonObject, headers?: McpHeaders): void {
    if (!this.#endpoint && !this.#closing) {
      this.#early.push(() => this.send(message, headers));
      return;
    }
    const id = requestIdOf(message);
    if (id === undefined) return this.#link.tell(message, headers, this.#endpoint);
    const receiver: Receiver = {
      ended: (response) => this.#acknowledged(id, response),
      failed: (failure) => this.events.failed(id, failure),
    };
    this.#link.ask(message, headers, receiver, this.#endpoint);
  }

  abandon(): boolean {
    return false;
  }

  close(): Promise<void> {
    clearTimeout(this.#endpointTimer);
    this.#stream.stop();
    this.#closing ??= this.#link.close();
    return this.#closing;
  }

  #receive(event: EventSourceMessage): void {
    if (this.#closing) return;
    if (event.event === 'endpoint')
      this.#setEndpoint(URL.parse(Buffer.from(event.data, 'latin1').toString(), this.#link.url.href));
    else for (const message of messagesOf(event, this.events)) this.events.message(message);
  }

  #setEndpoint(endpoint: URL | null): void {
    if (endpoint?.origin !== this.#link.url.origin) {
      this.#lose(`It wants messages sent to another origin, ${endpoint?.origin}, which is refused.`);
      return;
    }
    clearTimeout(this.#endpointTimer);
    this.#endpoint = endpoint;
    for (const send of this.#early.splice(0)) send();
  }

  #acknowledged(id: number, response: UnjoinedResponse): void {
    if (isAccepted(response)) return;
    if (saysSessionExpired(response)) this.events.failed(id, { ...failureOf(response), sessionExpired: true });
    else reportRefusal(id, response, this.events);
  }

  #whyEnded(response: UnjoinedResponse): string {
    if (!isAccepted(response)) return failureOf(response).message;
    return this.#endpoint ? 'It closed its event stream.' : 'It did not answer with an MCP event stream.';
  }

  #lose(reason: string): void {
    if (this.#closing) return;
    void this.close();
    this.events.closed(reason);
  }
}
