import { randomBytes } from 'node:crypto';
import { ownerOf, type Principal } from '../../../core/access/principal.js';
import { LONGEST_WAIT_MS } from '../../../core/deadline.js';
import { ToolError } from '../../../core/errors.js';
import { FairCache } from '../../../core/fair-cache.js';
import { shuttingDown } from '../../../platform/activity.js';
import { invalidParams, type RpcRequest } from '../jsonrpc.js';
import { stringParam } from '../methods.js';
import type { Reply } from '../reply.js';

import { answersIn, type RoundTrip } from './round-trip.js';

const MAX_PARKED_CALLS = 10_000;
const MAX_PARKED_BYTES = 256 * 1024 * 1024;

interface Parked {
  readonly trip: RoundTrip;
  readonly timer: NodeJS.Timeout;
}

/** The calls that wait for their clients to come back with answers. */
export class ParkingLot {
  #closed = false;
  readonly #parked = new FairCache<Parked>(MAX_PARKED_BYTES, (parked) =>
    stop(parked, new ToolError('UNAVAILABLE', 'Too many calls are waiting for answers. Try again.')),
  );

  constructor(private readonly idPrefix = '') {}

  /** Gives the `requestState`: a random key that holds nothing, so it can be neither forged nor edited. */
  park(trip: RoundTrip, bytes: number): string {
    if (this.#closed) throw shuttingDown();
    const state = this.idPrefix + randomBytes(24).toString('base64url');
    const timer = setTimeout(() => {
      this.#parked.delete(state);
      trip.stop(new ToolError('TIMEOUT', 'The client did not come back with its answers.'));
    }, LONGEST_WAIT_MS).unref();
    const size = Math.max(bytes, Math.floor(MAX_PARKED_BYTES / MAX_PARKED_CALLS));
    this.#parked.set(ownerOf(trip.principal), state, { trip, timer }, size);
    return state;
  }

  /** A `requestState` works once, and only for the same caller and the same request. */
  resume(request: RpcRequest, reply: Reply, principal: Principal): Promise<void> {
    const state = stringParam(request.params, 'requestState');
    const parked = this.#parked.get(state);
    if (!parked?.trip.isContinuedBy(request, principal)) {
      throw invalidParams(
        'This "requestState" is used up, has expired, or is for another request. Call again without it.',
      );
    }
    const answers = answersIn(request);
    this.#parked.delete(state);
    clearTimeout(parked.timer);
    return parked.trip.resume(request, reply, answers);
  }

  close(): void {
    this.#closed = true;
    for (const parked of this.#parked.clear()) stop(parked, shuttingDown());
  }
}

function stop({ trip, timer }: Parked, reason: ToolError): void {
  clearTimeout(timer);
  trip.stop(reason);
}
