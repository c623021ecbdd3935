import { ownerOf } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import type { ToolError } from '../../core/errors.js';
import { ServiceError } from './errors.js';

/** Unsubscribing does nothing, because the next step's listener replaces the previous listener. */
const keepListening = (): void => {};

/** One request's deadline and cancellation, over all its steps. It costs one timer and no `AbortController`. */
export class Deadline {
  /** The caller whose share of bytes in flight the response counts against. */
  readonly owner: string | undefined;
  readonly #endsAt: number;
  readonly #timer: NodeJS.Timeout;
  readonly #stopListening: (() => void) | undefined;
  #interrupt: ((reason: ToolError) => void) | undefined;
  #reason: ToolError | undefined;

  constructor(name: string, timeoutMs: number, call?: Call) {
    this.#stopListening = call?.onStop((reason) => this.#stop(reason));
    this.owner = call && ownerOf(call.principal);
    this.#endsAt = performance.now() + timeoutMs;
    this.#timer = setTimeout(
      () => this.#stop(new ServiceError('TIMEOUT', `"${name}" did not answer within ${timeoutMs / 1000} s.`)),
      timeoutMs,
    );
  }

  get remainingMs(): number {
    return this.#endsAt - performance.now();
  }

  /** Registers how to abort the next step. Throws if the request has already timed out or been cancelled. */
  onStop(interrupt: (reason: ToolError) => void): () => void {
    if (this.#reason) throw this.#reason;
    this.#interrupt = interrupt;
    return keepListening;
  }

  /** Waits for shared work. A timeout or cancellation ends the wait, but not the work. */
  wait<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      work.then(resolve, reject);
      this.onStop(reject);
    });
  }

  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve, reject) => {
      this.onStop((reason) => {
        clearTimeout(timer);
        reject(reason);
      });
      const timer = setTimeout(resolve, milliseconds);
    });
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#stopListening?.();
  }

  #stop(reason: ToolError): void {
    this.#reason ??= reason;
    this.#interrupt?.(reason);
  }
}
