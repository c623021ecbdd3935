import type { Dispatcher } from 'undici';
import type { Awaitable } from '../../../core/definitions.js';
import { messageOf } from '../../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../../core/json.js';
import { NO_ROOM } from '../../../platform/bytes-in-flight.js';
import { headerOf } from '../../../platform/http-client/body.js';
import { createDispatcher } from '../../../platform/http-client/dispatcher.js';
import { continuesAsGet, isRedirect, redirectTarget } from '../../../platform/http-client/redirect.js';
import { ReplyReader, type UnjoinedResponse } from '../../../platform/http-client/reply-reader.js';
import type { TlsSettings } from '../../../platform/http-client/settings.js';
import type { ServiceResponse } from '../../../platform/http-client/types.js';
import { USER_AGENT } from '../../../platform/version.js';
import type { McpHeaders, TransportFailure } from '../transport.js';
import { type EventSink, readEvents } from './http-replies.js';
import { TOO_LARGE } from './messages.js';

const ACKNOWLEDGE_MS = 10_000;
/**
 * A server may send requests faster than it accepts our responses. Past this size, or 1,024 responses, we drop new
 * responses.
 */
const MAX_UNTAKEN_BYTES = 64 * 1024 * 1024;
const LEAST_ANSWER_BYTES = MAX_UNTAKEN_BYTES / 1024;
const COMMON_HEADERS = { 'user-agent': USER_AGENT, 'accept-encoding': 'identity' };
const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

interface LinkRequest {
  readonly method: 'GET' | 'POST' | 'DELETE';
  /** The default is the server's URL. */
  readonly url?: URL;
  readonly headers: McpHeaders;
  readonly body?: string;
  /** How long the server may stay silent. Without it, the sender must enforce its own deadline. */
  readonly timeout?: number;
}

/** Gets one call of `ended` or `failed`, unless the request is stopped first. */
export interface Receiver extends Partial<EventSink> {
  /** The caller whose memory share the response counts against. */
  readonly owner?: string;
  started?(headers: ServiceResponse['headers']): void;
  /** The body is empty if the response was an event stream. */
  ended(response: UnjoinedResponse): void;
  failed(failure: TransportFailure): void;
}

/** Where an HTTP server is, and how requests to it are signed in. */
export interface HttpTarget {
  readonly url: string;
  readonly tls?: TlsSettings;
  /** Returns headers with lower-case names. Rejects if a required token can't be obtained. */
  headers(): Awaitable<Record<string, string>>;
  /**
   * Called after a 401, with its `WWW-Authenticate` header. Resolves to true if the request should be retried with new
   * credentials. Rejects if it can tell the user what to do.
   */
  unauthorized(challenge?: string): Promise<boolean>;
}

/** The connections to one server. */
export class HttpLink {
  /**
   * The server's URL after redirects. Keeping it avoids repeating a redirect, such as Python's from `/mcp` to `/mcp/`.
   */
  url: URL;
  #dispatcher: Dispatcher | undefined;
  #isClosed = false;
  /** POSTs on different connections can arrive out of order, so they all wait for the handshake's last message. */
  #handshake: Promise<void> | undefined;
  #untakenBytes = 0;

  constructor(readonly target: HttpTarget) {
    this.url = new URL(target.url);
  }

  get dispatcher(): Dispatcher {
    if (this.#isClosed) throw new Error('The connection is closed.');
    this.#dispatcher ??= createDispatcher(this.target.tls);
    return this.#dispatcher;
  }

  /** `receiver` is never called synchronously. If `after` is given, the request waits for it. */
  request(request: LinkRequest, receiver: Receiver, after?: Promise<void>): ReplyReader {
    const reader = new LinkReader(this, request, receiver);
    void reader.start(after);
    return reader;
  }

  /** Posts a message that expects a response. The caller must enforce the deadline. */
  ask(message: JsonObject, headers: McpHeaders | undefined, receiver: Receiver, url?: URL): ReplyReader | undefined {
    try {
      return this.request(postOf(message, headers, url), receiver, this.#handshake);
    } catch (thrown) {
      queueMicrotask(() => receiver.failed({ message: messageOf(thrown) }));
      return undefined;
    }
  }

  /** Posts a notification, or a response to the server's request. Failures are ignored. */
  tell(message: JsonObject, headers: McpHeaders | undefined, url?: URL): void {
    const isAnswer = message.method === undefined;
    if (isAnswer && this.#untakenBytes >= MAX_UNTAKEN_BYTES) return;
    let request: LinkRequest & { body: string };
    try {
      request = postOf(message, headers, url, ACKNOWLEDGE_MS);
    } catch {
      return;
    }
    if (message.method === 'notifications/initialized') {
      this.#handshake = new Promise((resolve) => {
        const release = (): void => resolve();
        this.request(request, { started: release, ended: release, failed: release });
      });
      return;
    }
    const bytes = isAnswer ? Math.max(request.body.length, LEAST_ANSWER_BYTES) : 0;
    this.#untakenBytes += bytes;
    const release = (): void => {
      this.#untakenBytes -= bytes;
    };
    this.request(request, { ended: release, failed: release }, this.#handshake);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#dispatcher?.destroy();
  }
}

function postOf(
  message: JsonObject,
  headers?: McpHeaders,
  url?: URL,
  timeout?: number,
): LinkRequest & { body: string } {
  return { method: 'POST', url, headers: { ...POST_HEADERS, ...headers }, body: stringifyJson(message), timeout };
}

/** One authenticated request to an MCP server. It is resent only after a redirect or its first 401. */
class LinkReader extends ReplyReader {
  #url: URL | undefined;
  #redirects = 0;
  #signedInAgain = false;

  constructor(
    private readonly link: HttpLink,
    private readonly request: LinkRequest,
    private readonly receiver: Receiver,
  ) {
    super(receiver.owner);
    this.#url = request.url;
  }

  async start(after?: Promise<void>): Promise<void> {
    try {
      await after;
      const pending = this.link.target.headers();
      const own = pending instanceof Promise ? await pending : pending;
      if (this.stopReason) return;
      const headers: Record<string, string> = { ...COMMON_HEADERS };
      for (const source of [own, this.request.headers]) {
        for (const name in source) headers[name.toLowerCase()] = source[name] as string;
      }
      this.#url ??= this.link.url;
      const { origin, pathname, search } = this.#url;
      const { method, body, timeout } = this.request;
      this.send(this.link.dispatcher, { origin, path: pathname + search, method, headers, body }, timeout);
    } catch (thrown) {
      this.#fail({ message: messageOf(thrown) });
    }
  }

  override onResponseStart(controller: unknown, status: number, headers: ServiceResponse['headers']): void {
    super.onResponseStart(controller, status, headers);
    if (status < 200 || status > 299) return;
    if (this.#redirects > 0 && !this.request.url) this.link.url = this.#url as URL;
    this.receiver.started?.(headers);
    if (/^text\/event-stream/i.test(headerOf({ headers }, 'content-type') ?? '')) {
      const flow = { pause: () => this.controller?.pause(), resume: () => this.controller?.resume() };
      this.consume = readEvents(
        this.receiver,
        flow,
        () => this.onTooLarge(),
        () => this.forget(),
      );
    }
  }

  protected onNoRoom(): void {
    this.#fail({ message: NO_ROOM });
  }

  protected onBroken(error: NodeJS.ErrnoException): void {
    const what = this.controller ? 'The connection to it broke' : "It can't be reached";
    this.controller = undefined;
    this.#fail({ message: `${what}: ${messageOf(error).trim() || error.code}.` });
  }

  protected onTooLarge(): void {
    this.#fail(TOO_LARGE);
  }

  protected onReply(response: UnjoinedResponse): void {
    const { status } = response;
    if (!isRedirect(response) && (status !== 401 || this.#signedInAgain)) return this.receiver.ended(response);
    const repeating = status === 401 ? this.#signInAgain(response) : this.#follow(response);
    repeating.catch((thrown) => this.#fail({ message: messageOf(thrown), status }));
  }

  /** Follows only same-origin redirects, so that headers, session and arguments never reach another server. */
  async #follow(response: UnjoinedResponse): Promise<void> {
    const refuse = (how: string): Error =>
      new Error(`It redirects ${how}, which is not followed. Set \`url\` to its real address.`);
    const from = this.#url as URL;
    this.#url = redirectTarget(from.href, response, this.#redirects++, refuse);
    if (this.#url.origin !== from.origin) throw refuse(`to ${this.#url.origin}`);
    const { method } = this.request;
    if (method === 'POST' && continuesAsGet(method, response)) throw refuse(`a POST with ${response.status}`);
    await this.start();
  }

  async #signInAgain(response: UnjoinedResponse): Promise<void> {
    this.#signedInAgain = true;
    const challenge = [response.headers['www-authenticate'] ?? []].flat().join(', ');
    if (await this.link.target.unauthorized(challenge || undefined)) await this.start();
    else if (!this.stopReason) this.receiver.ended(response);
  }

  #fail(failure: TransportFailure): void {
    if (this.stopReason) return;
    this.stop();
    this.receiver.failed(failure);
  }
}
