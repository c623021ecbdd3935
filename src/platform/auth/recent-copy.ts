import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../core/async.js';
import { ToolError } from '../../core/errors.js';

const READ_DEADLINE_MS = 5000;

interface CopyTimes {
  /** The minimum time between two reads, however many callers ask. */
  readonly gapMs: number;
  readonly refreshAfterMs: number;
  /** A copy older than this is never used, even if a refresh fails. */
  readonly trustForMs: number;
}

/** Caches a remote value. It refreshes only when asked for the value, so an idle gateway sends no requests. */
export class RecentCopy<T> {
  #copy: T | undefined;
  #copiedAt = Number.NEGATIVE_INFINITY;
  #triedAt = Number.NEGATIVE_INFINITY;
  #queued: Promise<T> | undefined;

  constructor(
    private readonly what: string,
    private readonly read: (last: T | undefined) => Promise<T>,
    private readonly times: CopyTimes,
  ) {}

  /** Returns the cached value unless it is too old, and starts a background refresh when one is due. */
  current(): T | undefined {
    const now = performance.now();
    if (now - this.#copiedAt > this.times.trustForMs) return undefined;
    if (!this.#queued && now - this.#triedAt > this.times.refreshAfterMs) this.next().catch(() => {});
    return this.#copy;
  }

  /** Resolves with a value that was read after this call. */
  next(): Promise<T> {
    this.#queued ??= sleep(Math.max(0, this.#triedAt + this.times.gapMs - performance.now())).then(() =>
      this.#copyNow(),
    );
    return this.#queued;
  }

  async #copyNow(): Promise<T> {
    const startedAt = performance.now();
    this.#triedAt = startedAt;
    this.#queued = undefined;
    const copy = await within(READ_DEADLINE_MS, this.read(this.#copy), () => {
      throw new ToolError('UNAVAILABLE', `${this.what} took over ${READ_DEADLINE_MS / 1000} s to read.`);
    });
    if (startedAt > this.#copiedAt) [this.#copy, this.#copiedAt] = [copy, startedAt];
    return this.#copy as T;
  }
}
