import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { fail } from './checks.mjs';

const MEGABYTE = 2 ** 20;

/** How far each gauge may rise without counting as a leak. Pools and the allocator vary by about this much. */
const SLACK = { 'heap, MB': 4, 'buffers, MB': 12, 'resident, MB': 48, 'open files': 12, children: 0 };

export async function sample(child) {
  child.send('measure');
  const [{ heapUsed, external, rss }] = await once(child, 'message');
  const proc = `/proc/${child.pid}`;
  return {
    'heap, MB': heapUsed / MEGABYTE,
    'buffers, MB': external / MEGABYTE,
    'resident, MB': rss / MEGABYTE,
    'open files': readdirSync(`${proc}/fd`).length,
    children: readFileSync(`${proc}/task/${child.pid}/children`, 'utf8').split(' ').filter(Boolean).length,
  };
}

/** Compares the last third of the samples with the middle third. The first third is warm-up. */
export function checkFlat(samples) {
  const third = Math.floor(samples.length / 3);
  for (const [gauge, slack] of Object.entries(SLACK)) {
    const medianOf = (some) => some.map((sample) => sample[gauge]).sort((a, b) => a - b)[some.length >> 1];
    const [before, after] = [medianOf(samples.slice(-2 * third, -third)), medianOf(samples.slice(-third))];
    if (after > before + slack) fail(`Not flat: ${gauge} rose from ${before.toFixed(0)} to ${after.toFixed(0)}.`);
  }
}
