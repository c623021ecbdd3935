const SHORTEST_MS = 10_000;
const LONGEST_MS = 24 * 3_600_000;
/** For lists that are stale at once, which is what most servers say of lists that seldom change. */
const USUAL_MS = 5 * 60_000;
const JITTER = 0.1;

export function lifetimeOf(ttlMs: number): number {
  return ttlMs > 0 ? Math.min(Math.max(ttlMs, SHORTEST_MS), LONGEST_MS) : USUAL_MS;
}

/** Says when the lifetime of a server's lists has ended. While no reading succeeds, it says so ever less often. */
export class Freshness {
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly stale: () => void) {}

  /** With no lifetime, the lists are good until the server says otherwise. */
  renew(lifetimeMs: number | undefined): void {
    this.stop();
    if (lifetimeMs !== undefined) this.#wait(lifetimeMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #wait(ms: number): void {
    const end = (): void => {
      this.#wait(Math.min(2 * ms, USUAL_MS));
      this.stale();
    };
    this.#timer = setTimeout(end, ms * (1 + JITTER * Math.random())).unref();
  }
}
