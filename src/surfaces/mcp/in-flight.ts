import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { Holding } from '../../core/fair-share.js';
import { Slots } from '../../core/slots.js';
import { type Activity, overloaded } from '../../platform/activity.js';
import { encodeError, type Notification, type RequestId, toRpcError } from './jsonrpc.js';
import type { Reply } from './reply.js';

/** Counts a request toward the limit on running requests, or throws. It is stopped if another caller needs its slot. */
export function admitRequest(activity: Activity, principal: Principal, id: RequestId, reply: Reply): Holding {
  return activity.admit(ownerOf(principal), () => {
    const { onAbandon } = reply;
    reply.end(encodeError(id, toRpcError(overloaded())));
    onAbandon?.();
  });
}

/** One client's unanswered requests, so that it can cancel them by id. */
export class InFlight extends Slots<{ id: RequestId; reply: Reply }> {
  /** Cancellation is the only notification that needs anything done. */
  receive({ method, params }: Notification): void {
    if (method === 'notifications/cancelled') this.#cancel((id) => id === params.requestId);
  }

  /** Returns whether any request was cancelled. */
  cancelAll(): boolean {
    const hadAny = this.values().length > 0;
    this.#cancel(() => true);
    return hadAny;
  }

  /** A cancelled request gets no response. */
  #cancel(matches: (id: RequestId) => boolean): void {
    for (const { id, reply } of this.values()) {
      if (!matches(id)) continue;
      const { onAbandon } = reply;
      reply.end();
      onAbandon?.();
    }
  }
}
