// The rule for every limit that callers share: when it is reached, the caller who uses the most waits or is evicted
// first.
import type { Cancellation } from './cancellation.js';
import { ToolError } from './errors.js';

/** Up to this many empty accounts are kept, because a busy caller's account is empty between calls. */
const MAX_EMPTY_ACCOUNTS = 1000;

/** What one caller holds, oldest first. */
interface Account {
  held: number;
  first: Holding | undefined;
  last: Holding | undefined;
}

/** A part of a `FairShare`, until it is released or evicted. */
export class Holding {
  amount = 0;
  previous: Holding | undefined;
  next: Holding | undefined;
  isHeld = true;

  constructor(
    private readonly share: FairShare,
    readonly account: Account,
    readonly evict: (() => void) | undefined,
  ) {
    this.#link();
  }

  /** Returns whether there was room. If not, the amount is unchanged. */
  resize(amount: number): boolean {
    const more = amount - this.amount;
    if (!this.isHeld || (more > 0 && !this.share.makeRoom(this, more))) return false;
    this.#count(more);
    return true;
  }

  /** Marks the holding as recently used, so that it is the last of its caller's holdings to be evicted. */
  touch(): void {
    if (!this.isHeld) return;
    this.#unlink();
    this.#link();
  }

  /** Calling this twice is harmless. */
  release(): void {
    if (!this.isHeld) return;
    this.isHeld = false;
    this.#count(-this.amount);
    this.#unlink();
  }

  #count(more: number): void {
    this.amount += more;
    this.account.held += more;
    this.share.held += more;
  }

  #link(): void {
    const { account } = this;
    this.previous = account.last;
    if (account.last) account.last.next = this;
    else account.first = this;
    account.last = this;
  }

  #unlink(): void {
    const { account, previous, next } = this;
    if (previous) previous.next = next;
    else account.first = next;
    if (next) next.previous = previous;
    else account.last = previous;
    this.previous = this.next = undefined;
  }
}

/** A bound on slots, bytes or the like. A lone caller can use all of it. */
export class FairShare {
  held = 0;
  readonly #accounts = new Map<string, Account>();
  #sweepAt = MAX_EMPTY_ACCOUNTS;

  /**
   * `whenFull` says what happens when the largest user asks for more: the request is refused, or that user's oldest
   * holding is evicted.
   */
  constructor(
    readonly capacity: number,
    private readonly whenFull: 'refuse' | 'evict own' = 'refuse',
  ) {}

  heldBy(owner: string): number {
    return this.#accounts.get(owner)?.held ?? 0;
  }

  /**
   * Returns `undefined` if there is no room. `evict` is called to free the resource when a smaller user needs the room.
   */
  take(owner: string, amount: number, evict?: () => void): Holding | undefined {
    const holding = new Holding(this, this.#accountOf(owner), evict);
    if (holding.resize(amount)) return holding;
    holding.release();
    return undefined;
  }

  /** @internal */
  makeRoom(asker: Holding, more: number): boolean {
    if (asker.amount + more > this.capacity) return false;
    while (this.held + more > this.capacity) {
      const victim = this.#victimFor(asker, more);
      if (!victim) return false;
      victim.release();
      victim.evict?.();
    }
    return asker.isHeld;
  }

  #victimFor(asker: Holding, more: number): Holding | undefined {
    const oldestOf = ({ first }: Account): Holding | undefined => {
      let holding = first;
      while (holding && (holding === asker || !holding.evict || holding.amount === 0)) holding = holding.next;
      return holding;
    };
    let most = asker.account.held + more;
    let victim: Holding | undefined;
    for (const account of this.#accounts.values()) {
      const oldest = account.held > most ? oldestOf(account) : undefined;
      if (oldest) [most, victim] = [account.held, oldest];
    }
    if (victim || this.whenFull === 'refuse') return victim;
    // If all callers hold the same amount, a new caller with nothing to evict still gets in.
    return oldestOf(asker.account) ?? [...this.#accounts.values()].map(oldestOf).find(Boolean);
  }

  #accountOf(owner: string): Account {
    const known = this.#accounts.get(owner);
    if (known) return known;
    if (this.#accounts.size >= this.#sweepAt) {
      for (const [name, { first }] of this.#accounts) if (!first) this.#accounts.delete(name);
      this.#sweepAt = 2 * this.#accounts.size + MAX_EMPTY_ACCOUNTS;
    }
    const account = { held: 0, first: undefined, last: undefined };
    this.#accounts.set(owner, account);
    return account;
  }
}

/** Runs a few jobs at a time. The next turn goes to the waiting caller who has the fewest running. */
export class FairQueue {
  readonly #running: FairShare;
  readonly #places: FairShare;
  /** The waiting callers, starting with the caller whose last turn was longest ago. */
  readonly #waiting = new Map<string, Set<() => void>>();

  /**
   * `what` completes the message "Too many … are waiting". While `keepsOneBack` returns true, the last slot is reserved
   * for a caller with no running job.
   */
  constructor(
    size: number,
    maxWaiting: number,
    private readonly what: string,
    private readonly keepsOneBack?: () => boolean,
  ) {
    this.#running = new FairShare(size);
    this.#places = new FairShare(maxWaiting);
  }

  /** A call that is stopped leaves the queue at once. */
  async run<T>(owner: string, call: Pick<Cancellation, 'onStop'>, job: () => Promise<T>): Promise<T> {
    const turn = this.#mayStart(owner) ? (this.#running.take(owner, 1) as Holding) : await this.#wait(owner, call);
    try {
      return await job();
    } finally {
      turn.release();
      this.#startNext();
    }
  }

  #mayStart(owner: string): boolean {
    const free = this.#running.capacity - this.#running.held;
    return free > (this.#running.heldBy(owner) > 0 && this.keepsOneBack?.() ? 1 : 0);
  }

  #wait(owner: string, call: Pick<Cancellation, 'onStop'>): Promise<Holding> {
    return new Promise((resolve, reject) => {
      const queue = this.#waiting.get(owner) ?? new Set();
      const leave = (): void => {
        stopListening();
        place?.release();
        if (queue.delete(start) && queue.size === 0) this.#waiting.delete(owner);
      };
      const fail = (reason: unknown): void => {
        leave();
        reject(reason);
      };
      const start = (): void => {
        leave();
        resolve(this.#running.take(owner, 1) as Holding);
      };
      const refuse = (): void =>
        fail(new ToolError('UNAVAILABLE', `Too many ${this.what} are waiting. Try again.`, { retryAfter: 1 }));
      const stopListening = call.onStop(fail);
      const place = this.#places.take(owner, 1, refuse);
      if (place) this.#waiting.set(owner, queue.add(start));
      else refuse();
    });
  }

  #startNext(): void {
    let next: [string, Set<() => void>] | undefined;
    for (const waiting of this.#waiting) {
      if (!next || this.#running.heldBy(waiting[0]) < this.#running.heldBy(next[0])) next = waiting;
    }
    if (!next || !this.#mayStart(next[0])) return;
    const [owner, queue] = next;
    this.#waiting.delete(owner);
    this.#waiting.set(owner, queue);
    const [start] = queue;
    start?.();
  }
}
