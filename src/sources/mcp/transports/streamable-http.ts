import type { JsonObject } from '../../../core/json.js';
import { within } from '../../../core/within.js';
import { InFlight } from '../in-flight.js';
import type { Headers, Transport, TransportEvents } from '../transport.js';
import { HttpLink, type HttpTarget } from './http-link.js';
import { Listener } from './listener.js';
import { requestIdOf } from './messages.js';
import { Outbox, UNHEARD } from './outbox.js';
import { RequestStream, SESSION_HEADER } from './request-stream.js';

const GOODBYE_MS = 2000;

export function openStreamableHttp(target: HttpTarget, events: TransportEvents): Transport {
  return new StreamableHttp(new HttpLink(target), events);
}

export class StreamableHttp implements Transport {
  readonly requests = new InFlight<RequestStream>();
  sessionId: string | undefined;
  readonly #outbox: Outbox;
  #listener: Listener | undefined;
  #lastHeaders: Headers = {};
  #closing: Promise<void> | undefined;

  constructor(
    readonly link: HttpLink,
    readonly events: TransportEvents,
  ) {
    this.#outbox = new Outbox(link);
  }

  send(message: JsonObject, own: Headers = {}): void {
    const id = requestIdOf(message);
    if (this.#closing) {
      if (id !== undefined) queueMicrotask(() => this.events.failed(id, { message: 'The connection is closed.' }));
      return;
    }
    this.#lastHeaders = own;
    const headers = this.#inSession(own);
    if (id === undefined) this.#outbox.post(message, headers, UNHEARD);
    else this.requests.set(id, new RequestStream(this, id, headers).post(this.#outbox, message));
  }

  abandon(id: number): boolean {
    const request = this.requests.take(id);
    request?.stop();
    return request !== undefined;
  }

  listen(headers: Headers): void {
    if (this.#closing) return;
    this.#listener?.stop();
    this.#listener = new Listener(this, this.#inSession(headers));
    this.#listener.open();
  }

  close(): Promise<void> {
    this.#closing ??= this.#leave();
    return this.#closing;
  }

  async #leave(): Promise<void> {
    this.#listener?.stop();
    for (const id of this.requests.keys()) this.abandon(id);
    if (this.sessionId) {
      const request = { method: 'DELETE', headers: this.#inSession(this.#lastHeaders) } as const;
      await within(GOODBYE_MS, new Promise((done) => this.link.request(request, { ended: done, failed: done })));
    }
    await this.link.close();
  }

  #inSession(headers: Headers): Headers {
    return this.sessionId ? { ...headers, [SESSION_HEADER]: this.sessionId } : headers;
  }
}
