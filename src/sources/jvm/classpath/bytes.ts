import { closeSync, openSync, readSync } from 'node:fs';
import { LRUCache } from 'lru-cache';

export const MIB = 2 ** 20;
const READ_AHEAD = MIB / 4;
const KEPT_BYTES = 32 * MIB;

/** Random access to an archive, which may be a file or an entry in another archive. */
export interface Bytes {
  readonly size: number;
  /** Throws if the range is out of bounds. */
  read(start: number, length: number): Buffer;
}

/** A scan reads sequentially, so one read-ahead buffer for the latest file serves most reads. */
let window: { of: Bytes; start: number; bytes: Buffer } | undefined;

/** Closes the file after each read, so that a build can replace it on any operating system. */
export function bytesOfFile(path: string, size: number): Bytes {
  const file = bounded(size, (start, length) => {
    if (window?.of !== file || start < window.start || start + length > window.start + window.bytes.length) {
      window = { of: file, start, bytes: readRange(path, start, Math.min(Math.max(length, READ_AHEAD), size - start)) };
    }
    return window.bytes.subarray(start - window.start, start - window.start + length);
  });
  return file;
}

export function bytesWithin(outer: Bytes, offset: number, size: number): Bytes {
  return bounded(size, (start, length) => outer.read(offset + start, length));
}

/** Caches inflated libraries. A library larger than the cache evicts all others and stays until the next is read. */
const inflated = new LRUCache<() => Buffer, Buffer>({
  maxSize: KEPT_BYTES,
  sizeCalculation: ({ length }) => Math.min(length + 1, KEPT_BYTES),
  memoMethod: (inflate) => inflate(),
});

export function bytesOnDemand(size: number, inflate: () => Buffer): Bytes {
  return bounded(size, (start, length) => inflated.memo(inflate).subarray(start, start + length));
}

function bounded(size: number, read: Bytes['read']): Bytes {
  return {
    size,
    read(start, length) {
      if (start < 0 || start + length > size) throw new Error('It is cut short, or its directory is damaged.');
      return read(start, length);
    },
  };
}

function readRange(path: string, start: number, length: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(descriptor, bytes, 0, length, start) < length) throw new Error('It changed while it was read.');
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}
