// BENCH_SEED determines every generated input. Child processes inherit it.
import { createHash, randomInt } from 'node:crypto';

process.env.BENCH_SEED ||= String(randomInt(1e9));
export const SEED = process.env.BENCH_SEED;

/** Makes the same choices for the same seed and label, in any process. */
export function randomFor(label) {
  let state = createHash('sha256').update(`${SEED} ${label}`).digest().readUInt32LE();
  const between = (least, most) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return least + Math.floor((state / 2 ** 32) * (most - least + 1));
  };
  return { between, pick: (choices) => choices[between(0, choices.length - 1)] };
}
