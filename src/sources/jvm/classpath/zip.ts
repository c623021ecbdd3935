// Reads zip files (PKWARE's APPNOTE, section 4.3). Zip libraries are asynchronous, but classes are loaded synchronously
// on demand.

import { promisify } from 'node:util';
import { constants, crc32, gunzip, gunzipSync, type ZlibOptions } from 'node:zlib';
import { type Bytes, bytesOnDemand, bytesWithin, MIB } from './bytes.js';

const END = Buffer.from('PK\x05\x06', 'latin1');
const END_SIZE = 22;
const END64 = 0x06064b50;
const END64_SIZE = 56;
const LOCATOR64 = 0x07064b50;
const LOCATOR64_SIZE = 20;
const ENTRY = 0x02014b50;
const ENTRY_SIZE = 46;
const ZIP64_FIELD = 1;
const IN_ZIP64_FIELD = 0xffffffff;
const LONGEST_COMMENT = 0xffff;
const MAX_DIRECTORY_BYTES = 64 * MIB;

export interface ZipEntry {
  readonly name: string;
  readonly method: number;
  readonly crc: number;
  size: number;
  packedSize: number;
  /** The offset of the entry's local header. */
  offset: number;
}

export function readZipDirectory(archive: Bytes): ZipEntry[] {
  const { start, length, shift } = locateDirectory(archive);
  if (length > MAX_DIRECTORY_BYTES) throw new Error('Its directory is over the limit of 64 MiB.');
  const directory = archive.read(start, length);
  const entries: ZipEntry[] = [];
  for (let at = 0; at < length; ) {
    if (at + ENTRY_SIZE > length || directory.readUInt32LE(at) !== ENTRY) throw new Error('Its directory is damaged.');
    const nameEnd = at + ENTRY_SIZE + directory.readUInt16LE(at + 28);
    const extraEnd = nameEnd + directory.readUInt16LE(at + 30);
    const entry: ZipEntry = {
      name: directory.toString('utf8', at + ENTRY_SIZE, nameEnd),
      method: directory.readUInt16LE(at + 10),
      crc: directory.readInt32LE(at + 16),
      size: directory.readUInt32LE(at + 24),
      packedSize: directory.readUInt32LE(at + 20),
      offset: directory.readUInt32LE(at + 42),
    };
    if (extraEnd > nameEnd) widen(entry, directory.subarray(nameEnd, extraEnd));
    entry.offset += shift;
    entries.push(entry);
    at = extraEnd + directory.readUInt16LE(at + 32);
  }
  return entries;
}

/** `shift` is the length of any data before the archive, such as a launch script. */
function locateDirectory(archive: Bytes): { start: number; length: number; shift: number } {
  const tailSize = Math.min(archive.size, END64_SIZE + LOCATOR64_SIZE + END_SIZE + LONGEST_COMMENT);
  const tailStart = archive.size - tailSize;
  const tail = archive.read(tailStart, tailSize);
  // The archive's comment may also contain the signature, so check that each candidate points to a directory.
  for (let at = tail.lastIndexOf(END); at >= 0; at = at > 0 ? tail.lastIndexOf(END, at - 1) : -1) {
    if (at + END_SIZE > tailSize) continue;
    const at64 = at - LOCATOR64_SIZE - END64_SIZE;
    const is64 = at64 >= 0 && tail.readUInt32LE(at64) === END64 && tail.readUInt32LE(at64 + END64_SIZE) === LOCATOR64;
    const length = is64 ? readSize64(tail, at64 + 40) : tail.readUInt32LE(at + 12);
    const offset = is64 ? readSize64(tail, at64 + 48) : tail.readUInt32LE(at + 16);
    const start = tailStart + (is64 ? at64 : at) - length;
    if (start < offset) continue;
    const isDirectory = length === 0 ? start === 0 : archive.read(start, 4).readUInt32LE() === ENTRY;
    if (isDirectory) return { start, length, shift: start - offset };
  }
  throw new Error('It is not a zip archive, or it is cut short.');
}

function widen(entry: ZipEntry, extra: Buffer): void {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== ZIP64_FIELD) continue;
    const wide = (['size', 'packedSize', 'offset'] as const).filter((key) => entry[key] === IN_ZIP64_FIELD);
    if (at + 4 + wide.length * 8 > extra.length) throw new Error('Its directory is damaged.');
    for (const [index, key] of wide.entries()) entry[key] = readSize64(extra, at + 4 + index * 8);
  }
}

function readSize64(bytes: Buffer, at: number): number {
  return Number(bytes.readBigUInt64LE(at));
}

const STORED = 0;
const DEFLATED = 8;
const LOCAL_HEADER = 0x04034b50;
const LOCAL_HEADER_SIZE = 30;
const GZIP_HEADER = Buffer.from([0x1f, 0x8b, DEFLATED, 0, 0, 0, 0, 0, 0, 0]);
const GZIP_TRAILER_SIZE = 8;
const BATCH_BYTES = MIB;
const BATCHES_AHEAD = 2;

/**
 * `content` is absent if the entry is large, uncompressed or corrupt. `contentOf` then reads it or reports the error.
 */
type Inflated = [entry: ZipEntry, content?: Buffer];

export function contentOf(archive: Bytes, entry: ZipEntry, maxBytes: number): Buffer {
  checkSize(weightOf(entry), maxBytes);
  if (entry.method === DEFLATED) return inflateOne(archive, entry);
  if (entry.method !== STORED) throw new Error(`It uses compression method ${entry.method}, which Java can't read.`);
  const content = archive.read(startOf(archive, entry), entry.packedSize);
  if ((crc32(content) | 0) !== entry.crc) throw new Error("Its data doesn't match its checksum.");
  return content;
}

/** Spring Boot stores its libraries uncompressed, so they can be read in place. */
export function archiveWithin(archive: Bytes, entry: ZipEntry, maxBytes: number): Bytes {
  if (entry.method === STORED) return bytesWithin(archive, startOf(archive, entry), entry.packedSize);
  return bytesOnDemand(entry.size, () => contentOf(archive, entry, maxBytes));
}

/**
 * Yields entries in batches. Node's thread pool inflates the next batches while the caller processes the current one.
 */
export async function* inflateAll(archive: Bytes, entries: readonly ZipEntry[]): AsyncGenerator<Inflated[]> {
  const ahead: Promise<Inflated[]>[] = [];
  let batch: ZipEntry[] = [];
  let weight = 0;
  for (const entry of entries) {
    if (entry.method !== DEFLATED || weightOf(entry) > BATCH_BYTES) {
      yield [[entry]];
      continue;
    }
    batch.push(entry);
    weight += weightOf(entry);
    if (weight < BATCH_BYTES) continue;
    ahead.push(inflateBatch(archive, batch));
    [batch, weight] = [[], 0];
    if (ahead.length > BATCHES_AHEAD) yield* ahead.splice(0, 1);
  }
  if (batch.length > 0) ahead.push(inflateBatch(archive, batch));
  yield* ahead;
}

/** The most memory that reading the entry can take, because inflating stops at the declared size. */
export function weightOf({ size, packedSize }: ZipEntry): number {
  return Math.max(size, packedSize);
}

export function checkSize(size: number, maxBytes: number): void {
  if (size > maxBytes) throw new Error(`It is over the limit of ${maxBytes / MIB} MiB.`);
}

function inflateOne(archive: Bytes, entry: ZipEntry): Buffer {
  const { stream, size, options } = asGzip(archive, [entry]);
  try {
    const content = gunzipSync(stream, options);
    if (content.length === size) return content;
  } catch {
    // zlib's message would mention a gzip stream, which would confuse the user.
  }
  throw new Error("Its data is damaged: it doesn't inflate to its declared size and checksum.");
}

async function inflateBatch(archive: Bytes, batch: ZipEntry[]): Promise<Inflated[]> {
  try {
    const { stream, size, options } = asGzip(archive, batch);
    const contents = await promisify(gunzip)(stream, options);
    let end = 0;
    if (contents.length === size) {
      return batch.map((entry) => {
        end += entry.size;
        return [entry, contents.subarray(end - entry.size, end)];
      });
    }
  } catch {
    // Reading each entry alone shows which is damaged.
  }
  return batch.map((entry) => [entry]);
}

/**
 * Frames entries as the members of one gzip stream, because initializing zlib costs as much as inflating a class. One
 * call then inflates all the entries and verifies their sizes and checksums.
 */
function asGzip(archive: Bytes, entries: readonly ZipEntry[]): { stream: Buffer; size: number; options: ZlibOptions } {
  const framing = GZIP_HEADER.length + GZIP_TRAILER_SIZE;
  const stream = Buffer.allocUnsafe(entries.reduce((sum, { packedSize }) => sum + packedSize + framing, 0));
  let at = 0;
  let size = 0;
  for (const entry of entries) {
    stream.set(GZIP_HEADER, at);
    stream.set(archive.read(startOf(archive, entry), entry.packedSize), at + GZIP_HEADER.length);
    at = stream.writeInt32LE(entry.crc, at + GZIP_HEADER.length + entry.packedSize);
    at = stream.writeUInt32LE(entry.size, at);
    size += entry.size;
  }
  const room = Math.max(size + 1, constants.Z_MIN_CHUNK);
  return { stream, size, options: { chunkSize: room, maxOutputLength: room } };
}

function startOf(archive: Bytes, { offset }: ZipEntry): number {
  const header = archive.read(offset, LOCAL_HEADER_SIZE);
  if (header.readUInt32LE(0) !== LOCAL_HEADER) throw new Error('Its header is damaged.');
  return offset + LOCAL_HEADER_SIZE + header.readUInt16LE(26) + header.readUInt16LE(28);
}
