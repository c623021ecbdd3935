import { expect, test } from 'vitest';
import { SessionPool } from './sessions.js';

test('10,000 calls may wait, and no more', async () => {
  const pool = new SessionPool(1, () => ({ async begin() {}, async reset() {}, async end() {} }));
  const call = { onStop: () => () => {}, throwIfStopped() {} };
  const outcomes = await Promise.allSettled(Array.from({ length: 10_001 }, () => pool.use(call, async () => {})));
  expect(outcomes.filter(({ reason }) => reason)).toMatchObject([{ reason: { code: 'UNAVAILABLE' } }]);
});
