// The server under test has core 0 to itself. The load generator and any upstream share core 1.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const SERVER_CORE = '0';
export const LOAD_CORE = '1';
export const BOTH_CORES = `${SERVER_CORE},${LOAD_CORE}`;

export const pathTo = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));
export const CLI = pathTo('../dist/cli/main.js');

const [running, folders] = [new Set(), []];
process.on('exit', () => {
  for (const { child } of running) child.kill();
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});
process.on('SIGINT', () => process.exit(130));
process.on('SIGTERM', () => process.exit(143));

export const stopAll = () => Promise.all([...running].map((program) => program.stop()));

/** The folder is removed when this process exits. */
export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'toolyard-bench-')));
  return folders.at(-1);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a program on one core, with Node unless another `executable` is given. */
export function launch(
  args,
  { core = SERVER_CORE, executable = process.execPath, env, stdio = ['ignore', 'ignore', 'inherit'] } = {},
) {
  const child = spawn('taskset', ['-c', core, executable, ...args], { env: { ...process.env, ...env }, stdio });
  const exited = once(child, 'exit').then(() => running.delete(program));
  const program = {
    child,
    exited,
    peakMegabytes: () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024,
    async stop() {
      child.kill();
      await exited;
    },
  };
  running.add(program);
  return program;
}

/** Starts a program that listens on the port in its PORT variable, or in `options.port`, and waits until it does. */
export async function startServer(args, options = {}) {
  const port = options.port ?? (await freePort());
  const launchedAt = performance.now();
  const server = launch(args, { ...options, env: { ...options.env, PORT: port } });
  while (!(await accepts(port))) {
    if (server.child.exitCode !== null) throw new Error(`${args.join(' ')} exited before it listened.`);
    await sleep(2);
  }
  return { ...server, launchedAt, url: `http://127.0.0.1:${port}` };
}

export const startPeer = (name, options) => startServer([pathTo(`peers/${name}.mjs`)], options);

/** `toolyard serve` with its defaults, on one of the folders in projects/. */
export const startToolyard = (project, options) =>
  startServer([CLI, 'serve', '--config', pathTo(`projects/${project}/toolyard.yaml`)], options);

function accepts(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
