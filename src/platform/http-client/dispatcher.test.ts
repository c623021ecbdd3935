import { execFileSync } from 'node:child_process';
import dns from 'node:dns';
import { createServer } from 'node:https';
import { createProxy } from 'proxy';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { requireProgram } from '../../../test/support/programs.js';
import { clientFor, failureOf, GET, listenOnLoopback, startService } from '../../../test/support/service-client.js';

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, undefined);
  }
});
afterEach(() => vi.unstubAllEnvs());

/** One self-signed certificate serves as authority, server and client. */
function makeTls(context) {
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:service.test';
  const pem = String(execFileSync(requireProgram(context, 'openssl'), command.split(' '), { stdio: 'pipe' }));
  const [key, cert] = pem.split(/(?=-----BEGIN CERT)/);
  return { ca: cert, cert, key };
}

function startTlsService(tls, answer = ({ socket }) => [socket.authorized ? 200 : 403]) {
  return startService(answer, createServer({ ...tls, requestCert: true, rejectUnauthorized: false }));
}

async function startProxy() {
  const proxy = createProxy();
  const seen = [];
  proxy.authenticate = ({ method, headers }) => {
    seen.push(method);
    return headers['proxy-authorization'] === `Basic ${btoa('ops:pass')}`;
  };
  return { address: await listenOnLoopback(proxy), seen };
}

/** A loopback server's URL under a name that is not exempt from proxies. */
function asRemote(url) {
  const { lookup } = dns;
  const spy = vi.spyOn(dns, 'lookup').mockImplementation((_host, ...rest) => lookup('127.0.0.1', ...rest));
  onTestFinished(() => spy.mockRestore());
  return url.replace('127.0.0.1', 'service.test');
}

test('connections are kept alive', async () => {
  const { url, seen } = await startService();
  const { client } = clientFor({ baseUrl: url });
  for (let count = 0; count < 10; count++) await client.request(GET);
  expect(new Set(seen.map(({ socket }) => socket)).size).toBeLessThanOrEqual(2);
});

test('past 256 connections, requests wait their turn', async () => {
  const held = [];
  const { url, seen } = await startService((_, number, response) => {
    if (number > 256) return [200];
    if (held.push(response) === 256) for (const waiting of held) waiting.end();
  });
  const { client } = clientFor({ baseUrl: url });
  await Promise.all(Array.from({ length: 260 }, () => client.request(GET)));
  expect(new Set(seen.map(({ socket }) => socket)).size).toBe(256);
});

test('TLS settings apply as they change', async (context) => {
  const tls = makeTls(context);
  const { url: baseUrl } = await startTlsService(tls);
  const { client, service } = clientFor({ baseUrl });
  expect((await failureOf(client.request(GET))).message).toMatch(/self.signed certificate/);
  service.current = { baseUrl, tls: { ...tls, key: 'not a key' } };
  expect((await failureOf(client.request(GET))).message).toContain('`tls`');
  service.current = { baseUrl, tls: { ca: './ca.pem' } };
  expect((await failureOf(client.request(GET))).message).toContain('`tls.ca`');
  service.current = { baseUrl, tls: { ca: tls.ca } };
  expect((await failureOf(client.request(GET))).status).toBe(403);
  service.current = { baseUrl, tls };
  expect((await client.request(GET)).status).toBe(200);
  service.current = { baseUrl, tls: { ...tls, ca: `\ufeff${tls.ca.replaceAll('\n', '\r\n')}` } };
  expect((await client.request(GET)).status).toBe(200);
});

test('a redirect takes the client certificate to no other origin, and never drops TLS', async (context) => {
  const tls = makeTls(context);
  const targets = [await startTlsService(tls), await startService()];
  const { url } = await startTlsService(tls, (_, number) => [302, { location: targets[number - 1].url }]);
  const { client } = clientFor({ baseUrl: url, tls });
  expect((await failureOf(client.request(GET))).status).toBe(403);
  expect((await failureOf(client.request(GET))).message).toContain('from HTTPS to HTTP');
});

test('HTTPS is tunnelled through the proxy, with the client certificate', async (context) => {
  const tls = makeTls(context);
  const proxy = await startProxy();
  vi.stubEnv('HTTPS_PROXY', `http://ops:pass@${proxy.address}`);
  const { client } = clientFor({ baseUrl: asRemote((await startTlsService(tls)).url), tls });
  expect((await client.request(GET)).status).toBe(200);
  expect(proxy.seen).toEqual(['CONNECT']);
});

test.for([
  ['http_proxy', 'no_proxy'],
  ['HTTP_PROXY', 'NO_PROXY'],
])('HTTP is forwarded by %s, unless %s names the host or it is this machine', async ([variable, exemptions]) => {
  const proxy = await startProxy();
  vi.stubEnv(variable, `ops:pass@${proxy.address}`);
  const local = await startService(() => [200, {}, 'hello']);
  await clientFor({ baseUrl: local.url }).client.request(GET);
  const url = asRemote(local.url);
  expect(String((await clientFor({ baseUrl: url }).client.request(GET)).body)).toBe('hello');
  vi.stubEnv(exemptions, 'other.test, service.test');
  await clientFor({ baseUrl: url }).client.request(GET);
  expect(proxy.seen).toEqual(['GET']);
});

test('a proxy that wants a password is named as the cause', async () => {
  vi.stubEnv('HTTP_PROXY', (await startProxy()).address);
  const { client } = clientFor({ baseUrl: asRemote((await startService()).url) });
  const { code, message } = await failureOf(client.request(GET));
  expect([code, message]).toEqual(['UNAVAILABLE', expect.stringContaining('Proxy Authentication Required')]);
});
