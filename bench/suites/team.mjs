import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import Libsql from 'libsql';
import { unpack } from '../../dist/features/audit/batch.js';
import { race } from '../lib/load.mjs';
import { ECHO, legacyRequest, PLAIN_JSON } from '../lib/mcp.mjs';
import { startPeer, startToolyard, stopAll, temporaryFolder } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';

const bearing = (token) => ({ headers: { authorization: `Bearer ${token}` } });

// A minimal OpenID provider. The gateway needs only its metadata and its signing keys.
const { publicKey, privateKey } = await generateKeyPair('RS256');
const keys = [await exportJWK(publicKey)];
const provider = createServer(({ url }, response) =>
  response.end(JSON.stringify(url === '/keys' ? { keys } : { issuer, jwks_uri: `${issuer}/keys` })),
).listen(0, '127.0.0.1');
await once(provider, 'listening');
const issuer = `http://127.0.0.1:${provider.address().port}`;
const jwt = await new SignJWT({ iss: issuer, aud: 'toolyard', sub: randomUUID(), groups: ['engineers'] })
  .setProtectedHeader({ alg: 'RS256', typ: 'at+jwt' })
  .setExpirationTime('1h')
  .sign(privateKey);

const env = { STORE: join(temporaryFolder(), 'state.db'), KEY: randomBytes(32).toString('base64url'), ISSUER: issuer };
const team = await startToolyard('team', { env });
const open = await startToolyard('echo');
const lite = await startPeer('mcp-lite');

/** wrk exits with requests still in flight, so this reads the count of served calls until it stops changing. */
async function settledCount(previous) {
  const metrics = await (await fetch(`${team.url}/metrics`, bearing(env.KEY))).text();
  const count = Number(/tool="echo",outcome="OK"} (\d+)/.exec(metrics)[1]);
  return count === previous ? count : sleep(500).then(() => settledCount(count));
}

const rates = await race({
  lite: await legacyRequest(lite, ...ECHO),
  litePlain: await legacyRequest(lite, ...ECHO, PLAIN_JSON),
  open: await legacyRequest(open, ...ECHO),
  key: await legacyRequest(team, ...ECHO, bearing(env.KEY)),
  jwt: await legacyRequest(team, ...ECHO, bearing(jwt)),
});
const served = await settledCount();
const peak = team.peakMegabytes();
await stopAll();
provider.close();

const store = new Libsql(env.STORE);
let recorded = 0;
for (const { entries } of store.prepare('select entries from audit_batches').iterate()) {
  recorded += unpack(entries).filter(({ outcome }) => outcome === 'OK').length;
}
store.close();
if (recorded !== served) throw new Error(`${served} calls were served, and the audit log has ${recorded}.`);

heading('With sign-in and the audit log');
row('a key, a role, a rate limit and the audit log', rates.key, { peer: 'mcp-lite', theirs: rates.lite, atLeast: 1.5 });
row('the same, with the peer asked for plain JSON', rates.key, {
  peer: 'mcp-lite, plain JSON',
  theirs: rates.litePlain,
  atLeast: 1.5,
});
row('the same, beside an open gateway', rates.key, { peer: 'no `auth`', theirs: rates.open });
row('a JWT instead of the key', rates.jwt, { peer: 'a key', theirs: rates.key, atLeast: 0.9 });
row('calls found in the audit log', recorded, { unit: '', peer: 'served', theirs: served });
row('peak memory', peak, { unit: ' MB', atMost: 150 });
