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
  /** True on an application's own Express router, where the gateway's other routes may not exist. */
  readonly isHosted?: boolean;
}

export type HttpMethod = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Route {
  readonly method: HttpMethod;
  /** The path, in which `:name` marks a parameter. */
  readonly path: string;
  /** A health probe skips every check. All other routes check the host and the caller. */
  readonly probe?: boolean;
  /** The route needs no credential, but the host is still checked. */
  readonly open?: boolean;
  /** Whether the current configuration has this `GET` route. */
  exists?(): boolean;
  /** The route accepts a signed link in place of the caller's key. */
  readonly takesLinks?: boolean;
  /**
   * Identifies the caller by a credential that only this route accepts. If it returns nothing, the usual credentials
   * apply.
   */
  identify?(request: RouteRequest): Promise<Principal> | undefined;
  /** Settles when the response is written. An error that it throws goes to `fail`. */
  handle(context: RouteContext): Awaitable<void>;
  /** Writes an error in this route's protocol. REST's form is the default. */
  fail?(response: RouteResponse, error: ToolError): void;
}

export function pathOf({ url = '' }: RouteRequest): string {
  return url.replace(/\?.*/, '');
}

/** The gateway's URL as this client sees it, with the mount path. The guard has already checked `Host`. */
export function gatewayUrlOf({ socket, headers, baseUrl = '' }: RouteRequest): string {
  return `${socket.encrypted ? 'https' : 'http'}://${headers.host ?? `127.0.0.1:${socket.localPort}`}${baseUrl}`;
}

export function queryOf({ url = '' }: RouteRequest): URLSearchParams {
  const start = url.indexOf('?');
  return new URLSearchParams(start === -1 ? '' : url.slice(start));
}
