import { WANTS_ACCOUNT } from '../../platform/accounts/own-account.js';
import { accountKindOf, hasPlaceholder } from '../../platform/config/placeholders.js';
import { credentialHeader } from '../../platform/http-client/credentials.js';
import type { CallerCredentials, Host } from '../../platform/plugin.js';
import type { Store } from '../../platform/store/store.js';
import type { McpServerSettings } from './plugin.js';
import { UpstreamTokens } from './sign-in/tokens.js';
import type { HttpTarget } from './transports/http-link.js';

export function httpTargetFor(name: string, settings: McpServerSettings, host: Host, store: () => Store): HttpTarget {
  const { tls, oauth } = settings;
  const { url, headers } = addressOf(settings);
  const tokens =
    headers.authorization && !oauth ? undefined : new UpstreamTokens({ name, url, tls, oauth }, host.redactor, store);
  const withToken = (token?: string): Record<string, string> =>
    token ? { ...headers, authorization: `Bearer ${token}` } : headers;
  return {
    url,
    tls,
    headers() {
      const token = tokens?.current();
      return token instanceof Promise ? token.then(withToken) : withToken(token);
    },
    async unauthorized(challenge) {
      // Don't wait for the refresh: if a secret has been rotated, the whole source is reopened.
      if (oauth?.clientSecret || Object.keys(headers).length > 0) host.refreshSecrets().catch(() => {});
      await tokens?.replace(challenge);
      return tokens !== undefined;
    },
  };
}

/** The `shared` target with one caller's headers. The gateway's own token is sent only if `oauth` configures it. */
export function personalTarget(
  shared: HttpTarget,
  settings: McpServerSettings,
  credentials: CallerCredentials,
): HttpTarget {
  const signsIn =
    settings.oauth !== undefined &&
    !settings.oauth.perCaller &&
    !hasPlaceholder(addressOf(settings).headers.authorization);
  return {
    ...shared,
    async headers() {
      const { headers } = addressOf(await credentials.fill(settings));
      const { authorization } = signsIn ? await shared.headers() : headers;
      return authorization ? { ...headers, authorization } : headers;
    },
    async unauthorized(challenge) {
      const before = await credentials.fill(settings);
      await credentials.refresh();
      if (signsIn) return shared.unauthorized(challenge);
      const hasChanged = (await credentials.fill(settings)) !== before;
      // Another request may have refreshed the token since this one was sent.
      if (hasChanged || credentials.login?.refreshToken) return true;
      if (accountKindOf(settings)) throw new Error(WANTS_ACCOUNT);
      return false;
    },
  };
}

/** Returns the URL and the configured headers. A user and password in the URL move into a header. */
export function addressOf(settings: McpServerSettings): { url: string; headers: Record<string, string> } {
  const url = new URL(settings.url ?? '');
  const fromUrl = credentialHeader({ baseUrl: url.href });
  const given = [...(fromUrl ? [fromUrl] : []), ...Object.entries(settings.headers)];
  url.username = url.password = '';
  return {
    url: url.href,
    headers: Object.fromEntries(given.map(([header, value]) => [header.toLowerCase(), value.trim()])),
  };
}
