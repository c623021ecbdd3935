import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { echoTool, heldTool } from '../../test/support/tools.js';
import { MemoryLimiter } from './access/rate-limit.js';
import { ToolRegistry } from './registry.js';
import { traceContextIn } from './trace-context.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
const QUESTION = { message: 'Go on?', requestedSchema: { type: 'object', properties: {} } };

async function startCall(context) {
  const held = heldTool('t');
  const result = new ToolRegistry().register(held.tool).execute('t', {}, context);
  return { result, call: await held.started, finish: held.finish };
}

test('a call times out after 60 s', async () => {
  const { result, call } = await startCall();
  await pass(59);
  expect(call.signal.aborted).toBe(false);
  await pass(1);
  expect([(await result).error.code, call.signal.aborted]).toEqual(['TIMEOUT', true]);
});

test('progress extends the deadline, up to 10 minutes', async () => {
  const { result, call } = await startCall();
  for (let step = 1; step <= 11; step++) {
    await pass(50);
    call.progress(step);
  }
  await pass(49);
  expect(call.signal.aborted).toBe(false);
  await pass(1);
  expect((await result).error.message).toContain('limit of 10 minutes');
});

test('the clock stands still during a question', async () => {
  const { call } = await startCall({
    elicit: () => new Promise((answer) => setTimeout(answer, 300_000, { action: 'accept' })),
  });
  await pass(30);
  const answer = call.elicit(QUESTION);
  await pass(329);
  expect([await answer, call.signal.aborted]).toEqual([{ action: 'accept' }, false]);
  await pass(1);
  expect(call.signal.reason.code).toBe('TIMEOUT');
});

test('a question waits 10 minutes at most', async () => {
  const { call } = await startCall({ elicit: () => new Promise(() => {}) });
  const refusal = call.elicit(QUESTION).catch((error) => error.message);
  await pass(600);
  expect(await refusal).toContain('no answer');
});

test('a finished call leaves no timer', async () => {
  const { result, finish } = await startCall();
  finish(1);
  expect([(await result).data, vi.getTimerCount()]).toEqual([1, 0]);
});

test("the caller's signal cancels a running call, and keeps a new one from starting", async () => {
  const controller = new AbortController();
  const { result, call } = await startCall({ signal: controller.signal });
  controller.abort();
  expect([(await result).error.code, call.signal.aborted]).toEqual(['CANCELLED', true]);

  const handler = vi.fn();
  await new ToolRegistry().register(echoTool('t', { handler })).execute('t', {}, { signal: controller.signal });
  expect(handler).not.toHaveBeenCalled();
});

test('a rate limit counts each caller for a minute, under both spellings', async () => {
  const registry = new ToolRegistry().register(echoTool('a.b', { metadata: { rateLimit: 1 } }));
  const errorFor = async (userId, name = 'a.b') => (await registry.execute(name, {}, { userId })).error;
  expect(await errorFor('one')).toBeUndefined();
  await pass(20);
  expect(await errorFor('one', 'a_b')).toMatchObject({ code: 'RATE_LIMITED', retryAfter: 40 });
  expect(await errorFor('two')).toBeUndefined();
  await pass(40);
  expect(await errorFor('one')).toBeUndefined();
});

test('a result waits 5 s for a hook that hangs', async () => {
  const registry = new ToolRegistry().register(echoTool('t')).use({ after: () => new Promise(() => {}) });
  registry.inventory.log = { error: vi.fn() };
  const answered = vi.fn();
  registry.execute('t').then(answered);
  await pass(4.9);
  expect(answered).not.toHaveBeenCalled();
  await pass(0.1);
  expect(answered.mock.calls[0][0].success).toBe(true);
});

test.each([
  [20, /field19: is required$/],
  [21, /field19: is required; and 1 more$/],
])('of %i bad fields, 20 are named', async (length, ending) => {
  const inputSchema = { type: 'object', required: Array.from({ length }, (_, index) => `field${index}`) };
  const { error } = await new ToolRegistry().register(echoTool('t', { inputSchema })).execute('t');
  expect(error.message).toMatch(ending);
});

test('the rate of 100,000 callers is counted, and the next is refused until a window ends', () => {
  const limiter = new MemoryLimiter();
  const take = (caller, now = 0) => limiter.take(String(caller), 1, now, String(caller));
  for (let caller = 0; caller < 100_000; caller++) take(caller);
  expect(() => take('one more')).toThrow('limits is full');
  expect(() => take(0, 59_999)).toThrow('used up');
  expect(() => take('one more', 61_000)).not.toThrow();
});

test('a caller who fills the table of rates shuts nobody out, and gains no call', () => {
  const limiter = new MemoryLimiter();
  const take = (owner, tool, now = 0) => limiter.take(`${tool} ${owner}`, 1, now, owner);
  take('quiet', 0);
  for (let tool = 1; tool < 100_000; tool++) take('greedy', tool);
  expect(() => take('greedy', 0)).toThrow('limits is full');
  take('late', 0);
  expect(() => take('quiet', 0)).toThrow('used up');
  take('quiet', 1);
  expect(() => take('greedy', 1, 59_999)).toThrow('Try again in 1 s');
  expect(() => take('greedy', 1, 61_000)).not.toThrow();
});

test.each([
  [512, true],
  [513, false],
])('a tracestate of %i characters is passed on: %s', (length, isKept) => {
  const traceparent = `00-${'1'.repeat(32)}-${'1'.repeat(16)}-01`;
  expect('tracestate' in traceContextIn({ traceparent, tracestate: 'a='.padEnd(length, 'b') })).toBe(isKept);
});

test('an input may hold 1,000,000 values', async () => {
  const registry = new ToolRegistry().register(echoTool('t', { handler: () => ({ success: true }) }));
  // The object and the array are values too.
  const codeFor = async (values) => (await registry.execute('t', { a: Array(values - 2).fill(0) })).error?.code;
  expect([await codeFor(1_000_000), await codeFor(1_000_001)]).toEqual([undefined, 'TOO_LARGE']);
});
