// Limits the total size of the requests and responses in memory. The limit is per process, because the heap is.
import { getHeapStatistics } from 'node:v8';
import { ToolError } from '../core/errors.js';
import { FairShare, type Holding } from '../core/fair-share.js';

/** Large enough for one request or response of the maximum size. */
const LEAST_CAPACITY = 96 * 1024 * 1024;
/**
 * Messages up to this size are not counted, which keeps small calls fast. The limit on requests already bounds them.
 */
export const SMALL_BYTES = 16 * 1024;

/**
 * Buffers are off the heap, but decoding, parsing and serializing copy them onto it. So the limit is a quarter of the
 * heap.
 */
export const bytesInFlight = new FairShare(
  Math.max(Math.floor(getHeapStatistics().heap_size_limit / 4), LEAST_CAPACITY),
);

export const NO_ROOM = 'The gateway has no room for the answer, though the call may have run. Ask for less at a time.';

export function noRoom(): ToolError {
  return new ToolError('UNAVAILABLE', NO_ROOM, { retryAfter: 1 });
}

/**
 * Accounts for one message or stream. `evict` must drop its bytes, and is called when a lighter user needs the room.
 */
export class ByteCharge {
  #holding: Holding | undefined;

  constructor(
    private readonly owner: string,
    private readonly evict: () => void,
  ) {}

  /** Sets the total to `bytes`. Returns false if there is no room. */
  resize(bytes: number): boolean {
    if (bytes <= SMALL_BYTES) {
      this.release();
      return true;
    }
    if (this.#holding?.isHeld) return this.#holding.resize(bytes);
    this.#holding = bytesInFlight.take(this.owner, bytes, this.evict);
    return this.#holding !== undefined;
  }

  release(): void {
    this.#holding?.release();
  }
}
