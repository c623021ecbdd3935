import { assertSecureTokenEndpoint, type FetchLike, selectClientAuthMethod } from '@modelcontextprotocol/client';
import type { Store } from '../../../platform/store/store.js';
import { addressOf } from '../http-target.js';
import type { McpServerSettings } from '../settings.js';
import { clientOf } from './authority.js';
import { signInFetch } from './fetch.js';
import { StoredLogin } from './logins.js';
import type { Login, ProtectedServer } from './types.js';

/** Forgets a stored login. Says whether its authorization server has ended it too. */
export async function logOut(name: string, settings: McpServerSettings, store: Store): Promise<boolean> {
  if (!settings.url) throw new Error(`"${name}" is a program, which has no login.`);
  const server = { name, url: addressOf(settings).url, tls: settings.tls, oauth: settings.oauth };
  const stored = new StoredLogin(store, server);
  const login = await stored.read();
  if (!login) throw new Error(`No login to "${name}" is stored.`);
  await stored.forget();
  return revoke(server, login).catch(() => false);
}

/** RFC 7009. The access tokens of a grant end with its refresh token. */
async function revoke(server: ProtectedServer, login: Login): Promise<boolean> {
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

/** The library leaves this one out of an OpenID provider's metadata. */
async function revocationEndpointOf({ issuer, metadata }: Login, fetchFn: FetchLike): Promise<string | undefined> {
  if (metadata && 'revocation_endpoint' in metadata) return metadata.revocation_endpoint as string | undefined;
  const response = await fetchFn(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  return ((await response.json()) as { revocation_endpoint?: string }).revocation_endpoint;
}
