import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { unpack } from './batch.js';
import { AuditQueue } from './queue.js';

const entry = (at, size = 0) => ({ at, kind: 'tool', name: 't', outcome: 'OK', arguments: 'é\n€'.repeat(size) });

function open() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const store = { isDown: false, entries: [], errors: [] };
  const write = async (batches) => {
    await new Promise((resolve) => process.nextTick(resolve));
    if (store.isDown) throw new Error('down');
    store.entries.push(...batches.flatMap(({ packed }) => unpack(packed)));
  };
  return { store, queue: new AuditQueue(write, { error: (message) => store.errors.push(message) }) };
}

test('each entry is written once and in order, whatever the outages', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.oneof(fc.nat(10_000), fc.constant(100_000)), fc.nat(600), fc.boolean())),
      async (steps) => {
        const { store, queue } = open();
        for (const [index, [size, waitMs, isDown]] of steps.entries()) {
          store.isDown = isDown;
          queue.add(entry(index, size));
          await vi.advanceTimersByTimeAsync(waitMs);
        }
        store.isDown = false;
        await queue.close();
        expect(store.entries).toEqual(steps.map(([size], index) => entry(index, size)));
      },
    ),
  ));

test('a full queue drops entries, and the log says how many', async () => {
  const { store, queue } = open();
  store.isDown = true;
  const addKilobytes = (count) => {
    for (let at = 0; at < count / 10; at++) queue.add({ ...entry(at), arguments: randomBytes(10_000).toString('hex') });
  };
  addKilobytes(14_000);
  expect(queue.dropped).toBe(0);
  addKilobytes(4000);
  await vi.advanceTimersByTimeAsync(5000);
  store.isDown = false;
  await vi.advanceTimersByTimeAsync(5000);
  const gap = store.entries.pop();
  expect(gap).toMatchObject({ kind: 'gap', count: 1800 - store.entries.length });
  expect(store.errors.at(-1)).toBe(`${queue.dropped} audit entries were dropped.`);
});

test('what is still unwritten at the end is reported', async () => {
  const { store, queue } = open();
  store.isDown = true;
  queue.add(entry(0));
  await queue.close();
  expect(store.errors.at(-1)).toBe('1 audit entries could not be written, and are lost.');
});
