import { within } from '../async.js';
import { portableName } from '../names.js';
import type { Offer } from './entry.js';

/** How long after a source starts a list waits for it. Clients are notified if the source arrives later. */
const LIST_WAIT_MS = 5000;
/** How long a request waits if only the starting source can answer it. */
const OWN_WAIT_MS = 30_000;

/** The sources that are still connecting. Each wait is `undefined` when there is nothing to wait for. */
export class Startup {
  readonly #pending = new Map<string, { done: Promise<unknown>; grace: Promise<unknown> }>();
  readonly #seen = new WeakSet<Promise<void>>();

  track(source: string, { starting }: Offer): void {
    if (!starting || this.#seen.has(starting)) return;
    this.#seen.add(starting);
    const done: Promise<unknown> = starting
      .catch(() => {})
      .then(() => this.#pending.get(source)?.done === done && this.#pending.delete(source));
    this.#pending.set(source, { done, grace: within(LIST_WAIT_MS, done) });
  }

  forList(source?: string): Promise<unknown> | undefined {
    if (this.#pending.size === 0) return undefined;
    if (source === undefined) return Promise.all([...this.#pending.values()].map(({ grace }) => grace));
    const pending = this.#pending.get(source);
    return pending && within(OWN_WAIT_MS, pending.done);
  }

  /** Waits for the source that an unknown name may belong to. */
  forName(name: string, source?: string): Promise<unknown> | undefined {
    return this.forList(source ?? [...this.#pending.keys()].find((candidate) => looksLikeNameOf(candidate, name)));
  }

  /** The sources that are still starting after a wait of at most `ms`. */
  async lateAfter(ms: number): Promise<string[]> {
    await within(ms, Promise.all([...this.#pending.values()].map(({ done }) => done)));
    return [...this.#pending.keys()];
  }

  /** Waits longer for every source, because a one-off command needs a complete list. */
  forAll(): Promise<unknown> {
    return Promise.all([...this.#pending.keys()].map((source) => this.forList(source)));
  }
}

export function looksLikeNameOf(source: string, name: string): boolean {
  return portableName(name).startsWith(`${portableName(source)}_`);
}
