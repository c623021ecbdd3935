export const DEFAULT_TIMEOUT_MS = 60_000;
/** How long progress can keep a call alive, and how long a question waits for its answer. */
export const LONGEST_WAIT_MS = 600_000;

/** A call's timeout. Progress restarts it, and it pauses while the caller answers a question. */
export class Deadline {
  #timer: NodeJS.Timeout | undefined;
  #dueAt: number;
  #lastChanceAt: number;
  #pausedAt = 0;
  #pauses = 0;
  #cleared = false;

  constructor(
    private readonly timeoutMs: number,
    startedAt: number,
    private readonly expire: (reason: string) => void,
  ) {
    this.#dueAt = startedAt + timeoutMs;
    this.#lastChanceAt = startedAt + Math.max(timeoutMs, LONGEST_WAIT_MS);
    this.#wakeIn(timeoutMs);
  }

  /** Only moves the due time: the timer catches up when it fires, so frequent progress costs nothing. */
  extend(): void {
    const now = this.#pauses > 0 ? this.#pausedAt : performance.now();
    this.#dueAt = Math.min(now + this.timeoutMs, this.#lastChanceAt);
  }

  pause(): void {
    if (this.#pauses++ > 0) return;
    this.#pausedAt = performance.now();
    this.#wakeIn(LONGEST_WAIT_MS);
  }

  resume(): void {
    if (--this.#pauses > 0) return;
    const now = performance.now();
    this.#dueAt += now - this.#pausedAt;
    this.#lastChanceAt += now - this.#pausedAt;
    this.#wakeIn(this.#dueAt - now);
  }

  clear(): void {
    this.#cleared = true;
    clearTimeout(this.#timer);
  }

  #wakeIn(delayMs: number): void {
    clearTimeout(this.#timer);
    if (!this.#cleared) this.#timer = setTimeout(() => this.#wake(), Math.max(1, Math.ceil(delayMs)));
  }

  #wake(): void {
    const remainingMs = this.#dueAt - performance.now();
    if (this.#pauses > 0) this.expire('The question got no answer in 10 minutes. Call again.');
    else if (remainingMs > 0) this.#wakeIn(remainingMs);
    else if (this.#dueAt === this.#lastChanceAt && this.timeoutMs < LONGEST_WAIT_MS) {
      this.expire('The call ran for the limit of 10 minutes. Ask for less, or raise its `timeout` in `overrides`.');
    } else {
      this.expire(`No result after ${this.timeoutMs / 1000} s. Try again, or raise the \`timeout\` in \`overrides\`.`);
    }
  }
}
