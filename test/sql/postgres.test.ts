import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { run } from '../support/cli.js';
import { PASSWORD, shared, startPgBouncer, startPostgres } from '../support/databases.js';
import { runPage } from '../support/docs.js';
import { freePort } from '../support/ports.js';
import { openDatabase } from './open.js';

const serverFor = shared(startPostgres);
const SLEEPING = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'";

test('refuses an account that a transaction cannot contain', async (context) => {
  const server = await serverFor(context);
  expect((await (await openDatabase({ url: server.adminUrl })).query('SELECT 1')).error).toMatchObject({
    code: 'REFUSED',
    message: expect.stringMatching(/superuser.*CREATE ROLE reader/s),
  });
  expect((await (await openDatabase({ url: server.adminUrl, privileged: true })).query('SELECT 1')).success).toBe(true);

  await server.admin('ALTER ROLE app NOINHERIT');
  onTestFinished(() => server.admin('ALTER ROLE app INHERIT'));
  for (const grant of [
    'postgres',
    'pg_signal_backend',
    'pg_read_server_files',
    'EXECUTE ON FUNCTION pg_read_file(text)',
  ]) {
    await server.admin(`GRANT ${grant} TO app`);
    expect((await (await openDatabase({ url: server.url })).query('SELECT 1')).error?.code, grant).toBe('REFUSED');
    await server.admin(`REVOKE ${grant} FROM app`);
  }
});

test.for([
  { bouncer: false, writable: false },
  { bouncer: true, writable: false },
  { bouncer: true, writable: true },
])('leaves no lock, setting or running query behind: %o', async ({ bouncer, writable }, context) => {
  const server = await serverFor(context);
  const url = bouncer ? await startPgBouncer(context, server) : server.url;
  const { query, rows } = await openDatabase({ url, writable, poolSize: 1 });
  for (const ending of ['1', '1 / (random() * 0)::int']) {
    await query(`SELECT pg_advisory_lock(1), set_config('work_mem', '77MB', false), ${ending}`);
    expect(await server.admin("SELECT * FROM pg_locks WHERE locktype = 'advisory'")).toEqual([]);
    expect(await rows('SHOW work_mem')).toEqual([{ work_mem: '4MB' }]);
  }
  const leaving = new AbortController();
  void query('SELECT pg_sleep(600)', [], { signal: leaving.signal });
  await vi.waitFor(async () => expect(await server.admin(SLEEPING)).toHaveLength(1), 5000);
  leaving.abort();
  await vi.waitFor(async () => expect(await server.admin(SLEEPING)).toEqual([]), 4000);
});

test('caps connections, and outlives a restart and an oversized row', async (context) => {
  const server = await serverFor(context);
  const { query, rows } = await openDatabase({ url: server.url, poolSize: 2 });
  const answers = await Promise.all(Array.from({ length: 20 }, () => rows('SELECT pg_backend_pid() AS pid')));
  expect(new Set(answers.map(([{ pid }]) => pid)).size).toBeLessThanOrEqual(2);
  await server.restart();
  expect((await query("SELECT repeat('x', 70000000)")).data).toMatchObject({ rows: [], truncated: expect.any(String) });
  expect((await query('SELECT nope')).error.details).toEqual({ code: '42703', position: 8 });
});

test("takes lists and objects as parameters, whatever the account's formats", async (context) => {
  const server = await serverFor(context);
  await server.admin("ALTER ROLE app SET DateStyle = 'German'; ALTER ROLE app SET bytea_output = 'escape'");
  onTestFinished(() => server.admin('ALTER ROLE app RESET ALL'));
  const { query, rows } = await openDatabase({ url: server.url });
  const row = { a: ['x"\\', null], b: [], c: { d: 1 }, day: '2024-02-29', bytes: '\\x00ff' };
  const text = 'SELECT $1::text[] AS a, $2::jsonb AS b, $3::json AS c, $4::date AS day, $5::bytea AS bytes';
  expect(await rows(text, Object.values(row))).toEqual([row]);
  expect((await query('SELECT $1::int8', [2 ** 60])).error.code).toBe('INVALID_INPUT');
});

test('starts while the database is down, and can offer vetted queries alone', async () => {
  const url = `postgres://app:${encodeURIComponent(PASSWORD)}@127.0.0.1:${await freePort()}/shop`;
  const queries = { one: { description: 'One.', sql: 'SELECT 1' } };
  const { registry } = await openDatabase({ url, queries, onlyQueries: true });
  expect(registry.inventory.catalogue.findTool('db.query')).toBeUndefined();
  expect((await registry.execute('db.one', {})).error.code).toBe('UNAVAILABLE');
});

test('is degraded while the database refuses it, and signs in with a password that is not encoded', async (context) => {
  const server = await serverFor(context);
  const password = 'p@ss/wörd?#50% :+';
  const { rows, query, url } = await openDatabase({
    url: `postgres://locked:${password}@127.0.0.1:${server.port}/postgres`,
  });
  const becomes = (status) =>
    vi.waitFor(async () => expect(await (await fetch(`${url}/readyz`)).text()).toContain(status), 10_000);
  await becomes('degraded');
  await server.admin(`CREATE ROLE locked LOGIN PASSWORD '${password}'`);
  expect(await rows('SELECT current_user AS name')).toEqual([{ name: 'locked' }]);
  await becomes('ready');
  await server.admin('ALTER ROLE locked NOLOGIN');
  await server.admin("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'locked'");
  expect((await query('SELECT 1')).error.code).toBe('UNAVAILABLE');
  await becomes('degraded');
});

test.each(['postgres', 'mysql'])('%s: closing hangs up on a server that never answers', async (scheme) => {
  const sockets = [];
  const silent = createServer((socket) => sockets.push(socket.resume())).listen(0, '127.0.0.1');
  onTestFinished(() => silent.close());
  await once(silent, 'listening');
  const { gateway } = await openDatabase({ url: `${scheme}://app@127.0.0.1:${silent.address().port}/shop` });
  await vi.waitFor(() => expect(sockets).toHaveLength(1), 4000);
  void gateway.close();
  await vi.waitFor(() => expect(sockets[0].destroyed).toBe(true), 3000);
});

test.each([
  [{ query: 'x'.repeat(1_000_000) }, 'UNAVAILABLE'],
  [{ query: 'x'.repeat(1_000_001) }, 'INVALID_INPUT'],
  [{ query: 'x', params: Array(65_535).fill(1) }, 'UNAVAILABLE'],
  [{ query: 'x', params: Array(65_536).fill(1) }, 'INVALID_INPUT'],
])('input at a limit goes on to the database, and input past it does not: %#', async ({ query, params }, code) => {
  const down = await openDatabase({ url: `postgres://127.0.0.1:${await freePort()}/shop` });
  expect((await down.query(query, params)).error.code).toBe(code);
});

test("an error never shows the URL's password", async (context) => {
  const { url } = await serverFor(context);
  const { error } = await (await openDatabase({ url })).query('SELECT $1::int', [PASSWORD]);
  expect(error.message).toContain('"[redacted]"');
});

test('the examples in docs/databases.md run', async (context) => {
  const server = await serverFor(context);
  await server.run("CREATE TABLE users (id int PRIMARY KEY, name text); INSERT INTO users VALUES (123, 'Ada')");
  await runPage('docs/databases.md', { env: { DATABASE_URL: server.url } });
});

test('the exported tool takes a superuser once it is told to', async (context) => {
  const env = { DATABASE_URL: (await serverFor(context)).adminUrl };
  const script = `import { dbQueryTool, unifiedRegistry } from 'toolyard';
    console.log(JSON.stringify(await unifiedRegistry.register(dbQueryTool).execute('db.query', { query: 'SELECT 1' })));`;
  const ask = async (env) =>
    JSON.parse((await run(process.execPath, ['--input-type=module', '-e', script], { env })).stdout);
  expect((await ask(env)).error.message).toContain('DATABASE_PRIVILEGED=true');
  expect((await ask({ ...env, DATABASE_PRIVILEGED: 'true' })).success).toBe(true);
});
