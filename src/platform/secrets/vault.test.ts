import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventually, makeProject } from '../../../test/support/cli.js';
import { requireProgram } from '../../../test/support/programs.js';
import { adjustTimers } from '../../../test/support/timers.js';
import { startVault } from '../../../test/support/vault.js';
import { Redactor } from '../../core/redaction/redactor.js';
import { openVault } from './vault.js';

const HOUR_MS = 3_600_000;
/** `refresh` stops waiting for a slow Vault after 2 s. */
const isRefreshWait = (ms) => ms === 2000;
const isRenewal = (ms) => ms > HOUR_MS / 10;

// These timers run only when a test fires them, so the speed of the machine changes no outcome.
let timers: ReturnType<typeof adjustTimers>;
beforeEach(() => {
  timers = adjustTimers((ms) => (isRefreshWait(ms) || isRenewal(ms) ? Infinity : ms));
});
afterEach(() => vi.unstubAllEnvs());

function open(settings) {
  const host = { redactor: new Redactor(), log: { info: vi.fn(), warn: vi.fn() }, onChange: vi.fn() };
  const vault = openVault(settings, host);
  onTestFinished(() => vault.close());
  return { vault, ...host };
}

/** A Vault that holds secret/app, and a client of it. */
async function setUp(context, settings = {}) {
  const server = await startVault(context);
  await server.put('secret/app', { api_key: 'first-key', api_url: 'https://app.example' });
  await server.api('PUT', 'sys/policies/acl/narrow', { policy: 'path "secret/data/app" { capabilities = ["read"] }' });
  return { server, ...open({ address: server.address, token: server.token, ...settings }) };
}

async function createRole(server, options) {
  await server.api('POST', 'sys/auth/robots', { type: 'approle' });
  const role = 'auth/robots/role/gateway';
  await server.api('POST', role, { token_policies: ['narrow'], ...options });
  return {
    mount: 'robots',
    roleId: (await server.api('GET', `${role}/role-id`)).data.role_id,
    secretId: (await server.api('POST', `${role}/secret-id`)).data.secret_id,
  };
}

/** Stands before Vault as a standby node does, and keeps the requests. */
async function startStandby(active, tls) {
  const standby = { requests: [], answer: undefined };
  const server = (tls ? createSecureServer : createServer)({ ...tls }, (request, response) => {
    standby.requests.push(request);
    if (standby.answer) standby.answer(response);
    else response.writeHead(307, { location: active.address + request.url }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(standby, { address: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` });
}

describe('reading', () => {
  test('a secret is the same object until it changes, and is gone once deleted', async (context) => {
    const { server, vault, onChange, redactor } = await setUp(context);
    const first = await vault.read('secret/app');
    await vault.refresh();
    expect(vault.read('secret/app')).toBe(first);
    expect(onChange).not.toHaveBeenCalled();

    await server.put('secret/app', { api_key: 'second-key' });
    await vault.refresh();
    expect(vault.read('secret/app')).toEqual({ api_key: 'second-key' });
    expect(onChange).toHaveBeenCalledOnce();
    expect(redactor.text(`first-key second-key ${server.token} ${first.api_url}`)).toBe(
      '[redacted] [redacted] [redacted] https://app.example',
    );

    await server.remove('secret/app');
    await vault.refresh();
    await expect(vault.read('secret/app')).rejects.toMatchObject({
      code: 'UNAVAILABLE',
      message: expect.stringContaining('vault kv put secret/app'),
    });
  });

  test('a missing secret is looked for until it appears', async (context) => {
    const { server, vault, onChange } = await setUp(context, { refresh: 50 });
    await expect(vault.read('secret/late')).rejects.toThrow('There is none');
    await server.put('secret/late', { a: 'b' });
    await eventually(() => expect(onChange).toHaveBeenCalled());
    expect(vault.read('secret/late')).toEqual({ a: 'b' });
  });

  test('KV version 1 works at a nested mount, and through its upgrade', async (context) => {
    const { server, vault } = await setUp(context);
    await server.api('POST', 'sys/mounts/team/old', { type: 'kv' });
    await server.api('POST', 'team/old/caf%C3%A9%20%3F', { data: 'plain' });
    expect(await vault.read('/team/old/café ?')).toEqual({ data: 'plain' });

    await server.api('POST', 'sys/mounts/team/old/tune', { options: { version: '2' } });
    const put = () => server.api('POST', 'team/old/data/caf%C3%A9%20%3F', { data: { data: 'versioned' } });
    await eventually(put);
    await vault.refresh();
    expect(vault.read('/team/old/café ?')).toEqual({ data: 'versioned' });
  });

  test('each wrong path gets its own advice', async (context) => {
    const { vault } = await setUp(context);
    const advice = {
      'secret/data/app': 'leave `data/` out',
      'secret/../sys/health': 'as `vault kv get` takes it',
      secret: 'That is a mount',
      'nowhere/app': 'no such mount',
      'identity/entity': 'Only KV engines',
    };
    for (const [path, text] of Object.entries(advice)) await expect(vault.read(path), path).rejects.toThrow(text);
  });

  test('it takes its defaults from the environment, and says which are lacking', async (context) => {
    const { server } = await setUp(context);
    vi.stubEnv('VAULT_ADDR', '');
    vi.stubEnv('VAULT_TOKEN', '');
    await expect(open().vault.read('secret/app')).rejects.toThrow(/secret\/app.*VAULT_ADDR/);
    vi.stubEnv('VAULT_ADDR', `${server.address}/`);
    await expect(open().vault.read('secret/app')).rejects.toThrow('VAULT_TOKEN');
    vi.stubEnv('VAULT_TOKEN', 'wrong-token');
    await expect(open().vault.read('secret/app')).rejects.toThrow('refuses the token');
    vi.stubEnv('VAULT_TOKEN', `${server.token}\n`);
    expect(await open().vault.read('secret/app')).toHaveProperty('api_key');
  });

  test('through a standby, a storm of reads and refreshes makes few requests', async (context) => {
    const { server } = await setUp(context);
    const standby = await startStandby(server);
    const { vault } = open({ address: standby.address, token: server.token, namespace: 'root' });
    const storm = (action) => Promise.all(Array.from({ length: 200 }, action));
    await storm(() => vault.read('secret/app'));
    await storm(() => vault.refresh());
    await storm(() => vault.refresh());
    expect(standby.requests.filter(({ url }) => url === '/v1/secret/data/app')).toHaveLength(3);
    expect(new Set(standby.requests.map(({ headers }) => headers['x-vault-namespace']))).toEqual(new Set(['root']));
  });
});

test('HTTPS trusts the authority from `tls` or VAULT_CACERT, and is never left for HTTP', async (context) => {
  const { server } = await setUp(context);
  const directory = makeProject();
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=vault -addext subjectAltName=IP:127.0.0.1';
  execFileSync(requireProgram(context, 'openssl'), `${request} -keyout key -out cert`.split(' '), {
    cwd: directory,
    stdio: 'ignore',
  });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(directory, name), 'utf8'));
  const { address } = await startStandby(server, { key, cert });
  const read = (tls) => open({ address, token: server.token, tls }).vault.read('secret/app');

  await expect(read()).rejects.toThrow(/self.signed certificate/);
  // The node is trusted, and sends its callers to plain HTTP.
  await expect(read({ ca: cert })).rejects.toThrow('redirects from HTTPS to HTTP');
  vi.stubEnv('VAULT_CACERT', join(directory, 'saved'));
  await expect(read()).rejects.toThrow('VAULT_CACERT must name');
  writeFileSync(join(directory, 'saved'), `\ufeff${cert.replaceAll('\n', '\r\n')}`);
  await expect(read()).rejects.toThrow('redirects from HTTPS to HTTP');
});

describe('outages', () => {
  test('the last values serve while Vault is sealed, hangs or is gone', async (context) => {
    const { server, vault, log, onChange } = await setUp(context);
    const values = await vault.read('secret/app');
    const unseal = () => server.unseal().then(() => eventually(() => server.api('GET', 'secret/data/app')));
    for (const step of [server.seal, unseal, server.freeze, server.thaw, server.stop]) {
      await step();
      const refreshing = vault.refresh();
      if (step === server.freeze) await timers.fire(isRefreshWait);
      await refreshing;
      expect(vault.read('secret/app')).toBe(values);
    }
    expect(onChange).not.toHaveBeenCalled();
    expect(log.warn.mock.calls[0][0]).toContain('sealed');
    expect(log.info).toHaveBeenCalledWith('Vault answers again.');
    await expect(vault.read('secret/other')).rejects.toThrow(/secret\/other.*is unavailable/);
  });

  test("a proxy's 404 is not a deletion", async (context) => {
    const { server } = await setUp(context);
    const standby = await startStandby(server);
    const { vault, log } = open({ address: standby.address, token: server.token });
    const values = await vault.read('secret/app');
    standby.answer = (response) => response.writeHead(404).end('No such backend');
    await vault.refresh();
    expect(vault.read('secret/app')).toBe(values);
    expect(log.warn).toHaveBeenCalledOnce();
  });
});

describe('signing in', () => {
  test('a token with a narrow policy is renewed before its lease ends, and works until the policy goes', async (context) => {
    const { server } = await setUp(context);
    const { auth } = await server.api('POST', 'auth/token/create', { policies: ['narrow'], ttl: '1h' });
    const { vault } = open({ address: server.address, token: auth.client_token });
    await vault.read('secret/app');
    await expect(vault.read('secret/other')).rejects.toThrow('`read` on secret/data/other');
    const expiry = async () => {
      const { data } = await server.api('POST', 'auth/token/lookup', { token: auth.client_token });
      return Date.parse(data.expire_time);
    };
    // The client renews once as it starts. The timer for the next renewal shows that this has finished.
    for (let renewals = 0; renewals < 2; renewals++) {
      const { ms, run } = await timers.take(isRenewal);
      const before = await expiry();
      expect(ms).toBeLessThan(HOUR_MS * 0.75);
      run();
      await eventually(async () => expect(await expiry()).toBeGreaterThan(before));
    }
    await server.put('secret/app', { api_key: 'second-key' });
    await vault.refresh();
    expect(vault.read('secret/app')).toEqual({ api_key: 'second-key' });

    await server.api('DELETE', 'sys/policies/acl/narrow');
    await vault.refresh();
    await expect(vault.read('secret/app')).rejects.toThrow('denies access');
  });

  test('AppRole logs in again after a revocation, and before the maximum age', async (context) => {
    const { server } = await setUp(context);
    const approle = await createRole(server, { token_ttl: '1h' });
    const { vault, log, redactor } = open({ address: server.address, approle });
    await vault.read('secret/app');
    const revoke = () => server.api('POST', 'sys/leases/revoke-prefix/auth/robots', { sync: true });
    const nearMaximumAge = async () => {
      await server.api('POST', 'auth/robots/role/gateway', { token_ttl: '30m', token_max_ttl: '30m' });
      // The first timer renews, and gets a shorter lease. The second gives the token up.
      await timers.fire(isRenewal);
      await timers.fire(isRenewal);
    };
    const accessors = async () => (await server.api('GET', 'auth/token/accessors?list=true')).data.keys;
    for (const [index, loseToken] of [revoke, nearMaximumAge].entries()) {
      const before = await accessors();
      await loseToken();
      await server.put('secret/app', { index });
      await vault.refresh();
      expect(vault.read('secret/app')).toEqual({ index });
      expect((await accessors()).filter((accessor) => !before.includes(accessor))).toHaveLength(1);
    }
    expect(log.warn).not.toHaveBeenCalled();
    expect(redactor.text(approle.secretId)).toBe('[redacted]');

    const refused = open({ address: server.address, approle: { ...approle, secretId: 'wrong-secret' } });
    await expect(refused.vault.read('secret/app')).rejects.toThrow('Check `vault.approle`');
  });
});
