import { ToolError } from './errors.js';

/** Work that can be cancelled until it ends. */
export class Cancellation {
  readonly #listeners: ((reason: ToolError) => void)[] = [];
  #controller: AbortController | undefined;
  #reason: ToolError | undefined;
  #isOver = false;

  /** Made on first use: an `AbortController` costs more than the rest of a small call. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#reason) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  stop(reason?: ToolError): void {
    if (this.#isOver) return;
    this.end();
    this.#reason = reason ?? new ToolError('CANCELLED', 'The caller cancelled the call.');
    for (const listener of this.#listeners.splice(0)) listener(this.#reason);
    this.#controller?.abort(this.#reason);
  }

  /** A cheaper `signal`. Returns the function that stops listening. */
  onStop(listener: (reason: ToolError) => void): () => void {
    this.throwIfStopped();
    return listen(this.#listeners, listener);
  }

  /** Stops when `leader` does, for the same reason. Returns the function that stops following. */
  follow(leader: Cancellation): () => void {
    if (leader.#reason) this.stop(leader.#reason);
    return listen(leader.#listeners, (reason) => this.stop(reason));
  }

  throwIfStopped(): void {
    if (this.#reason) throw this.#reason;
  }

  end(): void {
    this.#isOver = true;
  }
}

export function listen<Listener>(listeners: Listener[], listener: Listener): () => void {
  listeners.push(listener);
  return () => {
    const index = listeners.indexOf(listener);
    if (index !== -1) listeners.splice(index, 1);
  };
}
