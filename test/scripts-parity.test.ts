// A call from a script is the same call as a direct one, and the sandbox costs nothing until then.
import fc from 'fast-check';
import { defineFeature } from 'toolyard';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Redactor } from '../src/core/redaction/redactor.js';
import { entryOf } from '../src/features/audit/entry.js';
import { CLI, makeProject, run, toolSource } from './support/cli.js';
import { post, startGateway } from './support/gateway.js';
import { echoTool } from './support/tools.js';

const SEED = 16;
const TOOLS = [
  echoTool('notes.read', { annotations: { readOnlyHint: true } }),
  echoTool('notes.write', { inputSchema: z.object({ owner: z.string(), n: z.int().default(1) }) }),
  echoTool('shop.guarded', { inputSchema: z.object({ owner: z.string().optional() }) }),
  echoTool('shop.confirmed'),
  echoTool('shop.fail', {
    handler: (details) => ({ success: false, error: { code: 'NO_STOCK', message: 'None.', details } }),
  }),
];
const NAMES = TOOLS.map(({ name }) => name);
const overrides = { 'shop.guarded': { arguments: { owner: { value: 'acme' } } }, 'shop.confirmed': { confirm: true } };

test('a call from a script and a direct call have the same outcome and audit entry, for any role', async () => {
  const patterns = fc.subarray(['*', 'notes.*', 'shop.*', ...NAMES]);
  const roles = fc.sample(fc.record({ allow: patterns, deny: fc.subarray(['shop.*', ...NAMES], { maxLength: 2 }) }), {
    seed: SEED,
    numRuns: 25,
  });
  const keyOf = (index) => `a-long-key-for-the-role-${index}`;
  const auth = {
    roles: Object.fromEntries(roles.map((role, index) => [`r${index}`, role])),
    keys: Object.fromEntries(roles.map((_, index) => [`k${index}`, { key: keyOf(index), role: `r${index}` }])),
  };
  const entries = [];
  const record = (call) => entries.push(entryOf(call, new Redactor(), true));
  const plugins = [defineFeature({ key: 'recorder', open: () => ({ record }) })];
  const { url } = await startGateway(TOOLS, { auth, overrides, plugins, audit: false });
  const lasting = ({ at, duration, executionId, parentId, ...rest }) => rest;
  const outcomes = new Set();

  const inputs = fc.record(
    { owner: fc.oneof(fc.string({ unit: 'binary' }), fc.jsonValue()), n: fc.integer() },
    { requiredKeys: [] },
  );
  const names = fc.constantFrom(...NAMES, 'notes_write', 'notes.raed');
  await fc.assert(
    fc.asyncProperty(fc.nat(roles.length - 1), names, inputs, async (role, name, input) => {
      const headers = { authorization: `Bearer ${keyOf(role)}` };
      const { data, error } = (await post(`${url}/v1/tools/${name}`, input, headers)).body;
      const code = `tools['${name}'](JSON.parse(${JSON.stringify(JSON.stringify(input))}))
        .then((data) => ({ data }), ({ code, message, details }) => ({ error: { code, message, details } }))`;
      expect((await post(`${url}/v1/tools/tools.run`, { code }, headers)).body.data).toEqual({ data, error });

      const [direct, inner, script] = entries.splice(0);
      expect(lasting(inner)).toEqual(lasting(direct));
      expect(inner.parentId).toBe(script.executionId);
      outcomes.add(direct.outcome);
    }),
    { seed: SEED, numRuns: 150 },
  );
  expect([...outcomes].sort()).toEqual([
    'CANNOT_ASK',
    'FORBIDDEN',
    'INVALID_INPUT',
    'NO_STOCK',
    'OK',
    'TOOL_NOT_FOUND',
  ]);
});

test('nothing of the sandbox is loaded until the first script', async () => {
  const cwd = makeProject({
    'toolyard.json': JSON.stringify({ tools: ['tools.mjs'], scripts: {}, audit: false }),
    'tools.mjs': `export default [${toolSource('read')}];`,
  });
  const loadedBy = async (...args) => {
    const { stderr } = await run(process.execPath, [CLI, 'call', ...args], { cwd, env: { NODE_DEBUG: 'esm,worker' } });
    return ['sandbox-worker', 'quickjs-wasi'].filter((name) => stderr.includes(name));
  };
  expect(await loadedBy('read')).toEqual([]);
  expect(await loadedBy('tools.run', '{"code":"1"}')).toContain('sandbox-worker');
});
