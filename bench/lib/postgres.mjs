import { execFileSync } from 'node:child_process';
import { chownSync } from 'node:fs';
import pg from 'pg';
import { freePort, LOAD_CORE, temporaryFolder } from './processes.mjs';

/** Runs PostgreSQL on the load generator's core until this process exits. Returns the URL of a read-only account. */
export async function startPostgres(setupSql) {
  const [folder, port] = [temporaryFolder(), await freePort()];
  const owner = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (owner.uid) chownSync(folder, owner.uid, owner.gid);
  const run = (...command) =>
    execFileSync('taskset', ['-c', LOAD_CORE, ...command, '-D', folder], { ...owner, cwd: folder, stdio: 'ignore' });
  run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync');
  run('pg_ctl', 'start', '-o', `-h 127.0.0.1 -p ${port} -k ${folder} -F`);
  // The server must stop before its folder is removed.
  process.prependListener('exit', () => run('pg_ctl', 'stop', '-m', 'immediate'));

  const admin = new pg.Client(`postgres://postgres@127.0.0.1:${port}/postgres`);
  await admin.connect();
  await admin.query(`${setupSql}; CREATE ROLE reader LOGIN IN ROLE pg_read_all_data`);
  await admin.end();
  return `postgres://reader:a-password-for-the-benchmark@127.0.0.1:${port}/postgres?sslmode=disable`;
}
