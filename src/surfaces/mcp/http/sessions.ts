import { randomUUID } from 'node:crypto';
import { ownerOf, type Principal } from '../../../core/access/principal.js';
import { audienceOf } from '../../../core/access/rule.js';
import { FairCache } from '../../../core/fair-cache.js';
import { INVALID_REQUEST } from '../../../platform/mcp-protocol.js';
import { InFlight } from '../in-flight.js';
import { RpcError } from '../jsonrpc.js';
import type { LegacySession } from '../legacy/session.js';

const MAX_IDLE_SESSIONS = 10_000;
/** This is long because many clients don't start a new session by themselves when theirs has expired. */
const IDLE_MS = 24 * 60 * 60 * 1000;
const SWEEP_MS = 60 * 60 * 1000;

export interface HttpSession {
  readonly id: string;
  readonly session: LegacySession;
  readonly inFlight: InFlight;
  openStreams: number;
}

/** Most clients never end their session, so a session with no open stream expires or is evicted for newer ones. */
export class Sessions {
  readonly #streaming = new Map<string, HttpSession>();
  readonly #idle = new FairCache<HttpSession>(MAX_IDLE_SESSIONS, ({ session }) => session.close());
  /** The cache notices an expired session only on lookup, so a timer removes the rest. */
  readonly #sweeper = setInterval(() => this.#idle.purgeExpired(), SWEEP_MS).unref();

  constructor(private readonly idPrefix = '') {}

  add(session: LegacySession): string {
    const id = this.idPrefix + randomUUID();
    this.#rest({ id, session, inFlight: new InFlight(), openStreams: 0 });
    return id;
  }

  /**
   * Another caller's session is reported as unknown. So is a session opened before the caller's roles changed, because
   * its notifications are still filtered by the old roles.
   */
  get(id: string, principal: Principal): HttpSession {
    const found = this.#idle.get(id, IDLE_MS) ?? this.#streaming.get(id);
    const owner = found?.session.owner;
    if (
      found &&
      owner &&
      (owner === principal || (ownerOf(owner) === ownerOf(principal) && audienceOf(owner) === audienceOf(principal)))
    )
      return found;
    throw new RpcError(INVALID_REQUEST, 'This session has ended. Send "initialize" to start another.', {
      httpStatus: 404,
    });
  }

  /** Keeps a session alive while a stream is open. Call the returned function when the stream closes. */
  keep(held: HttpSession): () => void {
    held.openStreams++;
    this.#streaming.set(held.id, held);
    this.#idle.delete(held.id);
    return () => {
      if (--held.openStreams === 0 && this.#streaming.delete(held.id)) this.#rest(held);
    };
  }

  end({ id, session, inFlight }: HttpSession): void {
    this.#streaming.delete(id);
    this.#idle.delete(id);
    inFlight.cancelAll();
    session.close();
  }

  close(): void {
    clearInterval(this.#sweeper);
    for (const { session } of [...this.#streaming.values(), ...this.#idle.clear()]) session.close();
    this.#streaming.clear();
  }

  #rest(held: HttpSession): void {
    this.#idle.set(ownerOf(held.session.owner), held.id, held, 1, IDLE_MS);
  }
}
