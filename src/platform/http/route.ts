import type { Principal } from '../../core/access/principal.js';
import type { Awaitable } from '../../core/definitions.js';
import type { ToolError } from '../../core/errors.js';
import type { RouteRequest, RouteResponse } from './messages.js';

/** One request. It looks the same to a route on the gateway's own port, in Express and through `gateway.fetch`. */
export interface RouteContext {
  readonly request: RouteRequest;
  readonly response: RouteResponse;
  readonly params: Readonly<Record<string, string | undefined>>;
  readonly principal: Principal;
  /** Set on an application's own router, where the gateway's other routes may not be. */
  readonly isHosted?: boolean;
}

export type HttpMethod = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Route {
  readonly method: HttpMethod;
  /** With `:name` for a parameter. */
  readonly path: string;
  /** A probe is open to anyone, at any address. Every other route checks the host and the caller. */
  readonly probe?: boolean;
  /** Open to anyone who passes the check of the host. */
  readonly open?: boolean;
  /** For a `GET` route that only some configurations have. */
  exists?(): boolean;
  /** A signed link stands in for the caller's key. */
  readonly takesLinks?: boolean;
  /** Who is calling, by a credential that only this route takes. Where it gives nothing, the usual ones count. */
  identify?(request: RouteRequest): Promise<Principal> | undefined;
  /** Settles when the answer is written. What it throws goes to `fail`. */
  handle(context: RouteContext): Awaitable<void>;
  /** Writes an error in this route's protocol. REST's form is the default. */
  fail?(response: RouteResponse, error: ToolError): void;
}

export function pathOf({ url = '' }: RouteRequest): string {
  return url.replace(/\?.*/, '');
}

/** Where this request's sender reaches the gateway. Its `Host` has passed the guard. Express adds the mount path. */
export function gatewayUrlOf({ socket, headers, baseUrl = '' }: RouteRequest): string {
  return `${socket.encrypted ? 'https' : 'http'}://${headers.host ?? `127.0.0.1:${socket.localPort}`}${baseUrl}`;
}

export function queryOf({ url = '' }: RouteRequest): URLSearchParams {
  const start = url.indexOf('?');
  return new URLSearchParams(start === -1 ? '' : url.slice(start));
}
