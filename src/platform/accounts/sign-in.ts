// The authorization code flow with PKCE, and token revocation.
import {
  assertSecureTokenEndpoint,
  exchangeAuthorization,
  type FetchLike,
  type OAuthClientInformationMixed,
  OAuthError,
  registerClient,
  selectClientAuthMethod,
  startAuthorization,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../core/errors.js';
import { quote } from '../../core/names.js';
import { type AuthorizationServer, clientOf, explainRefusal, signInFetch, tokenOf } from './authorization-server.js';
import type { Login, ProtectedServer } from './stored-login.js';

/** What is kept while the person is at the sign-in page. */
export type Attempt = {
  readonly issuer: string;
  readonly client: Login['client'];
  readonly redirectUri: string;
  readonly codeVerifier: string;
};

/** The configured client, or else a newly registered one. */
export async function clientAt(
  authority: AuthorizationServer,
  { oauth }: ProtectedServer,
  redirectUri: string,
): Promise<Login['client']> {
  return oauth?.clientId ? { client_id: oauth.clientId } : register(authority, redirectUri, scopeFor(authority));
}

export async function beginSignIn(
  authority: AuthorizationServer,
  server: ProtectedServer,
  client: Login['client'],
  redirectUri: string,
  state: string,
): Promise<{ url: string; attempt: Attempt }> {
  const { issuer, metadata, resource } = authority;
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, {
    metadata,
    resource,
    clientInformation: clientOf(server, { client }),
    scope: scopeFor(authority),
    redirectUrl: redirectUri,
    state,
  });
  return { url: webPage(authorizationUrl), attempt: { issuer, client, redirectUri, codeVerifier } };
}

export async function finishSignIn(
  authority: AuthorizationServer,
  server: ProtectedServer,
  attempt: Attempt,
  answer: URLSearchParams,
): Promise<Login> {
  const { issuer, metadata, resource, fetchFn } = authority;
  const { client, redirectUri, codeVerifier } = attempt;
  if (issuer !== attempt.issuer) throw new Error('The authorization server changed during the sign-in. Start again.');
  const tokens = await exchangeAuthorization(issuer, {
    metadata,
    resource,
    clientInformation: clientOf(server, { client }),
    authorizationCode: codeIn(answer, authority),
    codeVerifier,
    // `codeIn` has checked `iss`. The library checks it again, and accepts only the spelling in the metadata.
    iss: metadata?.issuer,
    redirectUri,
    fetchFn,
  }).catch(explainRefusal);
  return { issuer, metadata, resource, client, token: tokenOf(tokens), refreshToken: tokens.refresh_token };
}

/** A response from another issuer is neither used nor shown, not even its error (RFC 9207, section 2.4). */
function codeIn(answer: URLSearchParams, { issuer, metadata }: AuthorizationServer): string {
  const iss = answer.get('iss');
  const isGenuine =
    iss === null
      ? !metadata?.authorization_response_iss_parameter_supported
      : [issuer, metadata?.issuer ?? issuer.replace(/\/$/, '')].includes(iss);
  if (!isGenuine) throw new Error(`The answer to the sign-in doesn't name ${issuer} as its issuer, so it was ignored.`);
  const code = answer.get('code');
  if (code) return code;
  const error = answer.get('error') ?? '';
  return explainRefusal(
    new OAuthError(error, `The sign-in was refused: ${quote(answer.get('error_description') ?? error)}`),
  );
}

/**
 * An OpenID provider issues a refresh token only for `offline_access`. That scope is never sent alone, because it would
 * replace the provider's default scopes.
 */
function scopeFor({ scopes, metadata }: AuthorizationServer): string | undefined {
  if (scopes.length === 0) return undefined;
  const offline = metadata?.scopes_supported?.includes('offline_access') ? ['offline_access'] : [];
  return [...new Set([...scopes, ...offline])].join(' ');
}

function register(
  { issuer, metadata, fetchFn }: AuthorizationServer,
  redirectUrl: string,
  scope: string | undefined,
): Promise<OAuthClientInformationMixed> {
  const clientMetadata = {
    client_name: 'Toolyard',
    application_type: redirectUrl.startsWith('https:') ? 'web' : 'native',
    redirect_uris: [redirectUrl],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  };
  return registerClient(issuer, { metadata, clientMetadata, scope, fetchFn }).catch((thrown) => {
    const reason = messageOf(thrown).slice(0, 300);
    throw new Error(`${issuer} registered no client (${reason}). Register one there, and set \`oauth.clientId\`.`);
  });
}

/** Allows only web URLs, because the system's opener would also launch a `file:` URL or an application's scheme. */
function webPage(url: URL): string {
  if (!/^https?:$/.test(url.protocol)) throw new Error(`The sign-in page ${quote(url.href)} is not a web address.`);
  return assertSecureTokenEndpoint(url).href;
}

/** Revokes a login (RFC 7009). Revoking the refresh token also revokes its access tokens. */
export async function revoke(server: ProtectedServer, login: Login): Promise<boolean> {
  const fetchFn = signInFetch(server.url, server.tls);
  const endpoint = await revocationEndpointOf(login, fetchFn);
  if (!endpoint) return false;
  const client = clientOf(server, login);
  const { client_id: id, client_secret: secret = '' } = client;
  const method = selectClientAuthMethod(client, login.metadata?.token_endpoint_auth_methods_supported ?? []);
  const headers: Record<string, string> = { 'content-type': 'application/x-www-form-urlencoded' };
  const form = new URLSearchParams({ token: login.refreshToken ?? login.token.value, client_id: id });
  if (method === 'client_secret_post') form.set('client_secret', secret);
  if (method === 'client_secret_basic') headers.authorization = `Basic ${btoa(`${id}:${secret}`)}`;
  const request = { method: 'POST', headers, body: String(form), redirect: 'manual' } as const;
  return (await fetchFn(assertSecureTokenEndpoint(endpoint), request)).ok;
}

/** The library drops `revocation_endpoint` from an OpenID provider's metadata, so it may have to be fetched again. */
async function revocationEndpointOf({ issuer, metadata }: Login, fetchFn: FetchLike): Promise<string | undefined> {
  if (metadata && 'revocation_endpoint' in metadata) return metadata.revocation_endpoint as string | undefined;
  const response = await fetchFn(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  return ((await response.json()) as { revocation_endpoint?: string }).revocation_endpoint;
}
