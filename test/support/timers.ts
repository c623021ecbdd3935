import { onTestFinished, vi } from 'vitest';

const LONGEST_DELAY_MS = 2 ** 31 - 1;

/**
 * Changes the delay of chosen `setTimeout` calls until the test ends. `delayOf(ms)` returns the new delay, or `Infinity`
 * to hold the timer. Unlike a fake clock, this leaves the timeouts of real connections alone.
 */
export function adjustTimers(delayOf) {
  const { setTimeout: start, clearTimeout: clear } = globalThis;
  const held = new Map();
  const spies = [
    vi.spyOn(globalThis, 'setTimeout').mockImplementation((action, ms, ...args) => {
      const delay = delayOf(ms);
      if (delay !== Infinity) return start(action, delay, ...args);
      const timer = start(action, LONGEST_DELAY_MS).unref();
      held.set(timer, { ms, run: () => action(...args) });
      return timer;
    }),
    vi.spyOn(globalThis, 'clearTimeout').mockImplementation((timer) => {
      held.delete(timer);
      clear(timer);
    }),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });

  /** Waits for a held timer whose delay `matches`. Resolves to its delay in `ms`, and a function to `run` it. */
  async function take(matches) {
    const find = () => [...held].find(([, { ms }]) => matches(ms));
    const [timer, taken] = await vi.waitUntil(find, { timeout: 10_000, interval: 10 });
    clearTimeout(timer);
    return taken;
  }
  return { take, fire: async (matches) => (await take(matches)).run() };
}
