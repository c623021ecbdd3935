import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { createGateway, ToolRegistry } from 'toolyard';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cacheKey } from '../../core/call-cache.js';

/** Tools `read` and `write`, which say how many times they have run. */
async function cached(overrides, work = () => {}) {
  let runs = 0;
  const handler = async (input, context) => {
    const run = ++runs;
    return (await work(input, context)) ?? { success: true, data: { run } };
  };
  const registry = new ToolRegistry().register(
    { name: 'read', description: '', annotations: { readOnlyHint: true }, handler },
    { name: 'write', description: '', handler },
  );
  const gateway = await createGateway({ registry, overrides });
  onTestFinished(() => gateway.close());
  const run = async (...call) => (await registry.execute(...call)).data?.run;
  return { registry, run, twice: async (name) => [await run(name), await run(name)], runs: () => runs };
}

test('nothing is cached unless asked, and a pattern caches only what reads', async () => {
  expect(await (await cached({})).twice('read')).toEqual([1, 2]);
  expect(await (await cached({ '*': { cache: '1m' } })).twice('read')).toEqual([1, 1]);
  expect(await (await cached({ '*': { cache: '1m' } })).twice('write')).toEqual([1, 2]);
  expect(await (await cached({ write: { cache: '1m' } })).twice('write')).toEqual([1, 1]);
  expect(await (await cached({ read: { cache: false }, '*': { cache: '1m' } })).twice('read')).toEqual([1, 2]);
});

test.each(['false', 'true', 1, {}])('a hint of %j is not read-only, for the cache or a hook', async (readOnlyHint) => {
  const { registry, twice } = await cached({ '*': { cache: '1m' } });
  let runs = 0;
  const handler = () => ({ success: true, data: { run: ++runs } });
  registry.register({ name: 'odd', description: '', annotations: { title: 'Odd', readOnlyHint }, handler });
  const before = vi.fn();
  registry.use({ before });
  expect(await twice('odd')).toEqual([1, 2]);
  expect(before.mock.calls[0][0].annotations).toEqual({ title: 'Odd' });
});

test('a result is for one caller and one input, and expires', async () => {
  const { run } = await cached({ read: { cache: '1m' }, write: { cache: '20ms' } });
  expect(await run('read', { a: 1, b: 2 }, { userId: 'one' })).toBe(1);
  expect(await run('read', { b: 2, a: 1 }, { userId: 'one' })).toBe(1);
  expect(await run('read', { a: 1, b: 2 }, { userId: 'two' })).toBe(2);
  expect(await run('read', { a: 1, b: 2 }, { principal: { id: 'one', via: 'key', roles: [] } })).toBe(3);
  expect(await run('read', { a: 1, b: 3 }, { userId: 'one' })).toBe(4);
  expect(await run('write')).toBe(5);
  await vi.waitFor(async () => expect(await run('write')).toBe(6));
});

test('a hit says so, and is a copy', async () => {
  const { registry } = await cached({ read: { cache: '1m' } });
  (await registry.execute('read')).data.run = 'edited';
  expect(await registry.execute('read')).toMatchObject({ data: { run: 1 }, metadata: { cached: true } });
});

test.each([
  ['a failure', () => ({ success: false, error: { code: 'NO', message: 'No.' } })],
  ['a thrown error', () => Promise.reject(new Error('No.'))],
  ['a result past the size limit', () => ({ success: true, data: 'x'.repeat(5_000_000) })],
])('%s is shared in flight, but not kept', async (_, work) => {
  const { run, runs } = await cached({ read: { cache: '1m' } }, work);
  await Promise.all([run('read'), run('read'), run('read')]);
  expect(runs()).toBe(1);
  await run('read');
  expect(runs()).toBe(2);
});

test("a caller who leaves doesn't fail the others that wait for its call", async () => {
  const { run } = await cached({ read: { cache: '1m' } }, (_, { metadata }) => metadata.hang && new Promise(() => {}));
  const leaving = new AbortController();
  const calls = [run('read', {}, { signal: leaving.signal, metadata: { hang: true } }), run('read'), run('read')];
  leaving.abort();
  expect(await Promise.all(calls)).toEqual([undefined, 2, 2]);
});

test('a call that asks its user is neither kept nor shared', async () => {
  const ask = async (_, { listRoots }) => void (await listRoots(await undefined));
  const { run } = await cached({ read: { cache: '1m' } }, ask);
  const call = () => run('read', {}, { listRoots: async () => ({ roots: [] }) });
  expect([...(await Promise.all([call(), call()])), await call()]).toEqual([1, 2, 3]);
});

test('keys are equal exactly when the data is', () => {
  const leaves = fc.constantFrom(1, '1', 1n, null, 'null', true, '', ',', '","', new Date(1), '@1');
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 2 },
      leaves,
      fc.array(tie('data'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'a":1,"b'), tie('data'), { maxKeys: 2, noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(data, data, (a, b) => void expect(cacheKey(a) === cacheKey(b)).toBe(isDeepStrictEqual(a, b))),
    { numRuns: 3000 },
  );
  expect(cacheKey({ a: new Map([[1, 2]]) })).toBeUndefined();
});

test('what is kept holds no credential, whatever the redactor knows later', async () => {
  const { registry } = await cached({ read: { cache: '1m' } }, () => ({ success: true, data: 'a-token-that-expires' }));
  registry.inventory.redactor.hold('a-token-that-expires');
  await registry.execute('read');
  registry.inventory.redactor.release('a-token-that-expires');
  expect((await registry.execute('read')).data).toBe('[redacted]');
});
