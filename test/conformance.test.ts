// Toolyard as the official checkers and an independent client see it.
import { describe, expect, test } from 'vitest';
import { CLI, makeProject, ROOT, run, serve } from './support/cli.js';
import { ERAS, expectConformance } from './support/conformance.js';
import { fetchGateway, startHono } from './support/fetch.js';
import { startGateway } from './support/gateway.js';
import { requireProgram } from './support/programs.js';
import { AWKWARD_SCHEMAS } from './support/schemas.js';

const EXAMPLE = ['--config', 'examples/conformance/toolyard.yaml'];
const FIXTURE = ['--config', 'test/fixtures/mcp/toolyard.yaml'];

/** The example's endpoint: its own, or that of a gateway which has it as an upstream. */
async function endpointOf(route) {
  if (route === 'directly') return `${(await serve(EXAMPLE)).url}/mcp`;
  const example =
    route === 'through a gateway, over stdio'
      ? { command: process.execPath, args: [CLI, 'stdio', ...EXAMPLE], cwd: ROOT }
      : { url: `${(await serve(EXAMPLE)).url}/mcp` };
  const cwd = makeProject({ 'toolyard.json': JSON.stringify({ mcpServers: { example } }) });
  return `${(await serve([], { cwd })).url}/mcp/example`;
}

const ROUTES = ['directly', 'through a gateway, over stdio', 'through a gateway, over HTTP'];

test.for(ROUTES.flatMap((route) => ERAS.map((era) => ({ ...era, route }))))(
  'passes all $required required scenarios of $version $route',
  { timeout: 120_000 },
  async (era, context) => {
    const conformance = requireProgram(context, 'conformance');
    const url = await endpointOf(era.route);
    // Behind a second gateway, the example's tools are not known to run long.
    await expectConformance(conformance, url, era.route === 'directly' ? era : { ...era, tasks: [] });
  },
);

test('passes the required scenarios of both eras through `gateway.fetch` in Hono', {
  timeout: 120_000,
}, async (context) => {
  const conformance = requireProgram(context, 'conformance');
  const { app, url } = await startHono();
  const { gateway } = await fetchGateway([], {
    tools: ['examples/conformance/modules/*.ts'],
    publicUrl: `${url}/agents`,
  });
  app.mount('/agents', gateway.fetch);
  // The suite spends most of its time waiting, so the eras run side by side.
  await Promise.all(ERAS.map((era) => expectConformance(conformance, `${url}/agents/mcp`, era)));
});

describe("the Inspector's strict check", () => {
  async function inspect(inspector, url) {
    const args = ['--cli', `${url}/mcp`, '--transport', 'http', '--method', 'tools/list', '--strict'];
    const { code, stdout, stderr } = await run(inspector, args);
    expect(code, stderr).toBe(0);
    return { names: JSON.parse(stdout).tools.map(({ name }) => name), stderr };
  }

  test('has nothing to say of the example', async (context) => {
    const inspector = requireProgram(context, 'mcp-inspector');
    const { names, stderr } = await inspect(inspector, (await serve(EXAMPLE)).url);
    expect(names).toContain('test_simple_text');
    expect(stderr).not.toMatch(/inputSchema|outputSchema/);
  });

  test('passes awkward schemas', async (context) => {
    const inspector = requireProgram(context, 'mcp-inspector');
    const tools = Object.entries(AWKWARD_SCHEMAS).map(([name, schema]) => ({
      name,
      description: name,
      inputSchema: schema,
      outputSchema: schema,
      handler: (data) => ({ success: true, data }),
    }));
    const { names } = await inspect(inspector, (await startGateway(tools)).url);
    expect(names.toSorted()).toEqual([...Object.keys(AWKWARD_SCHEMAS), 'result_read'].toSorted());
  });
});

describe.each([
  { mode: 'legacy', version: '2025-11-25' },
  { mode: 'auto', version: '2026-07-28' },
])('the Python client, speaking $version', ({ mode, version }) => {
  test.for(['HTTP', 'stdio'])('lists and calls over %s', async (transport, context) => {
    const python = requireProgram(context, 'python3', ['-c', 'from mcp import Client']);
    const target =
      transport === 'HTTP' ? [`${(await serve(FIXTURE)).url}/mcp`] : [process.execPath, CLI, 'stdio', ...FIXTURE];
    const { code, stdout, stderr } = await run(python, ['test/fixtures/mcp/client.py', mode, ...target]);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toEqual({
      version,
      tools: expect.arrayContaining(['math_add']),
      added: { sum: 5 },
      refused: true,
    });
  });
});
