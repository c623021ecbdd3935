import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** The built command. `npm test` builds first. */
export const CLI = join(ROOT, 'dist/cli/main.js');

export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

/** A folder with these files, removed when the test ends. */
export function makeProject(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'toolyard-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  writeFiles(directory, files);
  return directory;
}

/** Starts a program and collects its output. It is killed when the test ends. */
export function start(command, args, { cwd = ROOT, env = {} } = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
  const running = { child, stdout: '', stderr: '', exited: once(child, 'close').then(([code]) => code) };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      running[stream] += text;
    });
  }
  onTestFinished(() => void child.kill('SIGKILL'));
  return running;
}

export async function run(command, args, { input = '', ...options } = {}) {
  const running = start(command, args, options);
  running.child.stdin.on('error', () => {}).end(input);
  return { code: await running.exited, stdout: running.stdout, stderr: running.stderr };
}

export function toolyard(args, options) {
  return run(process.execPath, [CLI, ...args], options);
}

/** Starts `toolyard serve` on a free port, and resolves once it is listening. */
export async function serve(args = [], { cli = CLI, ...options } = {}) {
  const running = start(process.execPath, [cli, 'serve', '--port', '0', '--json', ...args], options);
  await Promise.race([once(running.child.stdout, 'data'), running.exited]);
  const { url } = JSON.parse(running.stdout || '{}');
  if (!url) throw new Error(`The gateway did not start: ${running.stderr}`);
  return Object.assign(running, { url });
}

/** The source of a tool's definition. `data` is an expression, which may use `input` and `context`. */
export function toolSource(name, data = "'ok'") {
  return `{ name: '${name}', description: 'A tool.', handler: async (input, context) => ({ success: true, data: ${data} }) }`;
}

/** Polls an assertion about another process until it holds. */
export function eventually(assertion) {
  return vi.waitFor(assertion, { timeout: 10_000, interval: 25 });
}
