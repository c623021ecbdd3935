import { generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { vi } from 'vitest';
import { listenOnLoopback } from './service-client.js';

/** Signs in to the account page with a key, and returns the `Cookie` header. */
export async function sessionCookie(url, key) {
  const { headers } = await fetch(`${url}/account/sign-in`, {
    method: 'POST',
    headers: { origin: new URL(url).origin },
    body: new URLSearchParams({ key }),
    redirect: 'manual',
  });
  return headers.getSetCookie()[0]?.split(';')[0];
}

/** An OpenID provider that accepts any user name, and puts the user in the group of the same name. */
export async function startProvider({ clients = [], token = {} } = {}) {
  // The provider warns that its storage is for development.
  for (const level of ['warn', 'info']) vi.spyOn(console, level).mockImplementation(() => {});
  const server = createServer();
  const issuer = `http://${await listenOnLoopback(server)}`;
  const provider = new Provider(issuer, {
    clients,
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    scopes: ['openid', 'offline_access', 'tools'],
    pkce: { required: () => true },
    extraTokenClaims: (_, { accountId }) => ({ groups: [accountId] }),
    features: {
      revocation: { enabled: true },
      registration: { enabled: true },
      resourceIndicators: { getResourceServerInfo: (_, audience) => ({ scope: 'tools', audience, ...token }) },
    },
  });
  // The provider's pages would otherwise load a font from another site.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === 'string') context.body = context.body.replace(/@import url\(.*?\);/g, '');
  });
  server.on('request', provider.callback());
  return { issuer, provider };
}

export async function signInAtProvider({ page, press }, name) {
  await page.locator('[name=login]').fill(name);
  await page.locator('[name=password]').fill('any');
  await press('Sign-in');
  await press('Continue');
}

export async function signInWithKey({ page }, key) {
  await page.getByLabel('Your key').fill(key);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
}
