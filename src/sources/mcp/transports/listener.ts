import type { JsonObject } from '../../../core/json.js';
import type { ServiceResponse } from '../../../platform/http-client/types.js';
import type { Headers, TransportFailure } from '../transport.js';
import { isAccepted, SESSION_EXPIRED, saysSessionExpired } from './refusal.js';
import { ResumableStream } from './resumable-stream.js';
import type { StreamableHttp } from './streamable-http.js';

/** The stream for messages that belong to no request. It is kept open for as long as the server offers it. */
export class Listener extends ResumableStream {
  #hasOpened = false;

  constructor(
    private readonly transport: StreamableHttp,
    headers: Headers,
  ) {
    super(transport.link, headers);
  }

  started(): void {
    this.#hasOpened = true;
    this.attempts = Math.min(this.attempts, 2);
  }

  ended(response: ServiceResponse): void {
    const { sessionId, requests, events } = this.transport;
    const { status } = response;
    if (this.#hasOpened && sessionId && saysSessionExpired(response) && requests.keys().length === 0) {
      // With no request to find this out, subscribers would wait in vain.
      void this.transport.close();
      events.closed(SESSION_EXPIRED);
    } else if (response.body.length > 0 && isAccepted(response)) {
      // A web page, not a stream: the server offers none.
    } else if (status !== 405 && (this.#hasOpened || status >= 500 || status === 429)) {
      if (status === 400) this.lastEventId = undefined;
      this.reopen();
    }
  }

  failed({ tooLarge }: TransportFailure): void {
    // Resuming would bring the same event again.
    if (tooLarge) this.lastEventId = undefined;
    this.reopen();
  }

  protected receive(message: JsonObject): void {
    this.transport.events.message(message);
  }
}
