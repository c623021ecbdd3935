import type { Stoppable } from './engine.js';
import { unreachable } from './errors.js';
import { ConnectionQueue } from './queue.js';

/** A connection or a process that runs one statement at a time. */
export interface DatabaseSession {
  /** Prepares for a call. Rejects if the session has died. */
  begin(): Promise<void>;
  /** Clears the state that the call left, and lets the process exit. Rejects if the session can't be reused. */
  reset(): Promise<void>;
  /** Cancels any running statement and closes the session. It never rejects, and is safe to call twice. */
  end(): Promise<void>;
}

/** Gives each call its own session, and closes that session if the call is cancelled. */
export class SessionPool<S extends DatabaseSession> {
  readonly #queue: ConnectionQueue;
  readonly #open: () => S;
  readonly #idle: S[] = [];
  readonly #all = new Set<S>();
  #closed = false;

  constructor(size: number, open: () => S) {
    this.#queue = new ConnectionQueue(size);
    this.#open = open;
  }

  use<T>(call: Stoppable, work: (session: S) => Promise<T>): Promise<T> {
    return this.#queue.run(call, async () => {
      call.throwIfStopped();
      if (this.#closed) throw unreachable('it was closed');
      const session = await this.#take();
      let stopListening: (() => void) | undefined;
      try {
        stopListening = call.onStop(() => void session.end());
        return await work(session);
      } catch (error) {
        call.throwIfStopped();
        throw error;
      } finally {
        stopListening?.();
        await session.reset().then(
          () => this.#idle.push(session),
          () => this.#discard(session),
        );
      }
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#all].map((session) => this.#discard(session)));
  }

  async #take(): Promise<S> {
    for (;;) {
      const used = this.#idle.pop();
      const session = used ?? this.#open();
      this.#all.add(session);
      try {
        await session.begin();
        if (this.#closed) throw unreachable('it was closed');
        return session;
      } catch (error) {
        await this.#discard(session);
        if (!used || this.#closed) throw error;
      }
    }
  }

  #discard(session: S): Promise<void> {
    this.#all.delete(session);
    return session.end();
  }
}
