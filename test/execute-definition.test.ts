import { ToolRegistry } from 'toolyard';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { startGateway } from './support/gateway.js';

const toolOf = (name, fields = {}) => ({
  name,
  description: 'A tool.',
  inputSchema: z.object({ n: z.number().default(1) }),
  handler: vi.fn((input) => ({ success: true, data: input })),
  ...fields,
});
const codeOf = async (pending) => (await pending).error?.code ?? 'OK';

test('a definition goes through validation, hooks, the output check and the deadline', async () => {
  const before = vi.fn();
  const registry = new ToolRegistry().use({ before });
  expect(await registry.execute(toolOf('t'))).toMatchObject({ data: { n: 1 }, metadata: { toolName: 't' } });
  expect(before).toHaveBeenCalledOnce();
  expect(await codeOf(registry.execute(toolOf('t'), { n: 'one' }))).toBe('INVALID_INPUT');
  expect(await codeOf(registry.execute(toolOf('t', { outputSchema: z.string() })))).toBe('INVALID_OUTPUT');
  const hanging = toolOf('t', { metadata: { timeout: 5 }, handler: () => new Promise(() => {}) });
  expect(await codeOf(registry.execute(hanging))).toBe('TIMEOUT');
  const anonymous = { principal: { id: 'anonymous', via: 'anonymous', roles: [] } };
  const guarded = toolOf('t', { metadata: { requiresAuth: true } });
  expect(await codeOf(registry.execute(guarded, {}, anonymous))).toBe('UNAUTHENTICATED');
  expect(registry.list()).toEqual([]);
});

test('an invalid definition gives a failure that names the cause', async () => {
  const registry = new ToolRegistry();
  expect((await registry.execute(toolOf('t', { description: undefined }))).error.message).toContain('`description`');
  expect((await registry.execute(toolOf(undefined))).error.message).toContain('`name`');
});

test('a registered tool of the same name is left alone, and child calls reach it', async () => {
  const registered = toolOf('t');
  const registry = new ToolRegistry().register(registered);
  await registry.execute(toolOf('t'));
  expect([registry.get('t'), registry.getStats('t').callCount]).toEqual([registered, 0]);
  const parent = toolOf('t', { handler: (_input, context) => context.call('t', { n: 2 }) });
  expect((await registry.execute(parent)).data).toEqual({ n: 2 });
});

test("roles hold for a child call's definition, registered or copied", async () => {
  const [open, secret] = [toolOf('open'), toolOf('secret')];
  const children = { open, secret, copy: { ...secret }, disguised: { ...secret, name: 'open' } };
  const parent = toolOf('parent', {
    inputSchema: z.object({ child: z.string() }),
    handler: ({ child }, context) => registry.execute(children[child], {}, context),
  });
  const { gateway, registry } = await startGateway([open, secret, parent], {
    auth: { roles: { limited: { allow: ['open', 'parent'] } } },
  });
  const principal = { id: 'ada', via: 'key', roles: ['limited'] };
  const codes = Object.keys(children).map((child) => codeOf(gateway.call(principal, 'parent', { child })));
  expect(await Promise.all(codes)).toEqual(['OK', 'TOOL_NOT_FOUND', 'REFUSED', 'REFUSED']);
  expect(secret.handler).not.toHaveBeenCalled();
});

test('overrides hold for a definition, registered or copied', async () => {
  const [fixed, off, risky] = [toolOf('fixed'), toolOf('off'), toolOf('risky')];
  const { registry } = await startGateway([fixed, off, risky], {
    auth: { roles: { lead: { allow: ['*'] } } },
    overrides: {
      fixed: { name: 'renamed', cache: '1m', arguments: { n: { value: 7 } } },
      off: { enabled: false },
      risky: { approve: 'lead' },
    },
  });
  const copy = { ...registry.get('renamed') };
  for (const tool of [fixed, { ...fixed }, copy, copy]) {
    expect((await registry.execute(tool, { n: 1 })).data).toEqual({ n: 7 });
  }
  expect(fixed.handler).toHaveBeenCalledTimes(4);
  const codes = [off, risky, { ...risky }].map((tool) => codeOf(registry.execute(tool)));
  expect(await Promise.all(codes)).toEqual(['REFUSED', 'APPROVAL_PENDING', 'REFUSED']);
  expect([off.handler.mock.calls, risky.handler.mock.calls]).toEqual([[], []]);
});
