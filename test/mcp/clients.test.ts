import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Gateway } from 'toolyard';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { CLI, ROOT } from '../support/cli.js';
import { CLIENTS } from '../support/mcp-clients.js';

const CONFIG = ['--config', 'test/fixtures/mcp/toolyard.yaml'];
const ROOTS = [{ uri: 'file:///project', name: 'project' }];
const ANSWERS = {
  'elicitation/create': () => ({ action: 'accept', content: { name: 'Ada' } }),
  'sampling/createMessage': ({ params }) => ({
    role: 'assistant',
    model: 'test',
    content: { type: 'text', text: `Hello, ${params.messages[0].content.text}` },
  }),
  'roots/list': () => ({ roots: ROOTS }),
};
const PATIENCE = { timeout: 10_000 };

const PAIRS = CLIENTS.flatMap((kind) => ['HTTP', 'stdio', 'memory'].map((over) => ({ ...kind, over })));

describe.each(PAIRS)('$name over $over', ({ over, modern, ...kind }) => {
  const client = kind.create();
  const call = (name, given = {}, options = {}, _meta = undefined) =>
    kind.call(client, { name, arguments: given, _meta }, options);
  const counts = async () => (await call('counts')).structuredContent;
  const heard = (method) => notifications.filter((sent) => sent.method === `notifications/${method}`);
  let notifications = [];
  let errors = [];
  let stderr = '';
  let server: ChildProcess | undefined;
  let gateway: Gateway | undefined;

  async function openTransport() {
    if (over === 'memory') {
      // The fixture keeps counts and adds to the global registry, so each client needs fresh modules.
      vi.resetModules();
      const { createGateway, unifiedRegistry } = await import('toolyard');
      unifiedRegistry.register(...Object.values(await import('../fixtures/mcp/definitions.js')).flat());
      gateway = await createGateway({ store: 'sqlite::memory:' });
      return gateway.transport();
    }
    if (over === 'stdio') {
      const args = [CLI, 'stdio', ...CONFIG];
      const transport = new kind.Stdio({ command: process.execPath, args, cwd: ROOT, stderr: 'pipe' });
      transport.stderr.on('data', (text) => {
        stderr += text;
      });
      return transport;
    }
    server = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--json', ...CONFIG], { cwd: ROOT });
    const [banner] = await once(server.stdout, 'data');
    return new kind.Http(new URL(`${JSON.parse(banner).url}/mcp`));
  }

  beforeAll(async () => {
    for (const [method, handler] of Object.entries(ANSWERS)) kind.answer(client, method, handler);
    client.fallbackNotificationHandler = async (notification) => void notifications.push(notification);
    client.onerror = (error) => errors.push(error);
    await client.connect(await openTransport());
  });
  beforeEach(() => {
    notifications = [];
    errors = [];
  });
  afterAll(async () => {
    await client.close();
    await gateway?.close();
    server?.kill('SIGKILL');
  });

  test('agrees on an era', () => {
    expect(client.getServerVersion().name).toBe('toolyard');
    expect(client.getProtocolEra?.() ?? 'legacy').toBe(modern ? 'modern' : 'legacy');
  });

  test('lists and calls a tool, by either spelling', async () => {
    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === 'math_add')).toMatchObject({
      inputSchema: { required: ['a', 'b'] },
      outputSchema: { properties: { sum: { type: 'number' } } },
    });
    for (const name of ['math_add', 'math.add']) {
      expect(await call(name, { a: 2, b: 3 })).toMatchObject({
        content: [{ type: 'text', text: '{"sum":5}' }],
        structuredContent: { sum: 5 },
      });
    }
  });

  test('gets bad input back as a result, and an unknown tool as an error', async () => {
    expect(await call('math_add', { a: 2 })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/^INVALID_INPUT: .*\bb\b/) }],
    });
    await expect(call('math_ad')).rejects.toMatchObject({ code: -32602 });
  });

  test('passes an argument by its listed name', async () => {
    const { tools } = await client.listTools();
    const [listed] = tools.find(({ name }) => name === 'filter').inputSchema.required;
    expect(listed).toBe('filter_state_');
    expect((await call('filter', { [listed]: 'open' })).structuredContent).toEqual({ 'filter[state]': 'open' });
  });

  test('lists and reads resources and templates', async () => {
    const read = async (uri) => (await client.readResource({ uri })).contents;
    expect((await client.listResources()).resources).toContainEqual({
      uri: 'notes://today',
      name: 'today',
      mimeType: 'text/plain',
    });
    expect((await client.listResourceTemplates()).resourceTemplates).toEqual([
      { uriTemplate: 'people://{name}', name: 'person' },
    ]);
    expect(await read('notes://today')).toMatchObject([{ text: 'Water the plants.' }]);
    expect(await read('notes://bytes')).toMatchObject([{ blob: 'AP8=' }]);
    expect(await read('people://Zo%C3%AB')).toMatchObject([{ text: 'About Zoë.' }]);
    await expect(read('notes://never')).rejects.toThrow('No resource is at "notes://never"');
  });

  test('lists and gets prompts', async () => {
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain('review');
    expect((await client.getPrompt({ name: 'review', arguments: { language: 'Go' } })).messages).toEqual([
      { role: 'user', content: { type: 'text', text: 'Review this Go.' } },
    ]);
    await expect(client.getPrompt({ name: 'review' })).rejects.toThrow('Missing arguments: language');
  });

  test.each([
    [{ type: 'ref/prompt', name: 'review' }, { name: 'language', value: 'Ru' }, ['Rust', 'Ruby']],
    [{ type: 'ref/resource', uri: 'people://{name}' }, { name: 'name', value: 'A' }, ['Ada', 'Alan']],
  ])('completes %j', async (ref, argument, values) => {
    expect((await client.complete({ ref, argument })).completion).toEqual({ values, total: 2, hasMore: false });
  });

  test('hears progress, and logs from the level that it asks for', async () => {
    const reports = [];
    if (!modern) await client.setLoggingLevel('warning');
    const _meta = modern ? { 'io.modelcontextprotocol/logLevel': 'warning' } : undefined;
    await call('report', {}, { onprogress: (report) => reports.push(report) }, _meta);
    expect(reports).toContainEqual({ progress: 1, total: 2, message: 'half' });
    expect(heard('message').map(({ params }) => params)).toEqual([{ level: 'warning', data: { disk: 'full' } }]);
  });

  test('cancels a call', async () => {
    const controller = new AbortController();
    const waiting = call('wait', {}, { signal: controller.signal });
    await expect.poll(counts, PATIENCE).toMatchObject({ waiting: 1, cancelled: 0 });
    controller.abort('no longer wanted');
    await expect(waiting).rejects.toThrow('no longer wanted');
    await expect.poll(counts, PATIENCE).toMatchObject({ cancelled: 1 });
  });

  test('answers for the user, the model and the roots, in one run of the handler', async () => {
    expect((await call('interview')).structuredContent).toEqual({ greeting: 'Hello, Ada', roots: ROOTS });
    expect(await counts()).toMatchObject({ interviews: 1 });
  });

  test('hears of a resource until it unsubscribes', async () => {
    const uri = 'notes://today';
    const listening = await (modern
      ? client.listen({ resourceSubscriptions: [uri] })
      : client.subscribeResource({ uri }));
    await call('touch');
    await expect.poll(() => heard('resources/updated'), PATIENCE).toMatchObject([{ params: { uri } }]);
    await (modern ? listening.close() : client.unsubscribeResource({ uri }));
    await expect.poll(counts, PATIENCE).toMatchObject({ watchers: 0 });
  });

  test('hears when a list changes', async () => {
    if (modern) await client.listen({ toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true });
    await call('grow');
    for (const list of ['tools', 'prompts', 'resources']) {
      await expect.poll(() => heard(`${list}/list_changed`), PATIENCE).toHaveLength(1);
    }
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('late');
  });

  if (over === 'stdio') {
    test('is not disturbed by what a tool prints', async () => {
      expect((await call('print')).content).toEqual([{ type: 'text', text: 'printed' }]);
      await expect.poll(() => stderr, PATIENCE).toContain('printed by a tool\nwritten with no line end');
      expect(errors).toEqual([]);
    });
  }
});
