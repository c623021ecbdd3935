import { messageOf, ToolError } from '../core/errors.js';
import type { SourceHost } from '../core/ports/source.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

/**
 * Keeps the `problem` of a source that holds no connection of its own to watch. `check` runs at once, after a call that
 * suggests a change, and again and again while it fails. A source that works is left alone, so a database may sleep.
 */
export class Health {
  problem: string | undefined;
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;
  #state: 'idle' | 'checking' | 'closed' = 'idle';

  constructor(
    private readonly check: () => Promise<unknown>,
    private readonly host: Pick<SourceHost, 'redactor' | 'changed'>,
  ) {
    void this.#examine();
  }

  /** Gives a call's outcome as it is. Only the check decides, so that one broken connection doesn't count as an outage. */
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
    clearTimeout(this.#retry);
  }

  async #examine(): Promise<void> {
    if (this.#state !== 'idle') return;
    this.#state = 'checking';
    clearTimeout(this.#retry);
    const problem = await this.check().then(
      () => undefined,
      (thrown) => this.host.redactor.text(messageOf(thrown)),
    );
    if (this.#state === 'checking') this.#settle(problem);
  }

  #settle(problem: string | undefined): void {
    this.#state = 'idle';
    if (problem) {
      const wait = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
      this.#retry = setTimeout(() => this.#examine(), wait).unref();
    } else this.#failures = 0;
    if (problem === this.problem) return;
    this.problem = problem;
    this.host.changed();
  }
}
