// How a client learns where to sign in: RFC 9728, as the MCP authorization spec uses it.
import { ToolError } from '../../core/errors.js';
import type { RouteRequest } from '../http/messages.js';
import { sendJson } from '../http/respond.js';
import { gatewayUrlOf, pathOf, type Route } from '../http/route.js';
import { MissingScope } from './claims.js';
import type { AuthSettings, OidcSettings } from './settings.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

interface Settings {
  readonly auth?: AuthSettings;
  readonly publicUrl?: string;
}

/** Serves one metadata document for each endpoint, and another for the gateway as a whole. */
export function metadataRoutes(endpoints: readonly Route[], current: () => Settings): Route[] {
  return ['', ...new Set(endpoints.map(({ path }) => path))].map((path) => ({
    method: 'GET',
    path: METADATA_PATH + path,
    open: true,
    exists: () => oidcOf(current()) !== undefined,
    handle({ request, response }) {
      const { issuer, scopes = [] } = oidcOf(current()) ?? {};
      const metadata = {
        resource: baseOf(request, current()) + pathOf(request).slice(METADATA_PATH.length),
        authorization_servers: [issuer],
        bearer_methods_supported: ['header'],
        scopes_supported: scopes.length > 0 ? scopes : undefined,
      };
      sendJson(response, 200, JSON.stringify(metadata));
    },
  }));
}

/** The `WWW-Authenticate` header for a refusal at `endpoint`, if signing in would help. */
export function challengeFor(
  settings: Settings,
  request: RouteRequest,
  endpoint: string,
  refusal: unknown,
): string | undefined {
  const oidc = oidcOf(settings);
  const lacksScope = refusal instanceof MissingScope;
  if (!oidc || !(lacksScope || (refusal instanceof ToolError && refusal.code === 'UNAUTHENTICATED'))) return undefined;
  const parameters = {
    error: lacksScope ? 'insufficient_scope' : request.headers.authorization && 'invalid_token',
    resource_metadata: (baseOf(request, settings) + METADATA_PATH + endpoint).replace(/["\\]/g, encodeURIComponent),
    scope: oidc.scopes.join(' '),
  };
  return `Bearer ${Object.entries(parameters)
    .flatMap(([name, value]) => (value ? `${name}="${value}"` : []))
    .join(', ')}`;
}

function oidcOf({ auth }: Settings): OidcSettings | undefined {
  return typeof auth === 'object' ? auth.oidc : undefined;
}

function baseOf(request: RouteRequest, { publicUrl }: Settings): string {
  return publicUrl ?? gatewayUrlOf(request);
}
