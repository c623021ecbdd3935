import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { makeProject } from './cli.js';
import { freePort } from './ports.js';
import { requireProgram } from './programs.js';

const NOBODY = 65534;

/** A real Gitea with one user, `tester`. It stops with the test. */
export async function startGitea(context) {
  const program = requireProgram(context, 'gitea');
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const home = makeProject();
  const config = join(home, 'app.ini');
  writeFileSync(
    config,
    `WORK_PATH = ${home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${home}/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
`,
  );

  // Gitea refuses to run as root, and the user that runs it may have no access to the folder where it is installed.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const path = user ? join(home, 'gitea') : program;
  if (user) {
    copyFileSync(program, path);
    for (const owned of [home, config]) chownSync(owned, NOBODY, NOBODY);
  }
  const options = { ...user, cwd: home, env: { PATH: process.env.PATH, HOME: home } };
  const gitea = (command) => {
    const { status, stdout, stderr, error } = spawnSync(path, ['-c', config, ...command.split(' ')], options);
    expect(status, `gitea ${command}: ${error ?? stderr}`).toBe(0);
    return String(stdout).trim();
  };
  gitea('migrate');
  gitea('admin user create --username tester --random-password --email t@example.test --must-change-password=false');
  const token = gitea('admin user generate-access-token -u tester -t test --scopes all --raw');

  const server = spawn(path, ['-c', config, 'web'], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await exited;
  });
  await vi.waitFor(async () => expect((await fetch(`${url}/api/healthz`)).status).toBe(200), { timeout: 30_000 });
  return { url, token, gitea };
}
