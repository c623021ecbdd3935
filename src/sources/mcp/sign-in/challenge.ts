import { signInFetch } from '../../../platform/accounts/authorization-server.js';
import type { ProtectedServer } from '../../../platform/accounts/stored-login.js';

/**
 * Fetches the `WWW-Authenticate` header, which may be the only pointer to the server's OAuth metadata. It also tries
 * GET, because an HTTP+SSE server accepts no POST at its URL.
 */
export async function challengeOf(
  { url, tls }: ProtectedServer,
  own: Record<string, string>,
): Promise<string | undefined> {
  const headers = { ...own, accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const ping = { method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' };
  for (const request of [ping, { method: 'GET' }]) {
    const response = await signInFetch(url, tls)(url, { ...request, headers, redirect: 'manual' });
    if (response.status === 401) return response.headers.get('www-authenticate') ?? undefined;
  }
  return undefined;
}
