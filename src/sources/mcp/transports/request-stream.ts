import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject } from '../../../core/json.js';
import { headerOf } from '../../../platform/http-client/body.js';
import type { ServiceResponse } from '../../../platform/http-client/types.js';
import type { Headers, TransportFailure } from '../transport.js';
import { messagesIn } from './messages.js';
import type { Outbox } from './outbox.js';
import { failureOf, isAccepted, reportRefusal, SESSION_EXPIRED, saysSessionExpired } from './refusal.js';
import { ResumableStream } from './resumable-stream.js';
import type { StreamableHttp } from './streamable-http.js';

export const SESSION_HEADER = 'mcp-session-id';
/** For a server to end a stream on which it has answered. Cutting it short costs the connection. */
const LINGER_MS = 1000;
const MAX_RESUME_ATTEMPTS = 3;

/** What comes back for one request. The request is posted once, whatever becomes of its stream. */
export class RequestStream extends ResumableStream {
  constructor(
    private readonly transport: StreamableHttp,
    private readonly id: number,
    private readonly sentHeaders: Headers,
  ) {
    super(transport.link, sentHeaders);
  }

  post(outbox: Outbox, message: JsonObject): this {
    if (message.method === 'initialize') {
      this.started = (_, headers) => {
        this.transport.sessionId = headerOf({ headers }, SESSION_HEADER);
      };
    }
    this.exchange = outbox.post(message, this.sentHeaders, this);
    return this;
  }

  started: ((status: number, headers: ServiceResponse['headers']) => void) | undefined;

  override event(event: EventSourceMessage): void {
    if (!this.transport.requests.get(this.id)) return;
    super.event(event);
    if (!this.transport.requests.get(this.id)) this.timer = setTimeout(() => this.stop(), LINGER_MS).unref();
  }

  ended(response: ServiceResponse): void {
    if (isAccepted(response)) {
      if (response.body.length > 0) for (const message of messagesIn(response.body.toString())) this.receive(message);
      this.failed({ message: 'It ended its reply without an MCP answer.' });
    } else if (this.lastEventId) {
      // The request has run, so this refusal must not look like one that allows another try.
      this.failed({ message: `Its reply broke off, and could not be resumed. ${failureOf(response).message}` });
    } else if (this.#settle()) {
      const { events } = this.transport;
      if (this.sentHeaders[SESSION_HEADER] && saysSessionExpired(response)) {
        events.failed(this.id, { message: SESSION_EXPIRED, status: response.status, sessionExpired: true });
      } else reportRefusal(this.id, response, events);
    }
  }

  failed(failure: TransportFailure): void {
    clearTimeout(this.timer);
    const mayResume = this.lastEventId && !failure.tooLarge && this.attempts < MAX_RESUME_ATTEMPTS;
    if (mayResume && this.transport.requests.get(this.id)) this.reopen();
    else if (this.#settle()) this.transport.events.failed(this.id, failure);
  }

  protected receive(message: JsonObject): void {
    const { requests, events } = this.transport;
    if (!requests.get(this.id)) return;
    if (message.method !== undefined) events.message(message, this.id);
    else if (message.id === this.id || (message.id == null && message.error)) {
      this.#settle();
      events.message(message.id === this.id ? message : { ...message, id: this.id }, this.id);
    }
  }

  /** Says whether the request was still waiting. */
  #settle(): boolean {
    return this.transport.requests.take(this.id) !== undefined;
  }
}
