import type { Readable } from 'node:stream';
import { type Chunks, decode } from '../core/chunks.js';
import { ByteCharge } from './bytes-in-flight.js';

const NEWLINE = 0x0a;
const EDGE_BYTES = 256;

/**
 * Calls `onLine` with the bytes of each line. Unlike `node:readline`, it limits the length of a line.
 * For a line over `maxBytes`, it keeps only the start and the end, and passes them to `onTooLong`.
 * With an `owner`, a partial line counts towards the bytes in flight, and goes to `onTooLong` if there is no room.
 */
export function readLines(
  stream: Readable,
  maxBytes: number,
  onLine: (line: Chunks) => void,
  onTooLong: (start: string, end: string, lackedRoom: boolean) => void,
  owner?: string,
): void {
  let pieces: Buffer[] = [];
  let length = 0;
  let start: string | undefined;

  const keepEdges = (): void => {
    charge?.release();
    start ??= Buffer.concat(pieces, EDGE_BYTES).toString();
    pieces = [Buffer.concat(pieces.slice(-2).map((last) => last.subarray(-EDGE_BYTES))).subarray(-EDGE_BYTES)];
  };
  const charge = owner === undefined ? undefined : new ByteCharge(owner, keepEdges);
  const append = (piece: Buffer): void => {
    pieces.push(piece);
    length += piece.length;
    if (start !== undefined || length > maxBytes || charge?.resize(length) === false) keepEdges();
  };
  const flush = (): void => {
    const [line, isEmpty] = [pieces, length === 0];
    const startOfLongLine = start;
    const lackedRoom = length <= maxBytes;
    charge?.release();
    pieces = [];
    length = 0;
    start = undefined;
    if (startOfLongLine !== undefined) onTooLong(startOfLongLine, decode(line), lackedRoom);
    else if (!isEmpty) onLine(line);
  };

  stream.on('data', (chunk: Buffer) => {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, from)) {
      append(chunk.subarray(from, end));
      flush();
      from = end + 1;
    }
    if (from < chunk.length) append(chunk.subarray(from));
  });
  stream.on('end', flush);
  stream.on('close', () => charge?.release());
}

const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;
const VERSION = String.raw`"jsonrpc"\s*:\s*"2\.0"`;
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:(?:${VERSION}|"method"\s*:\s*"[^"\\]*")\s*,\s*)*${ID}`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}\s*(?:,\s*${VERSION}\s*)?\}\s*$`);

/** Finds the id at either end of an unparsable JSON-RPC message, so that the waiting request can get an error. */
export function idAtEdges(start: string, end: string): string | number | undefined {
  const id = (LEADING_ID.exec(start) ?? TRAILING_ID.exec(end))?.[1];
  return id === undefined ? undefined : id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
