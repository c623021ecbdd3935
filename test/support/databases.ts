import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, onTestFinished, vi } from 'vitest';
import { freePort } from './ports.js';
import { requireProgram } from './programs.js';

export const PASSWORD = 'p@ss/of the#app';
/** These servers refuse to run as root. */
const OWNER = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

function makeFolder(onFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'toolyard-db-'));
  if (OWNER.uid) chownSync(folder, OWNER.uid, OWNER.gid);
  onFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function runSql(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  return client
    .query(sql)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

/** Starts a server and waits until `url` responds. Returns a function that stops the server. */
async function serve(program, args, cwd, url, signal, onFinished) {
  const child = spawn(program, args, { ...OWNER, cwd, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const stop = () => child.kill(signal) && exited;
  onFinished(stop);
  await vi.waitFor(() => runSql(url, 'SELECT 1'), { timeout: 30_000, interval: 20 });
  return stop;
}

/**
 * Starts a real PostgreSQL, which stops when the test ends unless `onFinished` takes over. `url` and `run(sql)` use an
 * ordinary account that owns its database. `adminUrl` and `admin(sql)` use the superuser. Only an account named
 * `locked` needs a password.
 */
export async function startPostgres(context, onFinished = onTestFinished) {
  const [initdb, postgres] = ['initdb', 'postgres'].map((name) => requireProgram(context, name));
  const [folder, port] = [makeFolder(onFinished), await freePort()];
  execFileSync(initdb, ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'], {
    ...OWNER,
    cwd: folder,
  });
  writeFileSync(
    join(folder, 'pg_hba.conf'),
    'host all locked 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust',
  );
  const settings = ['fsync=off', 'timezone=UTC', 'max_prepared_transactions=2', 'unix_socket_directories='];
  const args = ['-D', folder, '-h', '127.0.0.1', '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])];
  const adminUrl = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const url = `postgres://app:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/postgres`;
  const start = () => serve(postgres, args, folder, adminUrl, 'SIGINT', onFinished);
  let stop = await start();
  await runSql(adminUrl, `CREATE ROLE app LOGIN PASSWORD '${PASSWORD}'; ALTER DATABASE postgres OWNER TO app`);
  return {
    url,
    adminUrl,
    port,
    run: (sql) => runSql(url, sql),
    admin: (sql) => runSql(adminUrl, sql),
    stop: () => stop(),
    /** `files` maps names to contents, which are first written to the server's folder. */
    async restart(files = {}) {
      await stop();
      for (const [name, text] of Object.entries(files)) {
        writeFileSync(join(folder, name), text, { mode: 0o600 });
        if (OWNER.uid) chownSync(join(folder, name), OWNER.uid, OWNER.gid);
      }
      stop = await start();
    },
  };
}

/** Starts PgBouncer in transaction mode, with one connection to `postgres` for all clients. Returns its URL. */
export async function startPgBouncer(context, postgres, onFinished = onTestFinished) {
  const program = requireProgram(context, 'pgbouncer');
  const [folder, port] = [makeFolder(onFinished), await freePort()];
  const lines = [
    '[databases]',
    `postgres = host=127.0.0.1 port=${postgres.port} user=app`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    'default_pool_size = 1',
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), lines.join('\n'));
  const url = postgres.url.replace(`:${postgres.port}/`, `:${port}/`);
  await serve(program, ['pgbouncer.ini'], folder, url, 'SIGQUIT', onFinished);
  return url;
}

/** Shares one server among the tests of a file or suite. The first test that needs the server starts it. */
export function shared(start) {
  const endings = [];
  let server = null;
  afterAll(async () => {
    for (const end of endings.reverse()) await end();
  });
  return (context) => {
    server ??= start(context, (end) => endings.push(end));
    // Check in every test, because each test has to be skipped separately.
    return server.catch((failure) => {
      server = null;
      throw failure;
    });
  };
}
