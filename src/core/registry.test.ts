import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { echoTool } from '../../test/support/tools.js';
import { ANONYMOUS } from './access/principal.js';
import { ToolError } from './errors.js';
import { ToolRegistry } from './registry.js';

const registryOf = (...tools) => new ToolRegistry().register(...tools);
const fail = (thrown) => () => {
  throw thrown;
};

describe('registering', () => {
  test('the same definition again is harmless, another under its name is an error', () => {
    const tool = echoTool('a.b');
    const registry = registryOf(tool, tool);
    expect(() => registry.register(echoTool('a.b'))).toThrow('Two different tools are named "a.b"');
    expect(registry.list()).toEqual([tool]);
  });

  test('both spellings find and remove a tool', () => {
    const registry = registryOf(echoTool('a.b'));
    expect(registry.get('a_b').name).toBe('a.b');
    expect([registry.unregister('a_b'), registry.unregister('a.b'), registry.get('a_b')]).toEqual([
      true,
      false,
      undefined,
    ]);
  });

  test('lists by category and by any of the tags', () => {
    const registry = registryOf(
      echoTool('a', { category: 'x', metadata: { tags: ['1'] } }),
      echoTool('b', { metadata: { tags: ['2'] } }),
    );
    const names = (filter) => registry.list(filter).map(({ name }) => name);
    expect([names({ category: 'x' }), names({ tags: ['1', '2'] }), names({ category: 'x', tags: ['2'] })]).toEqual([
      ['a'],
      ['a', 'b'],
      [],
    ]);
  });

  test.each([
    [{ name: '' }, 'needs a `name`'],
    [{ handler: undefined }, 'needs a `handler`'],
    [{ description: undefined }, 'needs a `description`'],
    [{ metadata: { rateLimit: 0 } }, 'rateLimit'],
    [{ inputSchema: z.string() }, 'must describe an object'],
    [{ inputSchema: 'object' }, 'must be an object'],
    [{ inputSchema: { id: z.string() } }, 'z.object()'],
    [{ inputSchema: { type: 'object', properties: { id: z.string() } } }, 'z.object()'],
    [{ inputSchema: { _def: {}, safeParse() {} } }, '3.24 or newer'],
  ])('refuses a faulty definition (%#)', (fields, message) => {
    expect(() => registryOf(echoTool('t', fields))).toThrow(message);
  });
});

describe('execute', () => {
  test('suggests the nearest name, but none that the caller may not use', async () => {
    const registry = registryOf(echoTool('payroll', { metadata: { requiresAuth: true } }));
    expect((await registry.execute('payrol')).error.message).toContain('Did you mean "payroll"?');
    expect((await registry.execute('payrol', {}, { principal: ANONYMOUS })).error.message).not.toContain('payroll');
  });

  test('requiresAuth refuses only the anonymous', async () => {
    const registry = registryOf(echoTool('t', { metadata: { requiresAuth: true } }));
    expect((await registry.execute('t')).success).toBe(true);
    expect((await registry.execute('t', {}, { principal: ANONYMOUS })).error.code).toBe('UNAUTHENTICATED');
  });

  test.each([
    [fail(new Error('broke')), 'INTERNAL_ERROR'],
    [fail(undefined), 'INTERNAL_ERROR'],
    [fail(new ToolError('SOLD_OUT', 'None left.')), 'SOLD_OUT'],
    [() => undefined, 'INVALID_OUTPUT'],
    [() => ({ success: true, data: { toJSON: fail(new Error('No.')) } }), 'INVALID_OUTPUT'],
    [() => ({ success: false, error: 'no' }), 'TOOL_ERROR'],
    [() => ({ content: [], isError: true }), 'TOOL_ERROR'],
  ])('turns a failing handler into a result (%#)', async (handler, code) => {
    expect((await registryOf(echoTool('t', { handler })).execute('t')).error.code).toBe(code);
  });

  test('every failure counts in both statistics', async () => {
    const registry = registryOf(echoTool('t', { inputSchema: z.object({ n: z.number() }) }));
    expect(registry.getStats('t')).toEqual({ callCount: 0, errorCount: 0, avgDuration: 0, lastCalled: undefined });
    await registry.execute('t', { n: 1 });
    await registry.execute('t', {});
    expect(registry.getAllStats()).toMatchObject({ t: { callCount: 2, errorCount: 1, lastCalled: expect.any(Date) } });
  });
});

describe('hooks', () => {
  test('run in order around a failure, and get what was thrown', async () => {
    const seen = [];
    const thrown = new Error('broke');
    await registryOf(echoTool('t', { handler: fail(thrown) }))
      .use({
        before: (tool) => seen.push(tool.name),
        onError: (_tool, _input, error) => seen.push(error),
        after: (_tool, _input, result) => seen.push(result.success),
      })
      .execute('t');
    expect(seen).toEqual(['t', thrown, false]);
  });

  test('a `before` that throws refuses the call', async () => {
    const handler = vi.fn();
    const result = await registryOf(echoTool('t', { handler }))
      .use({ before: fail(new Error('Closed.')) })
      .execute('t');
    expect(result.error).toEqual({ code: 'REFUSED', message: 'Closed.' });
    expect(handler).not.toHaveBeenCalled();
  });

  test('an `after` or `onError` that throws is logged and changes nothing', async () => {
    const registry = registryOf(echoTool('good'), echoTool('bad', { handler: fail(new Error('broke')) }));
    registry.use({ after: async () => Promise.reject(new Error('after')), onError: fail(new Error('onError')) });
    registry.inventory.log = { error: vi.fn() };
    expect((await registry.execute('good', { a: 1 })).data).toEqual({ a: 1 });
    expect((await registry.execute('bad')).error.message).toBe('broke');
    expect(registry.inventory.log.error).toHaveBeenCalledTimes(3);
  });
});
