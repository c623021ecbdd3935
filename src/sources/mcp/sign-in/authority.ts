// What Toolyard asks of an authorization server. It is loaded only when a token has to be fetched.
import {
  type AuthorizationServerMetadata,
  ClientCredentialsProvider,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  fetchToken,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import { ZodError } from 'zod';
import { signInFetch } from './fetch.js';
import type { Login, ProtectedServer, Token } from './types.js';

const DEFAULT_LIFETIME_S = 3600;
const RENEW_AHEAD_MS = 60_000;
const FINAL_REFUSALS = ['invalid_grant', 'invalid_client', 'unauthorized_client'];

export interface Authority {
  readonly issuer: string;
  readonly metadata?: AuthorizationServerMetadata;
  /** Whom the tokens are for (RFC 8707). */
  readonly resource: string;
  readonly scopes: readonly string[];
  readonly fetchFn: FetchLike;
}

/** Finds a server's authorization server, from its 401's `challenge` or its well-known documents. */
export async function discover({ url, tls, oauth }: ProtectedServer, challenge = ''): Promise<Authority> {
  const fetchFn = signInFetch(url, tls);
  const asked = extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': challenge } }));
  const found = await discoverOAuthServerInfo(url, { resourceMetadataUrl: asked.resourceMetadataUrl, fetchFn }).catch(
    explainMetadata,
  );
  // The query may hold a key, which is none of the authorization server's business.
  const own = url.replace(/[?#].*/, '');
  const resource = found.resourceMetadata?.resource ?? own;
  if (!checkResourceAllowed({ requestedResource: own, configuredResource: resource })) {
    throw new Error(`The server asks for a token for ${resource}, which is not its own address.`);
  }
  return {
    issuer: oauth?.issuer ?? found.authorizationServerUrl,
    metadata: oauth?.issuer
      ? await discoverAuthorizationServerMetadata(oauth.issuer, { fetchFn }).catch(explainMetadata)
      : found.authorizationServerMetadata,
    resource,
    scopes: oauth?.scopes ?? asked.scope?.split(' ') ?? found.resourceMetadata?.scopes_supported ?? [],
    fetchFn,
  };
}

/** The SDK's own message is a page of JSON. */
function explainMetadata(thrown: unknown): never {
  if (!(thrown instanceof ZodError)) throw thrown;
  const fields = thrown.issues.map(({ path }) => path.join('.')).join(', ');
  throw new Error(`The authorization server's metadata has no valid ${fields || 'form'}. Check \`oauth.issuer\`.`);
}

export async function grantByClientCredentials(server: ProtectedServer, challenge?: string): Promise<Token> {
  const { issuer, scopes, ...options } = await discover(server, challenge);
  const { clientId = '', clientSecret = '' } = server.oauth ?? {};
  const provider = new ClientCredentialsProvider({
    clientId,
    clientSecret,
    expectedIssuer: options.metadata?.issuer ?? issuer,
  });
  // The provider's own information insists on Basic, which not every server takes.
  provider.clientInformation = () => ({ client_id: clientId, client_secret: clientSecret, issuer });
  return tokenOf(await fetchToken(provider, issuer, { ...options, scope: scopes.join(' ') || undefined }));
}

/** The login with new tokens, or nothing if the authorization server has ended it. */
export async function refresh(server: ProtectedServer, login: Login): Promise<Login | undefined> {
  const { issuer, metadata, resource, refreshToken } = login;
  if (!refreshToken) return undefined;
  try {
    const tokens = await refreshAuthorization(issuer, {
      metadata,
      resource,
      refreshToken,
      clientInformation: clientOf(server, login),
      fetchFn: signInFetch(server.url, server.tls),
    });
    return { ...login, token: tokenOf(tokens), refreshToken: tokens.refresh_token };
  } catch (thrown) {
    if (thrown instanceof OAuthError && FINAL_REFUSALS.includes(thrown.code)) return undefined;
    throw thrown;
  }
}

/** With its secret, which for a configured client is never stored. */
export function clientOf({ oauth }: ProtectedServer, { client }: Pick<Login, 'client'>): Login['client'] {
  return oauth?.clientId === client.client_id ? { ...client, client_secret: oauth.clientSecret } : client;
}

export function tokenOf({ access_token, expires_in }: OAuthTokens): Token {
  const lifetimeMs = (expires_in || DEFAULT_LIFETIME_S) * 1000;
  const expiresAt = Date.now() + lifetimeMs;
  return { value: access_token, expiresAt, renewAt: expiresAt - Math.min(RENEW_AHEAD_MS, lifetimeMs / 2) };
}
