// Entries are stored in batches, because a row per call costs four times as much to write and to delete.
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import type { AuditEntry } from './entry.js';

const BATCH_BYTES = 256 * 1024;
/** The most bytes that one UTF-16 code unit takes in UTF-8. */
const UNIT_BYTES = 3;
/** At this quality Brotli is faster than gzip, and faster than writing the data uncompressed. */
const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 } };

export interface Batch {
  /** JSON lines, compressed. */
  readonly packed: Uint8Array;
  readonly count: number;
  /** The time of its newest entry. */
  readonly lastAt: number;
}

/**
 * Serializes each entry immediately, because objects kept until the batch is full make garbage collection expensive.
 */
export class BatchPacker {
  #lines = Buffer.allocUnsafe(BATCH_BYTES);
  #filled = 0;
  #count = 0;
  #lastAt = 0;

  constructor(private readonly take: (batch: Batch) => void) {}

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  add(entry: AuditEntry): void {
    const line = JSON.stringify(entry);
    const mostBytes = line.length * UNIT_BYTES + 1;
    if (this.#filled + mostBytes > this.#lines.length) this.seal();
    if (mostBytes > this.#lines.length) this.#lines = Buffer.allocUnsafe(mostBytes);
    this.#filled += this.#lines.write(line, this.#filled);
    this.#lines[this.#filled++] = 0x0a;
    this.#count++;
    this.#lastAt = Math.max(this.#lastAt, entry.at);
  }

  /** Compresses and emits the current batch, even if it is not full. */
  seal(): void {
    if (this.isEmpty) return;
    const packed = brotliCompressSync(this.#lines.subarray(0, this.#filled), QUICKLY);
    this.take({ packed, count: this.#count, lastAt: this.#lastAt });
    this.#filled = this.#count = this.#lastAt = 0;
  }
}

export function unpack(packed: Uint8Array): AuditEntry[] {
  const lines = brotliDecompressSync(packed).toString().split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}
