// Discovery and token requests to an authorization server. This file is loaded only when a token is needed.
import {
  type AuthorizationServerMetadata,
  ClientCredentialsProvider,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
  type FetchLike,
  fetchToken,
  IssuerMismatchError,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import { fetch, type RequestInit } from 'undici';
import { ZodError } from 'zod';
import { messageOf } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import { readBounded } from '../http-client/body.js';
import { Pools } from '../http-client/dispatcher.js';
import type { TlsSettings } from '../http-client/settings.js';
import { type AccessToken, accessToken } from '../http-client/token-cache.js';
import type { Login, ProtectedServer } from './stored-login.js';

const REQUEST_TIMEOUT_MS = 15_000;
const MAX_ANSWER_BYTES = 1024 * 1024;
const FINAL_REFUSALS = ['invalid_grant', 'invalid_client', 'unauthorized_client'];

export interface AuthorizationServer {
  readonly issuer: string;
  readonly metadata?: AuthorizationServerMetadata;
  /** The resource that tokens are requested for (RFC 8707). */
  readonly resource?: string;
  readonly scopes: readonly string[];
  readonly fetchFn: FetchLike;
}

/** Finds a server's authorization server, from its 401's `challenge` or its well-known documents. */
export async function discover({ url, tls, oauth }: ProtectedServer, challenge = ''): Promise<AuthorizationServer> {
  const fetchFn = signInFetch(url, tls);
  const asked = extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': challenge } }));
  // This document is optional. Without it, the server's own origin is the authorization server.
  const about = await discoverOAuthProtectedResourceMetadata(url, asked, fetchFn).catch(() => undefined);
  const resource = oauth?.resource ?? resourceOf(url, about?.resource);
  const issuer = oauth?.issuer ?? about?.authorization_servers?.[0] ?? new URL('/', url).href;
  // A configured issuer may report another name, because the operator chose it and the upstream server did not.
  const options = { fetchFn, skipIssuerValidation: oauth?.issuer !== undefined };
  return {
    issuer,
    metadata: await discoverAuthorizationServerMetadata(issuer, options).catch(explainMetadata),
    resource: resource || undefined,
    scopes: oauth?.scopes ?? asked.scope?.split(' ') ?? about?.scopes_supported ?? [],
    fetchFn,
  };
}

function resourceOf(url: string, claimed: string | undefined): string {
  // The query may contain a key, which the authorization server must not see.
  const own = url.replace(/[?#].*/, '');
  if (claimed && !checkResourceAllowed({ requestedResource: own, configuredResource: claimed })) {
    throw new Error(
      `The server asks for a token for ${claimed}, which is not its own address. To allow that, set \`oauth.resource\`.`,
    );
  }
  return claimed ?? own;
}

/** The SDK's own message is a page of JSON. */
function explainMetadata(thrown: unknown): never {
  if (thrown instanceof IssuerMismatchError) {
    throw new Error(
      `The authorization server at ${thrown.expected} calls itself ${quote(String(thrown.received))}. ` +
        'Set `oauth.issuer` to the address that you trust.',
    );
  }
  if (!(thrown instanceof ZodError)) throw thrown;
  const fields = thrown.issues.map(({ path }) => path.join('.')).join(', ');
  throw new Error(`The authorization server's metadata has no valid ${fields || 'form'}. Check \`oauth.issuer\`.`);
}

/**
 * Entra rejects a `resource` that doesn't match the scopes, with its own error codes. The advice comes first in the
 * message, because long messages are truncated.
 */
export function explainRefusal(thrown: unknown): never {
  const refusesResource =
    thrown instanceof OAuthError && (thrown.code === 'invalid_target' || /AADSTS90100[12]/.test(thrown.message));
  if (!refusesResource) throw thrown;
  throw new Error(
    `The provider refuses the \`resource\`. Set \`oauth.resource\` to one that it knows, or to false. ${messageOf(thrown)}`,
  );
}

export async function grantByClientCredentials(server: ProtectedServer, challenge?: string): Promise<AccessToken> {
  const { issuer, scopes, ...options } = await discover(server, challenge);
  const { clientId = '', clientSecret = '' } = server.oauth ?? {};
  const expectedIssuer = options.metadata?.issuer ?? issuer;
  const provider = new ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer });
  // The SDK's default client information forces Basic authentication, which some servers don't accept.
  provider.clientInformation = () => ({ client_id: clientId, client_secret: clientSecret, issuer: expectedIssuer });
  const scope = scopes.join(' ') || undefined;
  return tokenOf(await fetchToken(provider, issuer, { ...options, scope }).catch(explainRefusal));
}

/** Returns the login with new tokens, or undefined if the authorization server has permanently rejected it. */
export async function refresh<Kept extends Login>(server: ProtectedServer, login: Kept): Promise<Kept | undefined> {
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

/** Returns the login's client. A configured client's secret is never stored, so it is added from the settings. */
export function clientOf({ oauth }: ProtectedServer, { client }: Pick<Login, 'client'>): Login['client'] {
  return oauth?.clientId === client.client_id ? { ...client, client_secret: oauth.clientSecret } : client;
}

export function tokenOf({ access_token, expires_in }: OAuthTokens): AccessToken {
  return accessToken(access_token, expires_in);
}

/** A `fetch` for sign-in requests. It sends the client certificate only to the upstream server's own origin. */
export function signInFetch(serverUrl: string, tls: TlsSettings | undefined): FetchLike {
  return async (address, init) => {
    const { origin } = new URL(address);
    const pools = new Pools();
    pools.use(tls);
    try {
      const dispatcher = origin === new URL(serverUrl).origin ? pools.own : pools.foreign;
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const { status, headers, body } = await fetch(address, { ...(init as RequestInit), dispatcher, signal });
      const isStream = headers.get('content-type')?.startsWith('text/event-stream');
      return new Response(body && !isStream ? (await readBounded(body, MAX_ANSWER_BYTES)).toString() : null, {
        status,
        headers: [...headers],
      });
    } catch (thrown) {
      throw new Error(`${origin} can't be reached: ${messageOf((thrown as Error).cause ?? thrown)}`);
    } finally {
      await pools.destroy();
    }
  };
}
