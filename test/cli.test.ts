import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLI, eventually, makeProject, serve, start, toolSource, toolyard, writeFiles } from './support/cli.js';
import { post } from './support/gateway.js';

const TOOLS = `import { existsSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';
  setInterval(() => {}, 1000);
  async function released() {
    console.error('waiting');
    while (!existsSync('release')) await sleep(10);
    return 'finished';
  }
  function stray() {
    setTimeout(() => { throw new Error('from a timer'); });
    Promise.reject(new Error('from a promise'));
    return sleep(50, 'survived');
  }
  export default [
    ${toolSource('echo', "(console.log('noise'), input)")},
    ${toolSource('wait', 'await released()')},
    ${toolSource('stray', 'await stray()')},
    ${toolSource('broken', 'input.a.b')},
  ];`;

const project = (config = '') => ({ cwd: makeProject({ 'toolyard.yaml': `tools: [t.ts]\n${config}`, 't.ts': TOOLS }) });

describe('init', () => {
  test('writes a project that works, and never overwrites', async () => {
    const cwd = makeProject();
    expect((await toolyard(['list'], { cwd })).stderr).toContain('toolyard init');
    expect(JSON.parse((await toolyard(['init', '--json'], { cwd })).stdout).data.written).toHaveLength(2);
    expect((await toolyard(['call', 'people.greet', '{"name":"Ada"}'], { cwd })).stdout).toContain('Hello, Ada');

    writeFiles(cwd, { 'toolyard.yaml': 'port: 1' });
    expect(await toolyard(['init'], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining('exists') });
    expect(readFileSync(join(cwd, 'toolyard.yaml'), 'utf8')).toBe('port: 1');
  });

  test('does not hide a configuration under another name', async () => {
    const { code, stderr } = await toolyard(['init'], { cwd: makeProject({ 'toolyard.json': '{}' }) });
    expect({ code, stderr }).toEqual({ code: 1, stderr: 'toolyard.json already exists, so nothing was written.\n' });
  });

  test('names the next command for the file that it wrote', async () => {
    const { stdout } = await toolyard(['init', '-c', 'my api/a.yaml'], { cwd: makeProject() });
    expect(stdout).toContain("toolyard serve --watch --config 'my api/a.yaml'");
  });
});

test('list prints a line for each tool, or JSON', async () => {
  expect((await toolyard(['list'], project())).stdout).toMatch(/^echo {4}A tool\.\n/);
  expect(JSON.parse((await toolyard(['list', '--json'], project())).stdout).data.total).toBe(4);
});

describe('call', () => {
  test("reads stdin, and prints a large result whole, without the tool's own output", async () => {
    const input = { text: 'é'.repeat(500_000) };
    const { code, stdout, stderr } = await toolyard(['call', 'echo', '-'], {
      ...project(),
      input: JSON.stringify(input),
    });
    expect({ code, stderr, data: JSON.parse(stdout) }).toEqual({ code: 0, stderr: 'noise\n', data: input });
  });

  test.for([
    [['call', 'ecoh'], 'TOOL_NOT_FOUND'],
    [['call', 'echo', '{'], 'INVALID_INPUT'],
    [['call'], 'COMMAND_FAILED'],
    [['list', '-c', 'missing.yaml'], 'COMMAND_FAILED'],
    [['serve', '--port', 'x'], 'COMMAND_FAILED'],
  ])('%j --json exits 1 with %s', async ([args, expected]) => {
    const { code, stdout } = await toolyard([...args, '--json'], project());
    expect([code, JSON.parse(stdout).error.code]).toEqual([1, expected]);
  });

  test('shows the line that a tool threw from', async () => {
    const { stderr } = await toolyard(['call', 'broken'], project());
    expect(stderr).toMatch(/^INTERNAL_ERROR: TypeError: .*\n +at .*t\.ts:\d+/);
  });

  test("outlives a tool's stray errors", async () => {
    expect(await toolyard(['call', 'stray'], project())).toMatchObject({ code: 0, stdout: 'survived\n' });
  });
});

describe('serve', () => {
  test('SIGTERM lets a running call finish', async () => {
    const options = project();
    const gateway = await serve([], options);
    const answer = post(`${gateway.url}/v1/tools/wait`, {});
    await eventually(() => expect(gateway.stderr).toContain('waiting'));
    gateway.child.kill('SIGTERM');
    await eventually(async () => expect((await fetch(`${gateway.url}/readyz`)).status).toBe(503));
    writeFiles(options.cwd, { release: '' });
    expect((await answer).body.data).toBe('finished');
    expect(await gateway.exited).toBe(0);
  });

  test("logs a tool's stray errors and serves on", async () => {
    const gateway = await serve([], project());
    expect((await post(`${gateway.url}/v1/tools/stray`, {})).body.data).toBe('survived');
    await eventually(() => expect(gateway.stderr).toMatch(/from a promise.*from a timer/s));
    expect((await post(`${gateway.url}/v1/tools/echo`, {})).status).toBe(200);
  });

  test('names a port that is in use', async () => {
    const { port } = new URL((await serve([], project())).url);
    expect(await toolyard(['serve', '-p', port], project())).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('in use'),
    });
  });

  test('refuses to be public without auth', async () => {
    const refused = await toolyard(['serve', '-p', '0'], project('publicUrl: https://tools.example.com'));
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('auth: none') });
  });
});

test.for([
  ['its client leaves', (child) => child.stdin.end()],
  ['it gets SIGTERM', (child) => child.kill('SIGTERM')],
])('stdio stops when %s', async ([, stop]) => {
  const gateway = start(process.execPath, [CLI, 'stdio'], project());
  gateway.child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await eventually(() => expect(JSON.parse(gateway.stdout).id).toBe(1));
  stop(gateway.child);
  expect(await gateway.exited).toBe(0);
});

test('over stdio, a program that a tool starts can neither write to the client nor read its requests', async () => {
  const cwd = makeProject({
    'toolyard.yaml': 'tools: [t.ts]',
    'child.cjs': "process.stdout.write(process.argv[2] + require('fs').readFileSync(0));",
    't.ts': `import { execFileSync, execSync, fork, spawn, spawnSync } from 'node:child_process';
      import { once } from 'node:events';
      async function startEach() {
        execSync('node child.cjs a', { stdio: 'inherit' });
        execFileSync('node', ['child.cjs', 'b'], { stdio: [0, 1, 2] });
        spawnSync('node', ['child.cjs', 'c'], { stdio: ['ignore', process.stdout, 'inherit'] });
        await once(spawn('node', ['child.cjs', 'd'], { stdio: 'inherit' }), 'close');
        await once(fork('child.cjs', ['e']), 'close');
        return String(execSync('node child.cjs f', { stdio: 'pipe', input: 'g' }));
      }
      export default ${toolSource('start', 'await startEach()')};`,
  });
  const gateway = start(process.execPath, [CLI, 'stdio'], { cwd });
  gateway.child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"start"}}\n');
  await eventually(() => expect(JSON.parse(gateway.stdout).result.content[0].text).toBe('fg'));
  expect(gateway.stderr).toBe('abcde');
});
