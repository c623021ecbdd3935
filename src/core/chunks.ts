// Keeps bytes in the chunks that a socket delivered. Joining them would double the garbage, which is most of the cost
// of relaying.

export type Chunks = readonly Buffer[];
/** Text to send. A list of pieces lets a large, already encoded part go out without being copied. */
export type Payload = string | readonly (string | Buffer)[];

const SCRATCH_BYTES = 4 * 1024 * 1024;
let scratch: Buffer | undefined;

export function byteLengthOf(payload: Payload): number {
  if (typeof payload === 'string') return Buffer.byteLength(payload);
  return payload.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0);
}

/** The pieces as one buffer that the next call may overwrite, so it must be read at once. */
export function borrowJoined(pieces: readonly (string | Buffer)[]): Buffer {
  const [first] = pieces;
  if (pieces.length === 1 && typeof first === 'object') return first;
  const length = byteLengthOf(pieces);
  scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  const joined = length > SCRATCH_BYTES ? Buffer.allocUnsafe(length) : scratch;
  let filled = 0;
  for (const piece of pieces)
    filled += typeof piece === 'string' ? joined.write(piece, filled) : piece.copy(joined, filled);
  return joined.subarray(0, length);
}

export function join(chunks: Chunks): Buffer {
  return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
}

/** A piece may end in the middle of a character, so they are joined before they are decoded. */
export function decode(payload: Payload): string {
  return typeof payload === 'string' ? payload : borrowJoined(payload).toString();
}

export function slice(chunks: Chunks, start: number, end: number): Chunks {
  const parts: Buffer[] = [];
  let offset = 0;
  for (const chunk of chunks) {
    const [from, to] = [Math.max(start - offset, 0), Math.min(end - offset, chunk.length)];
    if (from < to) parts.push(chunk.subarray(from, to));
    offset += chunk.length;
  }
  return parts;
}
