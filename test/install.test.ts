import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { publint } from 'publint';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeProject, ROOT, run, serve, toolSource, writeFiles } from './support/cli.js';
import { post, rpc } from './support/gateway.js';
import { classFileOf, zipOf } from './support/jars.js';

const env = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
const binOf = (project, name) => join(project, 'node_modules/.bin', name);

/** Uses each part that starts a thread, a process or native code, or reads a file of the package. */
const PROJECT = {
  'toolyard.yaml':
    'tools: [tools]\nscripts: {}\ndatabases: { db: { url: "sqlite:empty.db" } }\njvm: { app: { classpath: app.jar } }',
  'tools/large.ts': `export default ${toolSource('large', 'Array.from({ length: 30_000 }, (_, n) => n)')};`,
  'empty.db': '',
  'app.jar': zipOf({ 'shop/Order.class': classFileOf('shop.Order') }),
  'tsconfig.json': JSON.stringify({
    compilerOptions: { strict: true, noEmit: true, module: 'NodeNext', types: ['node'], skipLibCheck: false },
    files: ['tools/greet.ts'],
  }),
};

// Packing builds, so it works on a copy: other tests are running the checkout's dist/.
const copy = mkdtempSync(join(tmpdir(), 'toolyard-copy-'));
const inCopy = (command, ...args) => execFileSync(command, args, { cwd: copy, encoding: 'utf8', stdio: 'pipe' });
let tarball = '';

beforeAll(() => {
  const listed = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  const files = String(listed)
    .split('\0')
    .filter((file) => file && existsSync(join(ROOT, file)));
  for (const file of files) cpSync(join(ROOT, file), join(copy, file));
  inCopy('git', 'init');
  inCopy('git', 'add', '.');
  inCopy('git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--no-gpg-sign', '-nm', 'Copy');
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  tarball = join(copy, inCopy('npm', 'pack').trim().split('\n').at(-1));
});
afterAll(() => rmSync(copy, { recursive: true, force: true }));

test.for([
  ['the packed file by npm', 'npm', () => tarball],
  ['the packed file by pnpm', binOf(ROOT, 'pnpm'), () => tarball],
  ['a git URL', 'npm', () => `git+${pathToFileURL(copy)}`],
])('installed from %s, it serves and its types compile', { timeout: 180_000 }, async ([, installer, source]) => {
  const cwd = makeProject({ 'package.json': '{ "type": "module" }' });
  const succeeds = async (program, ...args) => {
    const { code, stdout, stderr } = await run(program, args, { cwd, env });
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  await succeeds(installer, 'add', source(), 'zod', '@types/node@20');
  expect(await succeeds(binOf(cwd, 'toolyard'), 'init')).toContain('Next: npx toolyard serve');
  writeFiles(cwd, PROJECT);

  const dist = join(cwd, 'node_modules/toolyard/dist');
  const [{ url }] = await Promise.all([
    serve([], { cwd, cli: join(dist, 'cli/main.js') }),
    succeeds(binOf(ROOT, 'tsc')),
    succeeds(process.execPath, '--input-type=module', '-e', "import { createGateway } from 'toolyard';"),
  ]);
  const call = async (name, input) => {
    const { body, text } = await post(`${url}/v1/tools/${name}`, input);
    expect(body.success, text).toBe(true);
    return body.data;
  };
  expect(await call('people.greet', { name: 'Ada' })).toEqual({ greeting: 'Hello, Ada' });
  expect((await call('db.query', { query: 'SELECT 42 AS n' })).rows).toEqual([{ n: 42 }]);
  expect((await call('find_app_classes', { query: 'order' })).total).toBe(1);
  const [, id] = /with the id ([\w-]+)/.exec(
    (await rpc(url, 'tools/call', { name: 'large' })).body.result.content[0].text,
  );
  expect(JSON.stringify(await call('result.read', { id, jq: 'add' }))).toContain('449985000');
  expect((await fetch(`${url}/console/assets/main.js`)).status).toBe(200);

  expect(await call('tools.run', { code: 'const n: number = 42; return n' })).toBe(42);

  const kilobytes = Number.parseInt(await succeeds('du', '-sk', 'node_modules'), 10);
  expect(kilobytes / 1024, 'MiB on disk, with @types/node').toBeLessThan(70);
  for (const file of ['toolyard.schema.json', 'THIRD-PARTY-NOTICES.txt']) expect(readdirSync(dist)).toContain(file);
  expect(readdirSync(join(dist, 'cli')), 'what is bundled ships once').toEqual(['main.js']);
});

test('publint finds nothing', async () => {
  expect((await publint({ pkgDir: copy, pack: 'npm', strict: true })).messages).toEqual([]);
});
