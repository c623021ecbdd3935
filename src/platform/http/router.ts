import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { ANONYMOUS, ownerOf, type Principal } from '../../core/access/principal.js';
import type { Awaitable } from '../../core/definitions.js';
import { ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import type { Refusal } from '../../core/middleware.js';
import { quote } from '../../core/names.js';
import { requirePackage } from '../../core/require-package.js';
import { type Activity, shuttingDown } from '../activity.js';
import { METADATA_PATH } from '../auth/discovery.js';
import { OpenRequests } from '../auth/open-requests.js';
import type { Links } from '../links/links.js';
import { closeWithConnection, cutOffIfUnread, refuseAfterUpload, strangerAt } from './connection.js';
import { Exchange } from './exchange.js';
import type { HostGuard } from './guard.js';
import { type RouteRequest, type RouteResponse, UNKNOWN_ADDRESS } from './messages.js';
import { sendError } from './respond.js';
import { pathOf, queryOf, type Route } from './route.js';

const findMyWay = requirePackage<typeof import('find-my-way')>('find-my-way');

/** A Node request listener. If it is given `next`, as in Express, it calls that for unknown paths. */
export type RequestHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

/** The same listener, for any request and response that routes can work with. */
export type Router = (request: RouteRequest, response: RouteResponse, next?: () => void) => void;

/** The rules for who may call. A reload replaces them. */
export interface AccessRules {
  readonly guard: HostGuard;
  authenticate(headers: IncomingHttpHeaders): Awaitable<Principal>;
  /** The `WWW-Authenticate` header that tells a refused client where to sign in. */
  challenge(request: RouteRequest, endpoint: string, refusal: unknown): string | undefined;
}

type RoutesByMethod = Partial<Record<string, Route>>;

interface RouterHost {
  rules(): AccessRules;
  readonly links: Links;
  readonly activity: Activity;
  readonly log: Logger;
  refused?(refusal: Refusal): void;
  /** The plug-ins' routes, which a reload replaces. The gateway's own routes take precedence. */
  pluginRoutes?(): RouteTable;
}

export type RouteTable = ReturnType<typeof findMyWay>;

/** Throws for a path that can't be matched. */
export function routeTable(routes: readonly Route[]): RouteTable {
  const paths = findMyWay({ ignoreTrailingSlash: true, maxParamLength: 1024, querystringParser: () => ({}) });
  for (const path of new Set(routes.map((route) => route.path))) {
    const byMethod = Object.fromEntries(
      routes.filter((route) => route.path === path).map((route) => [route.method, route]),
    );
    // Every route is registered under GET, so that a lookup can tell a wrong method (405) from a wrong path (404).
    paths.on('GET', path, () => {}, { HEAD: byMethod.GET?.probe ? byMethod.GET : undefined, ...byMethod });
  }
  return paths;
}

export function createRouter(
  routes: readonly Route[],
  { rules, links, activity, log, refused, pluginRoutes }: RouterHost,
): Router {
  const paths = routeTable(routes);
  const openRequests = new OpenRequests();

  /** Returns a function that identifies the caller. It is called repeatedly while the request is open. */
  function identifierOf(request: RouteRequest, route: Route | undefined): () => Awaitable<Principal> {
    const signature = route?.takesLinks && queryOf(request).get('signature');
    if (!signature) return () => route?.identify?.(request) ?? rules().authenticate(request.headers);
    const usedAt = Date.now();
    return () => links.holderOf(pathOf(request), signature, usedAt);
  }

  function signIn({ socket }: RouteRequest, caller: Promise<Principal>): Promise<Principal> {
    const place = activity.signIns.take(strangerAt(socket), 1, () => socket.destroy());
    return caller.finally(() => place?.release());
  }

  function turnAway(request: RouteRequest, response: RouteResponse, route: Route | undefined, error: ToolError): void {
    refused?.({
      route: `${request.method} ${route?.path ?? '*'}`,
      code: error.code,
      address: request.socket.remoteAddress,
    });
    const path = pathOf(request);
    const header = rules().challenge(request, paths.find('GET', METADATA_PATH + path) ? path : '', error);
    if (header && !response.headersSent) response.setHeader('www-authenticate', header);
  }

  return async (request, response, next) => {
    const { method = 'GET', url = '/', headers } = request;
    const found = paths.find('GET', url) ?? pluginRoutes?.().find('GET', url);
    const match = found?.store.GET?.exists?.() === false ? null : found;
    if (!match && next) return next();
    const route = (match?.store as RoutesByMethod | undefined)?.[method];

    closeWithConnection(response);
    let exchange: Exchange | undefined;
    let isLetIn = false;
    let slot: number | undefined;
    activity.enter();
    try {
      let principal = ANONYMOUS;
      if (!route?.probe) {
        const { guard } = rules();
        guard.checkPeer(request.socket);
        guard.check(headers);
        if (headers.origin && guard.sharesWith(headers.origin) && shareAcrossOrigins(request, response)) return;
        if (activity.draining) throw shuttingDown();
      }
      if (!route?.probe && !route?.open) {
        const identify = identifierOf(request, route);
        const caller = identify();
        principal = caller instanceof Promise ? await signIn(request, caller) : caller;
        slot = openRequests.add({ response, principal, identify });
      }
      isLetIn = true;
      if (!match) throw notFound(request);
      if (!route) throw wrongMethod(response, match.store);
      if (!route.probe) exchange = new Exchange(activity, ownerOf(principal), response, route);
      if (exchange?.mustWait) await exchange.wait();
      await route.handle({ request, response, params: match.params, principal });
    } catch (thrown) {
      if (!(thrown instanceof ToolError)) log.error(`${method} ${route?.path} failed.`, thrown);
      const error =
        thrown instanceof ToolError ? thrown : new ToolError('INTERNAL_ERROR', 'The gateway failed. See its log.');
      if (!isLetIn) turnAway(request, response, route, error);
      const fail = (): void => (route?.fail ?? sendError)(response, error);
      if (error.code === 'UPLOAD_STALLED') fail();
      else refuseAfterUpload(response, fail);
    } finally {
      if (exchange) exchange.end();
      else if (response.writableEnded && !response.writableFinished) cutOffIfUnread(response);
      if (slot !== undefined) openRequests.release(slot, response);
      activity.leave();
    }
  };
}

/** Sets the CORS headers. Returns true if the request was a preflight, which is then fully answered. */
function shareAcrossOrigins({ method, headers }: RouteRequest, response: RouteResponse): boolean {
  response.setHeader('access-control-allow-origin', headers.origin ?? '');
  response.setHeader('access-control-expose-headers', 'mcp-session-id, www-authenticate, retry-after');
  response.setHeader('vary', 'origin');
  if (method !== 'OPTIONS') return false;
  response.setHeader('access-control-allow-methods', 'GET, POST, DELETE');
  response.setHeader('access-control-allow-headers', headers['access-control-request-headers'] ?? '');
  response.writeHead(204).end();
  return true;
}

function notFound({ url = '/', socket }: RouteRequest): ToolError {
  const hint = socket.remoteAddress === UNKNOWN_ADDRESS ? ' Under a mount path, set `publicUrl`.' : '';
  return new ToolError('NOT_FOUND', `Nothing is at ${quote(url)}. Try /mcp, /v1/tools or /openapi.json.${hint}`);
}

function wrongMethod(response: RouteResponse, byMethod: RoutesByMethod): ToolError {
  const allowed = Object.keys(byMethod)
    .filter((method) => byMethod[method])
    .join(', ');
  response.setHeader('allow', allowed);
  return new ToolError('METHOD_NOT_ALLOWED', `This address takes ${allowed}.`);
}
