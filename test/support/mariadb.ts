import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createConnection } from 'mysql2/promise';
import { onTestFinished, vi } from 'vitest';
import { freePort } from './ports.js';
import { requireProgram } from './programs.js';

/**
 * Starts a real MariaDB with an empty database `app`. `url` is an account with all privileges on that database.
 * `adminUrl` and `run(sql)` use root. The server stops when the test ends, unless `onFinished` takes over its `stop`.
 */
export async function startMariaDb(context, onFinished = onTestFinished) {
  const [install, server] = ['mariadb-install-db', 'mariadbd'].map((name) => requireProgram(context, name));
  const folder = await mkdtemp(join(tmpdir(), 'toolyard-mariadb-'));
  const port = await freePort();
  const flags = [
    '--no-defaults',
    `--datadir=${folder}/data`,
    `--user=${userInfo().username}`,
    '--innodb-log-file-size=8M',
  ];
  const password = 'writer-password';
  let child = null;
  let exited = null;

  const run = async (sql) => {
    const connection = await createConnection({
      port,
      host: '127.0.0.1',
      user: 'root',
      password: 'root-password',
      database: 'app',
      multipleStatements: true,
    });
    return connection
      .query(sql)
      .then(([rows]) => rows)
      .finally(() => connection.end());
  };
  const start = async (more = []) => {
    const address = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${folder}/socket`, ...more];
    child = spawn(server, [...flags, ...address, '--character-set-server=utf8mb4', `--init-file=${folder}/init.sql`], {
      stdio: 'ignore',
    });
    exited = once(child, 'exit');
    await vi.waitFor(() => run('SELECT 1'), { timeout: 30_000 });
  };
  const kill = async () => {
    child?.kill('SIGKILL');
    await exited;
  };
  const stop = () => kill().then(() => rm(folder, { recursive: true, force: true }));
  onFinished(stop);

  await writeFile(
    `${folder}/init.sql`,
    `CREATE DATABASE IF NOT EXISTS app;
     ALTER USER root@localhost IDENTIFIED BY 'root-password';
     CREATE USER IF NOT EXISTS writer IDENTIFIED BY '${password}';
     GRANT ALL ON app.* TO writer;\n`,
  );
  await promisify(execFile)(install, [...flags, '--skip-test-db'], { timeout: 60_000 });
  await start();
  return {
    port,
    url: `mysql://writer:${password}@127.0.0.1:${port}/app`,
    adminUrl: `mysql://root:root-password@127.0.0.1:${port}/app`,
    run,
    stop,
    restart: (moreFlags) => kill().then(() => start(moreFlags)),
  };
}
