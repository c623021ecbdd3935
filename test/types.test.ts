import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject, ROOT, run, toolyard, writeFiles } from './support/cli.js';

const CLEAN = { code: 0, stdout: '', stderr: '' };
const HOSTILE = '@ts-expect-error */ broken( /* \u2028 ) \u202e\n/// <reference path="missing.ts" /> */*';

const TOOLS = `
import { defineTool } from 'toolyard';
import { z } from 'zod';
import { z as z3 } from 'zod3';
export const round = defineTool({
  name: 'math.round', description: 'Rounds.',
  inputSchema: z.object({ value: z.string().transform(Number), digits: z.number().default(0), mode: z.enum(['up', 'down']).optional() }),
  outputSchema: z.object({ text: z.string() }),
  handler: ({ value, digits }) => ({ success: true, data: { text: value.toFixed(digits) } }),
});
export const ping = defineTool({ name: 'ping', description: 'Pings.', handler: () => ({ success: true, data: { up: true } }) });
export const later = defineTool({
  name: 'later', description: 'Has a date.',
  inputSchema: z.object({ at: z.date(), owner: z.string() }), outputSchema: z.object({ at: z.date() }),
  handler: ({ at }) => ({ success: true, data: { at } }),
});
export const old = defineTool({
  name: 'old', description: 'Uses Zod 3.', inputSchema: z3.object({ at: z3.date() }),
  handler: async (_input, context) => context.call('math.round', { value: '1' }),
});
export const hostile = defineTool({
  name: 'a"b\\u202e*/', description: ${JSON.stringify(HOSTILE)},
  inputSchema: { type: 'object', properties: { 'x"\\n': { enum: [${JSON.stringify(HOSTILE)}], description: ${JSON.stringify(HOSTILE)} } } },
  handler: () => ({ success: true }),
});`;

// `Entry` is also an export of the package, and `Date` is a global.
const json = (name) => ({ content: { 'application/json': { schema: { $ref: `#/components/schemas/${name}` } } } });
const day = { $ref: '#/components/schemas/Date' };
const API = {
  openapi: '3.0.3',
  servers: [{ url: 'http://127.0.0.1:9' }],
  paths: {
    '/entries/{id}': {
      get: {
        operationId: 'get',
        parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'integer' } }],
        responses: { 200: json('Entry') },
      },
    },
  },
  components: {
    schemas: {
      Entry: {
        required: ['title'],
        properties: {
          title: { type: 'string' },
          from: day,
          to: { properties: { day } },
          parent: { $ref: '#/components/schemas/Entry' },
        },
      },
      Date: { properties: { year: { type: 'integer' } } },
    },
  },
};

const PRELUDE = `
import { createGateway, type ExecutionResult, type Principal, type ToolContext, ToolRegistry, type UnifiedToolDefinition } from 'toolyard';
import { ping, round } from './tools/all.js';
declare const context: ToolContext, principal: Principal, name: string, input: unknown, loose: any;
const registry = new ToolRegistry();
const gateway = await createGateway();
`;

/** Compiles the same with and without the declarations. */
const ALWAYS = `${PRELUDE}
(await registry.execute(name, input, { userId: 'u' })).data.anything;
(await registry.execute(loose, input)).data.anything;
(await registry.execute(loose, { a: 1 })).data.anything;
(await gateway.call(principal, name, input, {})).data.anything;
(await context.call(\`api__\${name}\`, input)).data.anything;
(await registry.execute<{ n: number }>('unlisted', 1)).data?.n.toFixed();
(await context.call<{ n: number }>(name)).data?.n.toFixed();
const annotated: ExecutionResult<number> = await registry.execute(name);
const options: Parameters<typeof createGateway>[0] = { tools: ['tools'] };
await createGateway({ plugins: ['graphql.ts'], graphql: {} });
// @ts-expect-error Only a plug-in can add a key.
await createGateway({ graphql: {} });

(await registry.execute(round, { value: '1', mode: 'up' }, { userId: 'u' })).data?.text.trim();
(await registry.execute(ping)).data?.up satisfies boolean | undefined;
await registry.execute(round as UnifiedToolDefinition<{ value: number; digits: number }>, { value: 1 });
await registry.execute(round as UnifiedToolDefinition, input);
// @ts-expect-error The caller sends the type from before the transform.
await registry.execute(round, { value: 1 });
// @ts-expect-error
await registry.execute(round, { value: '1', digit: 2 });
// @ts-expect-error
await registry.execute(round);
// @ts-expect-error
(await registry.execute(round, { value: '1' })).data?.txt;
`;

const WITHOUT = `${PRELUDE}
(await registry.execute('unlisted', 1)).data.anything;
await gateway.call(principal, 'unlisted');
const generic = <Name extends string>(name: Name) => [registry.execute(name, 1), context.call(name)];
const stub: Pick<ToolContext, 'call'> = { call: (name, input) => registry.execute(name, input) };
`;

const calls = (call) => `
(await ${call}'math.round', { value: '1', mode: 'up' })).data?.text.trim();
// @ts-expect-error
await ${call}'math.ruond', { value: '1' });
// @ts-expect-error
await ${call}'math.round', { value: 1 });
// @ts-expect-error
await ${call}'math.round', { value: '1', digit: 2 });
// @ts-expect-error
await ${call}'math.round');
// @ts-expect-error
(await ${call}'math.round', { value: '1' })).data?.txt;
`;

const WITH = `${PRELUDE}
${['registry.execute(', 'gateway.call(principal, ', 'context.call('].map(calls).join('')}
await registry.execute('math_round', { value: '1' }, { userId: 'u' });
(await registry.execute('ping')).data.anything;
await registry.execute('ping', {});
// @ts-expect-error
await registry.execute('ping', { extra: 1 });
await registry.execute('old', { at: new Date() });
const { data } = await registry.execute('later', { at: new Date() });
// @ts-expect-error The handler's Date arrives as a Date.
data?.at.trim();
// @ts-expect-error A guard sets this argument.
await registry.execute('later', { at: '2026-01-01', owner: 'me' });
const entry = await registry.execute('api__get', { id: 1 });
if (entry.success) [entry.data.body.parent?.title.trim(), entry.data.body.from?.year, entry.data.headers?.link];
// @ts-expect-error A jq override changes only what a model gets.
entry.data?.trim();
(await registry.execute('memory__search_nodes', { query: 'a' })).data?.entities[0]?.name.trim();
// @ts-expect-error
await registry.execute('memory__search_nodes', { qeury: 'a' });
declare module 'toolyard' {
  interface ToolTypes { mine: { input: { n: number }; data: string } }
}
(await registry.execute('mine', { n: 1 })).data?.trim();
`;

/** A project whose copy of the package has only the declaration files that are published. */
function installedProject(files) {
  const cwd = makeProject({ 'package.json': '{ "type": "module" }', ...files });
  const modules = join(cwd, 'node_modules');
  mkdirSync(modules);
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => !name.startsWith('.'))) {
    symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
  }
  const shipped = readFileSync(join(ROOT, 'dist/.npmignore'), 'utf8').match(/(?<=^!\/).*\.(d\.ts|js)$/gm);
  for (const file of ['package.json', ...shipped.map((file) => `dist/${file}`)]) {
    cpSync(join(ROOT, file), join(modules, 'toolyard', file));
  }
  return cwd;
}

function compile(cwd, files) {
  const compilerOptions = { strict: true, noEmit: true, module: 'NodeNext', types: ['node'], skipLibCheck: false };
  writeFiles(cwd, { 'tsconfig.json': JSON.stringify({ compilerOptions, files }) });
  return run(join(ROOT, 'node_modules/.bin/tsc'), ['--exactOptionalPropertyTypes'], { cwd });
}

test('the declarations type calls by name, and code compiles without them', { timeout: 120_000 }, async () => {
  const memory = join(ROOT, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js');
  const cwd = installedProject({
    'toolyard.json': JSON.stringify({
      tools: ['tools'],
      openapi: { api: { spec: 'api.json' } },
      mcpServers: { memory: { command: process.execPath, args: [memory] } },
      overrides: { later: { arguments: { owner: { value: 'fixed' } } }, api__get: { jq: '.body.title' } },
    }),
    'api.json': JSON.stringify(API),
    'tools/all.ts': TOOLS,
    'always.ts': ALWAYS,
    'without.ts': WITHOUT,
    'with.ts': WITH,
  });
  expect(await compile(cwd, ['always.ts', 'without.ts'])).toEqual(CLEAN);
  expect(await toolyard(['types'], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Wrote toolyard.d.ts with \d+ tools/),
  });
  expect(await compile(cwd, ['toolyard.d.ts', 'always.ts', 'with.ts'])).toEqual(CLEAN);
  expect(readFileSync(join(cwd, 'toolyard.d.ts'), 'utf8')).not.toMatch(/[\u202e\u2028]/);
});

test('the file does not depend on the order of the tools, and is not loaded as a module', async () => {
  const tool = (name) => `export default { name: '${name}', description: '', handler: () => ({ success: true }) };`;
  const cwd = makeProject({ 'toolyard.yaml': 'tools: ["*.ts"]', '1.ts': tool('a'), '2.ts': tool('b') });
  const written = async () => {
    expect((await toolyard(['types'], { cwd })).code).toBe(0);
    return readFileSync(join(cwd, 'toolyard.d.ts'), 'utf8');
  };
  const first = await written();
  writeFiles(cwd, { '1.ts': tool('b'), '2.ts': tool('a') });
  expect(await written()).toBe(first);
});

test('nothing is written while a source is down', async () => {
  const cwd = makeProject({ 'toolyard.yaml': 'mcpServers: { gone: { command: node, args: [missing.js] } }' });
  const { code, stderr } = await toolyard(['types'], { cwd });
  expect(stderr).toContain('toolyard.d.ts was not written, because a source is down.\ngone: ');
  expect([code, existsSync(join(cwd, 'toolyard.d.ts'))]).toEqual([1, false]);
});

test("a user's own file is never overwritten", async () => {
  const cwd = makeProject({ 'toolyard.yaml': '{}', 'mine.d.ts': 'export {};' });
  expect((await toolyard(['types', 'mine.d.ts'], { cwd })).code).toBe(1);
  expect(readFileSync(join(cwd, 'mine.d.ts'), 'utf8')).toBe('export {};');
});

test('a credential that a description repeats stays out of the file, and a long chain of objects is written', async () => {
  const secret = 'ghp_Zx81kQw7Lm20RtYv93Bn';
  const link = (_, n) => [n, { properties: { next: { $ref: `#/$defs/${n + 1}` } } }];
  const inputSchema = { $ref: '#/$defs/0', $defs: Object.fromEntries(Array.from({ length: 5000 }, link)) };
  const tool = JSON.stringify({ name: 'a', description: `Uses ${secret}.`, inputSchema });
  const cwd = makeProject({
    'toolyard.yaml': `tools: [a.mjs]\nauth: { keys: { ci: { key: ${secret}, role: admin } } }`,
    'a.mjs': `export default { ...${tool}, handler() {} };`,
  });
  expect(await toolyard(['types'], { cwd })).toMatchObject({ code: 0 });
  const text = readFileSync(join(cwd, 'toolyard.d.ts'), 'utf8');
  expect(text).toContain('/** Uses [redacted]. */');
  expect(text.match(/next\?:/g)).toHaveLength(5000);
});
