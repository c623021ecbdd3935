interface Pauses {
  readonly firstMs: number;
  readonly longestMs: number;
}

/** For a lost connection. It starts short, since callers are waiting. */
export const TO_RECONNECT: Pauses = { firstMs: 100, longestMs: 30_000 };
/** For a check or a download that has failed. */
export const TO_TRY_AGAIN: Pauses = { firstMs: 1000, longestMs: 60_000 };

/** If the last attempt worked for this long, the next failure starts again from the shortest delay. */
const RESET_AFTER_MS = 10_000;

/** Exponential backoff: the delay doubles with each consecutive failure. */
export class Backoff {
  #nextMs: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly pauses: Pauses) {
    this.#nextMs = pauses.firstMs;
  }

  /** `lastedMs` is how long the connection or service worked before this failure. */
  retry(attempt: () => void, lastedMs = 0): void {
    if (lastedMs >= RESET_AFTER_MS) this.reset();
    this.cancel();
    this.#timer = setTimeout(attempt, this.#nextMs).unref();
    this.#nextMs = Math.min(this.#nextMs * 2, this.pauses.longestMs);
  }

  reset(): void {
    this.#nextMs = this.pauses.firstMs;
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }
}
