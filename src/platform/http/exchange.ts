import { setTimeout as sleep } from 'node:timers/promises';
import { ToolError } from '../../core/errors.js';
import type { Holding } from '../../core/fair-share.js';
import { type Activity, overloaded, shuttingDown } from '../activity.js';
import { ByteCharge, SMALL_BYTES } from '../bytes-in-flight.js';
import { claimConnection, cutOffIfUnread } from './connection.js';
import type { RouteRequest, RouteResponse } from './messages.js';
import { pathOf, type Route } from './route.js';

const NO_ROOM_PAUSE_MS = 1000;
const MEGABYTE = 1024 * 1024;
/** About three times as long as a megabyte holds the thread. */
const PAUSE_MS_PER_MEGABYTE = 30;

const EXCHANGE = Symbol('exchange');
type Carrier = RouteRequest & { [EXCHANGE]?: Exchange };

export function exchangeOf(request: Carrier): Exchange | undefined {
  return request[EXCHANGE];
}

/** What one request holds of the bounds that callers share. If another caller needs that, its connection is cut. */
export class Exchange {
  readonly #cut: () => void;
  readonly #slot: Holding;
  #body: ByteCharge | undefined;
  #unread: ByteCharge | undefined;

  /** Throws if the caller gets no slot. */
  constructor(
    private readonly activity: Activity,
    private readonly owner: string,
    private readonly response: RouteResponse,
    readonly route: Route,
  ) {
    const request: Carrier = response.req;
    this.#cut = cut.bind(undefined, response);
    claimConnection(request.socket, owner);
    this.#slot = activity.admit(owner, this.#cut);
    request[EXCHANGE] = this;
  }

  get mustWait(): boolean {
    return !this.activity.pauses.isEmpty && this.#waitMs > 0;
  }

  async wait(): Promise<void> {
    // Each has a timer of its own, so that the first to go on can pause the rest again.
    while (this.mustWait) {
      await sleep(this.#waitMs);
      if (this.response.destroyed) throw new ToolError('CANCELLED', 'The caller left.');
      if (this.activity.draining) throw shuttingDown();
    }
  }

  /** A body stays in memory for as long as its request runs. Throws if there is no room. */
  holdBody(bytes: number): void {
    if (bytes <= SMALL_BYTES) return;
    this.#body ??= new ByteCharge(this.owner, this.#cut);
    this.#yieldAfter(bytes);
    if (this.#body.resize(bytes)) return;
    this.#body.release();
    throw overloaded();
  }

  /** Says whether `more` bytes may join those that the client has yet to read. */
  holdUnread(more: number): boolean {
    const { response } = this;
    const bytes = response.writableLength + more;
    if (bytes <= SMALL_BYTES || response.destroyed) return true;
    if (!this.#unread) {
      const unread = new ByteCharge(this.owner, this.#cut);
      const release = unread.release.bind(unread);
      response.on('drain', release).on('close', release);
      this.#unread = unread;
    }
    this.#yieldAfter(more);
    if (this.#unread.resize(bytes)) return true;
    // An answer is made before it is known to have no room, so the next ones are held back.
    this.activity.pauses.add(this.#pauseKey, NO_ROOM_PAUSE_MS);
    return false;
  }

  /** The route has returned. A stream or an unread answer outlives that. */
  end(): void {
    const { response } = this;
    this.#slot.release();
    this.#body?.release();
    if (response.writableFinished || response.destroyed) return;
    if (response.writableEnded) cutOffIfUnread(response);
    const place = this.activity.openResponses.take(this.owner, 1, this.#cut);
    if (place) response.on('close', place.release.bind(place));
    if (!place || !this.holdUnread(0)) this.#cut();
  }

  get #pauseKey(): string {
    return `${this.owner} ${pathOf(this.response.req)}`;
  }

  get #waitMs(): number {
    const { pauses } = this.activity;
    return Math.max(pauses.remainingMs(this.owner), pauses.remainingMs(this.#pauseKey));
  }

  #yieldAfter(bytes: number): void {
    const { pauses } = this.activity;
    if (bytes > MEGABYTE && pauses.isContended) pauses.add(this.owner, (bytes / MEGABYTE) * PAUSE_MS_PER_MEGABYTE);
  }
}

/** The socket too, since a response that waits behind another has none yet. */
function cut(response: RouteResponse): void {
  response.destroy();
  response.req.socket.destroy();
}
