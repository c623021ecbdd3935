import type { Dispatcher } from 'undici';
import { messageOf } from '../../../core/errors.js';
import { headerOf } from '../../../platform/http-client/body.js';
import { isRedirect, MAX_REDIRECTS } from '../../../platform/http-client/redirect.js';
import type { ServiceResponse } from '../../../platform/http-client/types.js';
import { USER_AGENT } from '../../../platform/version.js';
import type { Headers, TransportFailure } from '../transport.js';
import { type EventSink, readEvents } from './event-stream.js';
import type { HttpLink } from './http-link.js';
import { MAX_UPSTREAM_BYTES, TOO_LARGE } from './messages.js';

export interface LinkRequest {
  readonly method: 'GET' | 'POST' | 'DELETE';
  /** Left out, the server's own. */
  readonly url?: URL;
  readonly headers: Headers;
  readonly body?: string;
  /** How long the server may stay silent. Left out, the sender keeps the deadline. */
  readonly timeout?: number;
}

/** Gets one call of `ended` or `failed`, unless the exchange is stopped first. */
export interface Receiver extends Partial<EventSink> {
  started?(status: number, headers: ServiceResponse['headers']): void;
  /** The body is empty where it came as events. */
  ended(response: ServiceResponse): void;
  failed(failure: TransportFailure): void;
}

export interface Stoppable {
  stop(): void;
}

const COMMON_HEADERS = { 'user-agent': USER_AGENT, 'accept-encoding': 'identity' };

/** One request and its reply. It is signed in, and repeated only where a 401 or a redirect turned it away. */
export class Exchange implements Dispatcher.DispatchHandler, Stoppable {
  #url: URL | undefined;
  #controller: Dispatcher.DispatchController | undefined;
  #isOver = false;
  #redirects = 0;
  #signedInAgain = false;
  #status = 0;
  #headers: ServiceResponse['headers'] = {};
  #chunks: Buffer[] = [];
  #size = 0;
  #feedEvents: ((chunk: Buffer) => void) | undefined;

  constructor(
    private readonly link: HttpLink,
    private readonly request: LinkRequest,
    private readonly receiver: Receiver,
  ) {
    this.#url = request.url;
  }

  async start(after?: Promise<void>): Promise<void> {
    try {
      await after;
      const pending = this.link.target.headers();
      const own = pending instanceof Promise ? await pending : pending;
      if (this.#isOver) return;
      const headers: Record<string, string> = { ...COMMON_HEADERS };
      for (const source of [own, this.request.headers]) {
        for (const name in source) headers[name.toLowerCase()] = source[name] as string;
      }
      this.#url ??= this.link.url;
      const { origin, pathname, search } = this.#url;
      const { method, body, timeout = 0 } = this.request;
      const path = pathname + search;
      this.link.dispatcher.dispatch(
        { origin, path, method, headers, body, headersTimeout: timeout, bodyTimeout: timeout },
        this,
      );
    } catch (thrown) {
      this.#fail({ message: messageOf(thrown) });
    }
  }

  stop(): void {
    this.#isOver = true;
    this.#controller?.abort(new Error('The request was abandoned.'));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#isOver) this.stop();
  }

  onResponseStart(_: unknown, status: number, headers: ServiceResponse['headers']): void {
    this.#status = status;
    this.#headers = headers;
    if (status < 200 || status > 299) return;
    if (this.#redirects > 0 && !this.request.url) this.link.url = this.#url as URL;
    this.receiver.started?.(status, headers);
    if (/^text\/event-stream/i.test(headerOf({ headers }, 'content-type') ?? '')) {
      const flow = { pause: () => this.#controller?.pause(), resume: () => this.#controller?.resume() };
      this.#feedEvents = readEvents(this.receiver, flow, () => this.#fail(TOO_LARGE));
    }
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    if (this.#isOver) return;
    if (this.#feedEvents) {
      this.#feedEvents(chunk);
      return;
    }
    this.#size += chunk.length;
    if (this.#size > MAX_UPSTREAM_BYTES) this.#fail(TOO_LARGE);
    else this.#chunks.push(chunk);
  }

  onResponseEnd(): void {
    this.#controller = undefined;
    const body = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
    const response = { status: this.#status, headers: this.#headers, body };
    this.#chunks = [];
    this.#size = 0;
    if (isRedirect(response)) this.#follow(response);
    else if (response.status === 401 && !this.#signedInAgain) void this.#signInAgain(response);
    else this.#end(response);
  }

  onResponseError(_: unknown, error: NodeJS.ErrnoException): void {
    const what = this.#controller ? 'The connection to it broke' : "It can't be reached";
    this.#controller = undefined;
    this.#fail({ message: `${what}: ${messageOf(error).trim() || error.code}.` });
  }

  /** Headers, session and arguments are all meant for one server, so nothing goes to another origin. */
  #follow(response: ServiceResponse): void {
    const { status } = response;
    const from = this.#url as URL;
    const to = URL.parse(headerOf(response, 'location') ?? '', from.href);
    const refuse = (how: string): void =>
      this.#fail({ message: `It redirects ${how}, which is not followed. Set \`url\` to its real address.`, status });
    if (to?.origin !== from.origin) refuse(`to ${to?.origin ?? 'an invalid address'}`);
    else if (++this.#redirects > MAX_REDIRECTS) refuse('in a circle');
    // These two may say that the request has run.
    else if (this.request.method === 'POST' && (status === 302 || status === 303)) refuse(`a POST with ${status}`);
    else {
      this.#url = to;
      void this.start();
    }
  }

  async #signInAgain(response: ServiceResponse): Promise<void> {
    this.#signedInAgain = true;
    try {
      const challenge = [response.headers['www-authenticate'] ?? []].flat().join(', ');
      if (await this.link.target.unauthorized(challenge || undefined)) void this.start();
      else this.#end(response);
    } catch (thrown) {
      this.#fail({ message: messageOf(thrown), status: response.status });
    }
  }

  #end(response: ServiceResponse): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.receiver.ended(response);
  }

  #fail(failure: TransportFailure): void {
    if (this.#isOver) return;
    this.stop();
    this.receiver.failed(failure);
  }
}
