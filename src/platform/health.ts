import { messageOf, ToolError } from '../core/errors.js';
import { Backoff, TO_TRY_AGAIN } from './backoff.js';
import type { Host } from './plugin.js';

/**
 * Tracks the `problem` of a source that has no persistent connection. `check` runs at startup, after a call that
 * suggests a change, and repeatedly while it fails. A healthy source is not polled, so an idle database can sleep.
 */
export class Health {
  problem: string | undefined;
  /** Settles when the first check has ended. */
  readonly checked: Promise<void>;
  readonly #backoff = new Backoff(TO_TRY_AGAIN);
  #state: 'idle' | 'checking' | 'closed' = 'idle';

  constructor(
    private readonly check: () => Promise<unknown>,
    private readonly host: Pick<Host, 'redactor' | 'changed'>,
  ) {
    this.checked = this.#examine();
  }

  /**
   * Passes a call's outcome through. A failure only triggers a check, so one broken connection is not reported as an
   * outage.
   */
  async watch<T>(call: Promise<T>): Promise<T> {
    try {
      const value = await call;
      if (this.problem) void this.#examine();
      return value;
    } catch (thrown) {
      const isOutage = thrown instanceof ToolError && ['UNAVAILABLE', 'REFUSED', 'TIMEOUT'].includes(thrown.code);
      if (isOutage && !this.problem) void this.#examine();
      throw thrown;
    }
  }

  close(): void {
    this.#state = 'closed';
    this.#backoff.cancel();
  }

  async #examine(): Promise<void> {
    if (this.#state !== 'idle') return;
    this.#state = 'checking';
    this.#backoff.cancel();
    const problem = await this.check().then(
      () => undefined,
      (thrown) => this.host.redactor.forLog(messageOf(thrown)),
    );
    if (this.#state === 'checking') this.#settle(problem);
  }

  #settle(problem: string | undefined): void {
    this.#state = 'idle';
    if (problem) this.#backoff.retry(() => this.#examine());
    else this.#backoff.reset();
    if (problem === this.problem) return;
    this.problem = problem;
    this.host.changed();
  }
}
