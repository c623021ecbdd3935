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
/** This is about three times as long as processing a megabyte blocks the event loop. */
const PAUSE_MS_PER_MEGABYTE = 30;

const EXCHANGE = Symbol('exchange');
type Carrier = RouteRequest & { [EXCHANGE]?: Exchange };

export function exchangeOf(request: Carrier): Exchange | undefined {
  return request[EXCHANGE];
}

/**
 * One request's share of the limits that all callers share. The request is cut off if another caller needs that share.
 */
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
    // Each request has its own timer, so the first request to continue can pause the others again.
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

  /** Returns whether there is room to buffer `more` bytes on top of those that the client has not read yet. */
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
    // A response is built before it is known not to fit, so the caller's next requests are delayed to save that work.
    this.activity.pauses.add(this.#pauseKey, NO_ROOM_PAUSE_MS);
    return false;
  }

  /** Call when the route has returned. A stream or an unread response may stay open after that. */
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

/** Destroys the socket too, because a pipelined response that is still queued has no socket of its own. */
function cut(response: RouteResponse): void {
  response.destroy();
  response.req.socket.destroy();
}
