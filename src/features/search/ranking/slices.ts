import { setImmediate as letOthersRun } from 'node:timers/promises';

const SLICE_MS = 2;
const QUIET_MS = 500;

/** Maps in slices of a few milliseconds, so that work on a large catalogue does not block calls. */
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

/** Runs only the last job of a burst. The timer does not keep the process alive. */
export function debounced(): (work: () => Promise<unknown>) => void {
  let timer: NodeJS.Timeout | undefined;
  return (work) => {
    clearTimeout(timer);
    // The error is ignored here, because the search that needs the result will get the same error.
    timer = setTimeout(() => work().catch(() => {}), QUIET_MS).unref();
  };
}
