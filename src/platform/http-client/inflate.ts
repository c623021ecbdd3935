import type { Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { messageOf } from '../../core/errors.js';
import { ByteCharge, NO_ROOM } from '../bytes-in-flight.js';
import { ServiceError } from './errors.js';
import { MAX_REPLY_BYTES } from './reply-reader.js';
import type { ServiceResponse } from './types.js';

const MAX_CODINGS = 3;

export function replyTooLarge(): ServiceError {
  return new ServiceError('TOO_LARGE', 'The reply is over the limit of 64 MiB. Ask for less at a time.');
}

export function noRoomForReply(): ServiceError {
  return new ServiceError('UNAVAILABLE', NO_ROOM, { retryAfter: 1 });
}

/** Decompresses a response according to its `Content-Encoding`. */
export async function inflated(response: ServiceResponse, owner: string): Promise<ServiceResponse> {
  const { 'content-encoding': encoding, 'content-length': _, ...headers } = response.headers;
  const codings =
    String(encoding)
      .toLowerCase()
      .match(/\b(?:gzip|deflate|br|zstd|compress)\b/g) ?? [];
  let { body } = response;
  try {
    if (codings.length > MAX_CODINGS) throw new Error(`it has more than ${MAX_CODINGS} layers of compression`);
    for (const coding of codings.reverse()) body = await undo(decoderFor(coding, body), body, owner);
  } catch (thrown) {
    if (thrown instanceof ServiceError) throw thrown;
    throw new ServiceError('UPSTREAM_ERROR', `The reply can't be decompressed: ${messageOf(thrown)}.`);
  }
  return { status: response.status, headers, body };
}

async function undo(decoder: Transform, body: Buffer, owner: string): Promise<Buffer> {
  const charge = new ByteCharge(owner, () => decoder.destroy(noRoomForReply()));
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of decoder.end(body)) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) throw replyTooLarge();
      if (!charge.resize(size)) throw noRoomForReply();
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } finally {
    charge.release();
  }
}

function decoderFor(coding: string, body: Buffer): Transform {
  if (coding === 'gzip') return createGunzip();
  if (coding === 'br') return createBrotliDecompress();
  // Some servers send `deflate` without the zlib header that belongs to it.
  if (coding === 'deflate') return ((body[0] ?? 0) & 0x0f) === 8 ? createInflate() : createInflateRaw();
  throw new Error(`${coding} is not supported`);
}
