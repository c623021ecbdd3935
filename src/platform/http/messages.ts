// The request and response that routes work with. Node's own objects fit these as they are, so they need no wrapper.
// `fetch.ts` implements them over the Fetch API.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Readable, Writable } from 'node:stream';

/** The `remoteAddress` of a request that came through `gateway.fetch`. It never counts as loopback. */
export const UNKNOWN_ADDRESS = 'unknown';

export interface Connection {
  readonly remoteAddress?: string;
  readonly localPort?: number;
  readonly encrypted?: boolean;
  readonly destroyed?: boolean;
  destroy(): void;
}

/** The stream is the request's body. */
export interface RouteRequest extends Readable {
  readonly method?: string;
  /** The path and query, without the mount path. */
  readonly url?: string;
  /** The mount path, which Express sets. */
  readonly baseUrl?: string;
  readonly headers: IncomingHttpHeaders;
  readonly socket: Connection;
  /** Set if a host application's parser has already read the stream. */
  readonly body?: unknown;
}

/** The stream is the response's body. It emits `close` when the response is complete or the client has left. */
export interface RouteResponse extends Writable {
  readonly req: RouteRequest;
  statusCode: number;
  readonly headersSent: boolean;
  hasHeader(name: string): boolean;
  setHeader(name: string, value: string | number | readonly string[]): this;
  appendHeader(name: string, value: string): this;
  /** In an array, names and values alternate. */
  writeHead(status: number, headers?: OutgoingHttpHeaders | string[]): this;
  flushHeaders(): void;
  /** Calls `onTimeout` when nothing has been sent for `ms`. */
  setTimeout(ms: number, onTimeout: () => void): this;
}
