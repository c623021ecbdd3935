import { setImmediate as letOthersRun } from 'node:timers/promises';

const SLICE_MS = 4;

/** Maps a few milliseconds at a time, so that work on a large catalogue holds up no call. */
export async function mapInSlices<T, U>(items: readonly T[], map: (item: T, position: number) => U): Promise<U[]> {
  const mapped: U[] = [];
  let pauseAt = performance.now() + SLICE_MS;
  for (const item of items) {
    if (performance.now() > pauseAt) {
      await letOthersRun();
      pauseAt = performance.now() + SLICE_MS;
    }
    mapped.push(map(item, mapped.length));
  }
  return mapped;
}
