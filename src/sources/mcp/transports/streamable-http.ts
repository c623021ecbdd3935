import type { EventSourceMessage } from 'eventsource-parser';
import { within } from '../../../core/async.js';
import type { JsonObject } from '../../../core/json.js';
import { headerOf } from '../../../platform/http-client/body.js';
import type { ReplyReader, UnjoinedResponse } from '../../../platform/http-client/reply-reader.js';
import type { ServiceResponse } from '../../../platform/http-client/types.js';
import {
  InFlight,
  type McpHeaders,
  type Transport,
  type TransportEvents,
  type TransportFailure,
} from '../transport.js';
import { HttpLink, type HttpTarget, type Receiver } from './http-link.js';
import {
  failureOf,
  isAccepted,
  messagesOf,
  reportRefusal,
  SESSION_EXPIRED,
  saysSessionExpired,
} from './http-replies.js';
import { messagesIn, requestIdOf } from './messages.js';

const GOODBYE_MS = 2000;
const SESSION_HEADER = 'mcp-session-id';
/** How long a server gets to end a stream after responding. Aborting sooner would close a reusable connection. */
const LINGER_MS = 1000;
const MAX_RESUME_ATTEMPTS = 3;
const MIN_RETRY_MS = 100;
const MAX_RETRY_MS = 30_000;

/** A stream of messages that survives a broken connection. A GET request resumes it after the last event received. */
abstract class ResumableStream implements Receiver {
  protected reader: ReplyReader | undefined;
  protected timer: NodeJS.Timeout | undefined;
  protected lastEventId: string | undefined;
  /** How often it has been reopened since it last worked. */
  protected attempts = 0;
  #retryMs = 250;

  constructor(
    protected readonly transport: StreamableHttp,
    protected readonly headers: McpHeaders,
    readonly owner?: string,
  ) {}

  abstract ended(response: UnjoinedResponse): void;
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
    this.reader?.stop();
  }

  open(): void {
    const position = this.lastEventId && { 'last-event-id': this.lastEventId };
    const headers = { ...this.headers, accept: 'text/event-stream', ...position };
    this.reader = this.transport.link.request({ method: 'GET', headers }, this);
  }

  protected reopen(): void {
    this.timer = setTimeout(() => this.open(), Math.min(this.#retryMs * 2 ** this.attempts++, MAX_RETRY_MS));
  }
}

/** The response stream of one request. The request is never posted again, even if the stream breaks. */
class RequestStream extends ResumableStream {
  readonly #isHandshake: boolean;

  constructor(
    transport: StreamableHttp,
    headers: McpHeaders,
    private readonly id: number,
    message: JsonObject,
    owner: string | undefined,
  ) {
    super(transport, headers, owner);
    this.#isHandshake = message.method === 'initialize';
    this.reader = transport.link.ask(message, headers, this);
  }

  started(headers: ServiceResponse['headers']): void {
    if (this.#isHandshake) this.transport.sessionId = headerOf({ headers }, SESSION_HEADER);
  }

  override event(event: EventSourceMessage): void {
    if (!this.transport.requests.get(this.id)) return;
    super.event(event);
    if (!this.transport.requests.get(this.id)) this.timer = setTimeout(() => this.stop(), LINGER_MS).unref();
  }

  ended(response: UnjoinedResponse): void {
    if (isAccepted(response)) {
      if (response.chunks.length > 0) for (const message of messagesIn(response.chunks)) this.receive(message);
      this.failed({ message: 'It ended its reply without an MCP answer.' });
    } else if (this.lastEventId) {
      // The request has already run, so this failure must not look like one that is safe to retry.
      this.failed({ message: `Its reply broke off, and could not be resumed. ${failureOf(response).message}` });
    } else if (this.#settle()) {
      const { events } = this.transport;
      if (this.headers[SESSION_HEADER] && saysSessionExpired(response)) {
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

  /** Removes the request. Returns whether it was still pending. */
  #settle(): boolean {
    return this.transport.requests.take(this.id) !== undefined;
  }
}

/** The stream for messages that belong to no request. It is kept open for as long as the server offers it. */
class NotificationStream extends ResumableStream {
  #hasOpened = false;

  started(): void {
    this.#hasOpened = true;
    this.attempts = Math.min(this.attempts, 2);
  }

  ended(response: UnjoinedResponse): void {
    const { sessionId, requests, events } = this.transport;
    const { status } = response;
    if (this.#hasOpened && sessionId && saysSessionExpired(response) && requests.keys().length === 0) {
      // No running request will report the expired session, so it is reported here for the subscribers.
      void this.transport.close();
      events.closed(SESSION_EXPIRED);
    } else if (response.chunks.length > 0 && isAccepted(response)) {
      // The response is an ordinary page, so this server has no notification stream.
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

/** The Streamable HTTP transport: each request is a POST, whose reply may be a stream. */
export class StreamableHttp implements Transport {
  readonly requests = new InFlight<RequestStream>();
  sessionId: string | undefined;
  readonly link: HttpLink;
  #notifications: NotificationStream | undefined;
  #lastHeaders: McpHeaders = {};
  #closing: Promise<void> | undefined;

  constructor(
    target: HttpTarget,
    readonly events: TransportEvents,
  ) {
    this.link = new HttpLink(target);
  }

  send(message: JsonObject, own: McpHeaders = {}, owner?: string): void {
    const id = requestIdOf(message);
    if (this.#closing) {
      if (id !== undefined) queueMicrotask(() => this.events.failed(id, { message: 'The connection is closed.' }));
      return;
    }
    this.#lastHeaders = own;
    const headers = this.#inSession(own);
    if (id === undefined) this.link.tell(message, headers);
    else this.requests.set(id, new RequestStream(this, headers, id, message, owner));
  }

  get isStateless(): boolean {
    return !this.sessionId;
  }

  abandon(id: number): boolean {
    const request = this.requests.take(id);
    request?.stop();
    return request !== undefined;
  }

  listen(headers: McpHeaders): void {
    if (this.#closing) return;
    this.#notifications?.stop();
    this.#notifications = new NotificationStream(this, this.#inSession(headers));
    this.#notifications.open();
  }

  close(): Promise<void> {
    this.#closing ??= this.#leave();
    return this.#closing;
  }

  async #leave(): Promise<void> {
    this.#notifications?.stop();
    for (const id of this.requests.keys()) this.abandon(id);
    if (this.sessionId) {
      const request = { method: 'DELETE', headers: this.#inSession(this.#lastHeaders) } as const;
      await within(GOODBYE_MS, new Promise((done) => this.link.request(request, { ended: done, failed: done })));
    }
    await this.link.close();
  }

  #inSession(headers: McpHeaders): McpHeaders {
    return this.sessionId ? { ...headers, [SESSION_HEADER]: this.sessionId } : headers;
  }
}
