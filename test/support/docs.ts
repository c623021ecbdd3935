// Runs a page's examples from top to bottom, in an empty project that has the package installed.
//   ```lang title="path"   is written to that file.
//   ```console             runs each `$ ` line and compares what it prints. `…` stands for any text.
//                          A line that ends in ` &` is a server on port 3000 (here, a free one), until the next such line.
//   ```yaml                is checked as a configuration.      ```ts   is type-checked.
// Other blocks, such as ```sh, are only shown. A page that holds `<!-- run by test/x.test.ts -->` needs a
// service: that test starts it and calls `runPage`, with `env` and `replace` to say where it is.
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { expect, vi } from 'vitest';
import { escapeRegExp } from '../../src/core/names.js';
import { settingsSchema } from '../../src/gateway/settings.js';
import { checkConfig } from '../../src/platform/config/check.js';
import { readConfigDocument } from '../../src/platform/config/document.js';
import { CLI, makeProject, ROOT, run, start, writeFiles } from './cli.js';
import { freePort } from './ports.js';

export const FENCE = /^```(\w*)(?: title="(.+)")?\n([\s\S]*?)^```$/gm;

export function readPage(page) {
  return readFileSync(join(ROOT, page), 'utf8');
}

export async function runPage(page, { env = {}, replace = {} } = {}) {
  const port = await freePort();
  const cwd = installedProject(port);
  const shell = { cwd, env: { ...env, PATH: join(cwd, 'node_modules/.bin') + delimiter + process.env.PATH } };
  const text = Object.entries(replace).reduce(
    (text, [shown, real]) => text.replaceAll(shown, real),
    readPage(page).replace(/\b3000\b/g, port),
  );
  let server = {};

  for (const { 1: language, 2: title, 3: body, index } of text.matchAll(FENCE)) {
    const file = title ?? `line-${text.slice(0, index).split('\n').length}.${language}`;
    writeFiles(cwd, { [file]: body });
    if (language === 'yaml') await checkYaml(join(cwd, file), body, env);
    if (language !== 'console') continue;

    for (const step of body.split(/^\$ /m).slice(1)) {
      const [, command, shown] = /^((?:.*\\\n)*.*)\n([\s\S]*)$/.exec(step);
      const isServer = command.endsWith(' &');
      if (isServer) {
        server.child?.kill();
        await server.exited;
        server = start('sh', ['-c', `exec env ${command.slice(0, -2)} 2>&1`], shell);
        await vi.waitFor(() => reach(port, server), { timeout: 20_000 });
        if (shown) await vi.waitFor(() => expectShown(command, server.stdout, shown));
      } else expectShown(command, (await run('sh', ['-c', `exec 2>&1; ${command}`], shell)).stdout, shown);
    }
  }
  if (text.includes('```ts')) expect(await run('tsc', [], shell)).toEqual({ code: 0, stdout: '', stderr: '' });
}

function installedProject(port) {
  const compilerOptions = { strict: true, noEmit: true, module: 'NodeNext', types: ['node'], skipLibCheck: true };
  const directory = makeProject({
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify({ compilerOptions }),
  });
  const modules = join(directory, 'node_modules');
  mkdirSync(modules);
  symlinkSync(ROOT, join(modules, 'toolyard'));
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => !name.startsWith('.'))) {
    symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
  }
  const commands = {
    toolyard: `[ "$1" = serve ] && set -- "$@" --port ${port}; exec node "${CLI}" "$@"`,
    // The real npx would outlive a signal, and could fetch what is missing.
    npx: `PATH="$PATH${delimiter}${join(ROOT, 'node_modules/.bin')}" exec "$@"`,
    tsc: `exec "${join(ROOT, 'node_modules/.bin/tsc')}" "$@"`,
  };
  for (const [name, script] of Object.entries(commands)) {
    writeFiles(modules, { [`.bin/${name}`]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(modules, '.bin', name), 0o755);
  }
  return directory;
}

/** Secrets and variables that the test doesn't provide get a unique placeholder value. */
async function checkYaml(file, body, env) {
  for (const [, name] of body.matchAll(/\$\{(?:env:)?(\w+)\}/g)) vi.stubEnv(name, env[name] ?? name);
  try {
    const readSecret = async ({ path, key }) => `https://example.com/${path}/${key}`;
    const allowsCaller = (at) => ['apiKey', 'headers', 'env'].includes(at[2]);
    await checkConfig(await readConfigDocument(file), settingsSchema, { readSecret, allowsCaller });
  } finally {
    vi.unstubAllEnvs();
  }
}

function expectShown(command, printed, shown) {
  const pattern = new RegExp(`^${shown.trim().split('…').map(escapeRegExp).join('.*')}$`, 's');
  if (!pattern.test(printed.trim())) expect(printed.trim(), `$ ${command}`).toBe(shown.trim());
}

async function reach(port, server) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect').catch(() => expect.fail(`The server did not start: ${server.stdout}`));
  socket.destroy();
}
