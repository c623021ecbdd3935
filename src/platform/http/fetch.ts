// Serves the router through the Fetch API, for hosts such as Hono and Next.js.
import { Readable } from 'node:stream';
import { Slots } from '../../core/slots.js';
import { waitForLastReads } from './connection.js';
import { FetchResponse } from './fetch-response.js';
import { type RouteRequest, UNKNOWN_ADDRESS } from './messages.js';
import type { Router } from './router.js';

export class FetchAdapter {
  readonly #open = new Slots<FetchResponse>();

  constructor(
    private readonly router: Router,
    private readonly publicUrl: () => string | undefined,
  ) {}

  /** Resolves as soon as the response's headers are known. Its body then streams. */
  async fetch(source: Request): Promise<Response> {
    if (source.bodyUsed) {
      throw new TypeError("The request's body was read before `gateway.fetch`. Let earlier middleware read a clone.");
    }
    const request = new FetchRequest(source);
    const { response, url } = request;
    const slot = this.#open.add(response);
    const disconnect = (): void => void response.destroy();
    source.signal.addEventListener('abort', disconnect);
    response.once('close', () => {
      this.#open.release(slot);
      source.signal.removeEventListener('abort', disconnect);
      request.destroy(request.readableEnded ? undefined : new Error('The response is closed.'));
    });
    if (source.signal.aborted) {
      disconnect();
      return response.head;
    }

    const routeAt = (path: string, otherwise?: () => void): void => {
      request.url = path;
      this.router(request, response, otherwise);
    };
    // Next.js leaves the mount path in the URL, whereas Hono's `mount` removes it.
    const mountPath = URL.parse(this.publicUrl() ?? '')?.pathname.replace(/\/$/, '');
    if (mountPath && url.startsWith(`${mountPath}/`)) routeAt(url.slice(mountPath.length), () => routeAt(url));
    else routeAt(url);
    return response.head;
  }

  /** Cuts off the responses that are still open. Call it once every route has returned. */
  async close(): Promise<void> {
    await waitForLastReads(() => this.#open.values());
    for (const response of this.#open.values()) response.destroy();
  }
}

/** Reads the body only on demand. What a route leaves unread is the host's to discard, since it owns the connection. */
class FetchRequest extends Readable implements RouteRequest {
  url: string;
  readonly method: string;
  readonly headers: RouteRequest['headers'];
  readonly socket: RouteRequest['socket'];
  readonly response: FetchResponse;
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  /** `source` must stay referenced: once a Request is garbage-collected, its signal no longer fires. */
  constructor(private readonly source: Request) {
    super();
    const { protocol, host, pathname, search } = new URL(source.url);
    this.url = pathname + search;
    this.method = source.method;
    // The header comes first, because Next.js puts its own address in the URL whatever host the client named.
    this.headers = { host, ...Object.fromEntries(source.headers) };
    this.response = new FetchResponse(this);
    this.socket = {
      remoteAddress: UNKNOWN_ADDRESS,
      encrypted: protocol === 'https:',
      destroy: () => this.response.destroy(),
    };
    // As in Node, a broken upload is an error only for a route that listens for it.
    this.on('error', () => {});
  }

  override _read(): void {
    this.#reader ??= this.source.body?.getReader();
    if (!this.#reader) return void this.push(null);
    this.#reader.read().then(
      ({ done, value }) => this.push(done ? null : value),
      (failure) => this.destroy(new Error('The upload broke off.', { cause: failure })),
    );
  }
}
