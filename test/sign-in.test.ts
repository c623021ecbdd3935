import { generateKeyPairSync, hash } from 'node:crypto';
import { createServer } from 'node:http';
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import { SignJWT, UnsecuredJWT } from 'jose';
import Provider from 'oidc-provider';
import { expect, onTestFinished, test, vi } from 'vitest';
import { browse } from './support/browser.js';
import { openStream, whoami } from './support/callers.js';
import { post, startGateway } from './support/gateway.js';
import { freePort } from './support/ports.js';
import { listenOnLoopback } from './support/service-client.js';

function signingKey(kid) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { kid, privateKey, jwk: { ...privateKey.export({ format: 'jwk' }), kid } };
}
const [FIRST, SECOND] = [signingKey('first'), signingKey('second')];
const now = () => Math.floor(Date.now() / 1000);
const bearer = (token) => ({ authorization: `Bearer ${token}` });

async function setUp(oidc = {}, intercept = () => false) {
  // The provider warns that its storage is for development.
  for (const level of ['warn', 'info']) vi.spyOn(console, level).mockImplementation(() => {});
  const provider = { requests: 0 };
  const server = createServer((request, response) => {
    provider.requests++;
    if (!intercept(request, response, issuer)) provider.handle(request, response);
  });
  const issuer = `http://${await listenOnLoopback(server)}`;
  provider.useKey = ({ jwk }) => {
    provider.handle = new Provider(issuer, {
      jwks: { keys: [jwk] },
      clients: [{ client_id: 'app', token_endpoint_auth_method: 'none', redirect_uris: [`${issuer}/jwks`] }],
      scopes: ['openid', 'offline_access', 'tools'],
      extraTokenClaims: () => ({ groups: ['engineering', 'choir'] }),
      features: {
        registration: { enabled: true },
        resourceIndicators: {
          getResourceServerInfo: (_, audience) => ({ scope: 'tools', audience, accessTokenFormat: 'jwt' }),
        },
      },
    }).callback();
  };
  provider.useKey(FIRST);

  const port = await freePort();
  const audience = `http://127.0.0.1:${port}/mcp`;
  const auth = {
    oidc: { issuer, audience, scopes: ['tools'], roles: { engineering: 'reader' }, ...oidc },
    roles: { reader: { allow: ['whoami'] } },
  };
  const { url, gateway } = await startGateway([whoami], { port, auth });
  const good = { iss: issuer, aud: audience, sub: 'ada', exp: now() + 600, scope: 'tools', groups: ['engineering'] };
  const sign = (claims = {}, { kid, privateKey } = FIRST, alg = 'RS256') =>
    new SignJWT({ ...good, ...claims }).setProtectedHeader({ alg, kid }).sign(privateKey);
  const call = async (token) => post(`${url}/v1/tools/whoami`, {}, bearer(await token));
  return { url, gateway, issuer, provider, good, sign, call };
}

test('the official client signs in by discovery alone, and calls a tool', async () => {
  const { url } = await setUp();
  const redirectUrl = `http://${await listenOnLoopback(createServer((_, response) => response.end()))}/back`;
  const kept = {};
  const keep = (name) => (value) => void Object.assign(kept, { [name]: value });
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: 'none' },
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    redirectToAuthorization: keep('page'),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { authProvider });
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());

  const first = transport();
  await expect(client.connect(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth((await browse(kept.page, 'ada')).searchParams);
  await client.connect(transport());
  const { content } = await client.callTool({ name: 'whoami', arguments: {} });
  expect(JSON.parse(content[0].text)).toEqual({ id: 'ada', via: 'oidc', roles: ['reader'] });
});

test.each(['/mcp', '/api/v1/mcp', '/graphql/mcp', '/mcp/files', '/v1/tools'])(
  'the challenge at %s leads to its metadata',
  async (path) => {
    const { url, issuer } = await setUp();
    const endpoint = path.includes('mcp') ? path : '';
    const address = `${url}/.well-known/oauth-protected-resource${endpoint}`;
    const { status, headers } = await post(url + path, {});
    expect([status, headers.get('www-authenticate')]).toEqual([
      401,
      `Bearer resource_metadata="${address}", scope="tools"`,
    ]);
    expect(await (await fetch(address)).json()).toMatchObject({
      resource: url + endpoint,
      authorization_servers: [issuer],
    });
  },
);

test('tokens with the wrong audience, issuer, algorithm, time, signature or scope are refused', async () => {
  const { good, sign, call } = await setUp();
  const token = await sign();
  expect((await call(token)).status).toBe(200);
  const [header, , signature] = token.split('.');
  const wrong = {
    audience: sign({ aud: `${good.aud}/other` }),
    noAudience: sign({ aud: undefined }),
    issuer: sign({ iss: `${good.iss}/other` }),
    expired: sign({ exp: now() - 10 }),
    endless: sign({ exp: undefined }),
    early: sign({ nbf: now() + 60 }),
    nameless: sign({ sub: undefined }),
    unsigned: new UnsecuredJWT(good).encode(),
    sharedSecret: sign({}, { kid: 'first', privateKey: Buffer.from(FIRST.jwk.n) }, 'HS256'),
    otherKey: sign({}, { ...SECOND, kid: 'first' }),
    altered: [header, (await sign({ sub: 'eve' })).split('.')[1], signature].join('.'),
    malformed: 'a.b.c',
  };
  for (const [fault, bad] of Object.entries(wrong)) {
    const { status, headers } = await call(bad);
    expect([status, headers.get('www-authenticate')], fault).toEqual([
      401,
      expect.stringContaining('error="invalid_token"'),
    ]);
  }
  const { status, headers } = await call(sign({ scope: 'other' }));
  expect([status, headers.get('www-authenticate')]).toEqual([403, expect.stringContaining('insufficient_scope')]);
  expect((await call(sign({ groups: ['admin', 'constructor'] }))).status).toBe(404);
});

test('a token keeps its principal, and a rotation costs one reading of the keys', async () => {
  const { gateway, provider, sign, call } = await setUp();
  const headers = bearer(await sign());
  expect(await gateway.authenticate(headers)).toBe(await gateway.authenticate(headers));
  provider.useKey(SECOND);
  const unknown = Array.from({ length: 20 }, (_, index) => call(sign({}, { ...FIRST, kid: `k${index}` })));
  const answers = await Promise.all([call(sign({}, SECOND)), ...unknown]);
  expect(answers.map(({ status }) => status)).toEqual([200, ...unknown.map(() => 401)]);
  expect(provider.requests).toBe(4);

  // The first token is remembered for a minute, though its key is gone.
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  await gateway.authenticate(headers);
  vi.advanceTimersByTime(60_000);
  await expect(gateway.authenticate(headers)).rejects.toThrow('not valid');
});

test.each([
  [2 ** 20, 200],
  [2 ** 20 + 1, 503],
])('the provider is asked at start, and with a document of %i bytes a token gets %i', async (bytes, status) => {
  const about = (issuer) => JSON.stringify({ issuer, jwks_uri: `${issuer}/jwks` }).padEnd(bytes);
  const pad = ({ url }, response, issuer) => url !== '/jwks' && response.end(about(issuer));
  const { provider, sign, call } = await setUp({}, pad);
  await vi.waitFor(() => expect(provider.requests).toBeGreaterThan(0), 10_000);
  expect((await call(sign())).status).toBe(status);
});

test('a provider that is down lets nobody in', async () => {
  const { sign, call } = await setUp({}, (_, response) => response.writeHead(500).end());
  expect((await call(sign())).status).toBe(503);
});

test('a stream ends when its token expires', async () => {
  const { url, sign, call } = await setUp();
  const token = await sign({ exp: now() - 2 });
  const { ended } = await openStream(url, token);
  await ended;
  expect((await call(token)).body.error.message).toBe('This token is not valid: it has expired.');
});

test('an in-memory client stops working when its token expires', async () => {
  const { gateway, sign } = await setUp();
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(gateway.transport({ principal: await gateway.authenticate(bearer(await sign())) }));
  expect((await client.callTool({ name: 'whoami' })).structuredContent.id).toBe('ada');
  vi.setSystemTime(Date.now() + 700_000);
  onTestFinished(() => vi.useRealTimers());
  await expect(client.callTool({ name: 'whoami' })).rejects.toThrow('it has expired');
});

test("tokens in Entra's form", async () => {
  const aud = '00001111-aaaa-2222-bbbb-3333cccc4444';
  const scopes = ['https://tools.example.com/mcp/use', 'offline_access'];
  const { sign, call } = await setUp({
    audience: aud,
    scopes,
    idClaim: 'oid',
    rolesClaim: 'roles',
    roles: { 'Tools.Read': 'reader' },
  });
  const claims = { aud, scope: undefined, scp: 'use', oid: 'object-1', roles: ['Tools.Read'] };
  expect((await call(sign(claims))).body.data).toEqual({ id: 'object-1', via: 'oidc', roles: ['reader'] });
  expect((await call(sign({ ...claims, scp: undefined, azp: 'a-service' }))).status).toBe(403);
});

test("tokens in Okta's form, and groups that didn't fit", async () => {
  const { sign, call } = await setUp({ audience: 'api://default' });
  const claims = { aud: 'api://default', scope: undefined, scp: ['openid', 'tools'] };
  expect((await call(sign(claims))).body.data.roles).toEqual(['reader']);
  const overflowing = await call(sign({ ...claims, groups: undefined, _claim_names: { groups: 'src1' } }));
  expect(overflowing.body.error.message).toContain('more groups than fit');
});

test("each provider's ID token is refused, and its access token is taken", async () => {
  const aud = 'gateway-client';
  const { sign, call } = await setUp({ audience: [aud, 'api://tools'], scopes: [] });
  const statuses = async (forms) => {
    const answers = Object.values(forms).map((claims) => call(sign({ aud, scope: undefined, ...claims })));
    return (await Promise.all(answers)).map(({ status }, index) => [Object.keys(forms)[index], status]);
  };
  const idTokens = {
    keycloak: { typ: 'ID', azp: 'other', aud: 'api://tools' },
    auth0: { sid: 's', azp: aud },
    entra: { ver: '2.0', tid: 't', roles: ['Tools.Admin'] },
    okta: { at_hash: 'h', amr: ['pwd'], aud: 'api://tools' },
    cognito: { token_use: 'id' },
    withNonce: { nonce: 'n', aud: 'api://tools' },
  };
  const accessTokens = {
    keycloak: { typ: 'Bearer', azp: aud, nonce: 'n' },
    auth0: { azp: 'app', gty: 'client-credentials' },
    entra: { azp: aud, scp: 'use' },
    entraService: { azp: aud, azpacr: '1', roles: ['Tools.Admin'] },
    entraVersion1: { appid: 'app' },
    okta: { cid: 'app', scp: ['tools'] },
    plain: { aud: 'api://tools' },
  };
  expect(await statuses(idTokens)).toEqual(Object.keys(idTokens).map((name) => [name, 401]));
  expect(await statuses(accessTokens)).toEqual(Object.keys(accessTokens).map((name) => [name, 200]));
});

test("of a real sign-in's two tokens, only the access token is taken, though both audiences are listed", async () => {
  const resource = 'https://tools.example.com/mcp';
  const { issuer, call } = await setUp({ audience: [resource, 'app'], scopes: [] });
  const common = { client_id: 'app', redirect_uri: `${issuer}/jwks`, resource };
  const code_verifier = 'v'.repeat(43);
  const challenge = { code_challenge: hash('sha256', code_verifier, 'base64url'), code_challenge_method: 'S256' };
  const query = new URLSearchParams({ ...common, ...challenge, response_type: 'code', scope: 'openid tools' });
  const code = (await browse(new URL(`${issuer}/auth?${query}`), 'ada')).searchParams.get('code');
  const body = new URLSearchParams({ ...common, grant_type: 'authorization_code', code, code_verifier });
  const tokens = await (await fetch(`${issuer}/token`, { method: 'POST', body })).json();
  expect((await call(tokens.access_token)).status).toBe(200);
  expect((await call(tokens.id_token)).body.error.message).toContain('it is an ID token');
});
