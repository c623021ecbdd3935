import { ToolError } from '../core/errors.js';

const MAX_RUNNING = 5000;
const MAX_BYTES = 256 * 1024 * 1024;
/** A few large uploads must not shut out ordinary calls. */
const SMALL_BYTES = 16 * 1024;

/** Counts the work in hand, to refuse more under overload or at shutdown, and to wait for the rest. */
export class Activity {
  #running = 0;
  #bytes = 0;
  #idle: Promise<void> | undefined;
  #onIdle: (() => void) | undefined;

  get draining(): boolean {
    return this.#idle !== undefined;
  }

  enter(): void {
    this.#running++;
  }

  /**
   * A request's body stays in memory for as long as it runs. Gives the amount to pass to `leave`.
   * `reserved` is what the same body has been given so far.
   */
  reserve(bytes: number, reserved = 0): number {
    if (bytes > SMALL_BYTES && this.#bytes + bytes - reserved > MAX_BYTES) throw overloaded();
    this.#bytes += bytes - reserved;
    return bytes;
  }

  /** Asked after `enter`. A quick refusal keeps memory flat, where a queue would not. */
  checkRoom(): void {
    if (this.draining) throw shuttingDown();
    if (this.#running > MAX_RUNNING) throw overloaded();
  }

  leave(bytes = 0): void {
    this.#bytes -= bytes;
    if (--this.#running === 0) this.#onIdle?.();
  }

  /** Resolves when all work has left. */
  drain(): Promise<void> {
    this.#idle ??= new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#running === 0) resolve();
    });
    return this.#idle;
  }
}

function overloaded(): ToolError {
  return new ToolError('UNAVAILABLE', 'The gateway is overloaded. Try again.', { retryAfter: 1 });
}

export function shuttingDown(): ToolError {
  return new ToolError('UNAVAILABLE', 'The gateway is shutting down. Try again.');
}
