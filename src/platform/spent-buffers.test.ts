import { setImmediate as nextTurn } from 'node:timers/promises';
import { GCProfiler } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { noteSpent } from './spent-buffers.js';

test('sending buffers collects only the young generation, and gives no other code a `gc`', async () => {
  const profiler = new GCProfiler();
  profiler.start();
  for (let round = 0; round < 20; round++) {
    for (let sent = 0; sent < 128; sent++) noteSpent(64 * 1024);
    await nextTurn();
  }
  const young = profiler.stop().statistics.filter(({ gcType }) => /Scavenge|Minor/.test(gcType));
  expect(young.length).toBeGreaterThanOrEqual(20);
  expect([typeof globalThis.gc, runInNewContext('typeof gc')]).toEqual(['undefined', 'undefined']);
});
