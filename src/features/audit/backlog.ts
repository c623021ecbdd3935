import type { Batch } from './batch.js';

const USUAL_BYTES = 1024 * 1024;

/** A queue of batches in one shared buffer. Separate buffers would survive minor garbage collections and pile up. */
export class Backlog {
  bytes = 0;
  #buffer = Buffer.allocUnsafe(USUAL_BYTES);
  readonly #batches: { bytes: number; count: number; lastAt: number }[] = [];

  push({ packed, count, lastAt }: Batch): void {
    const needed = this.bytes + packed.length;
    if (needed > this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], needed + USUAL_BYTES);
    this.#buffer.set(packed, this.bytes);
    this.#batches.push({ bytes: packed.length, count, lastAt });
    this.bytes = needed;
  }

  /** Returns the oldest batches. They point into the buffer, so they are valid only until the next `remove`. */
  peek(most?: number): Batch[] {
    let end = 0;
    return this.#batches.slice(0, most).map(({ bytes, count, lastAt }) => {
      end += bytes;
      return { packed: this.#buffer.subarray(end - bytes, end), count, lastAt };
    });
  }

  remove(count: number): void {
    const freed = this.#batches.splice(0, count).reduce((sum, { bytes }) => sum + bytes, 0);
    this.#buffer.copyWithin(0, freed, this.bytes);
    this.bytes -= freed;
    if (this.bytes === 0 && this.#buffer.length > USUAL_BYTES) this.#buffer = Buffer.allocUnsafe(USUAL_BYTES);
  }
}
