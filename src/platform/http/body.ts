import { ToolError } from '../../core/errors.js';
import { isObject, MAX_MESSAGE_BYTES, messageTooLarge } from '../../core/json.js';
import { exchangeOf } from './exchange.js';
import type { RouteRequest } from './messages.js';

const STALL_MS = 10_000;
/** A body this short takes little memory once parsed, so its size is not estimated. */
const UNWEIGHED_BYTES = 1024;
/** What an empty object or array takes on the heap. */
const CONTAINER_BYTES = 64;
/** Counting stops here, because input with more values is rejected anyway. */
const MOST_CONTAINERS = 1_000_000;

export interface BodyLimit {
  readonly bytes: number;
  refusal(): ToolError;
}

const MESSAGE_LIMIT: BodyLimit = { bytes: MAX_MESSAGE_BYTES, refusal: messageTooLarge };

/** Returns the raw body. If a host application's parser has already read it, returns the parsed value as JSON. */
export async function readBody(request: RouteRequest, limit = MESSAGE_LIMIT): Promise<Buffer | string> {
  if (request.readableEnded) return rewrite(request.body);
  const declared = Number(request.headers['content-length']);
  if (declared > limit.bytes) throw limit.refusal();
  const encoding = request.headers['content-encoding'];
  if (encoding && encoding !== 'identity') throw new ToolError('INVALID_INPUT', 'Send the body uncompressed.');

  // A small body arrives with its headers and is buffered a moment later. It needs no listeners or timer.
  await undefined;
  const body: Buffer | null = request.readableLength === declared ? request.read() : await collect(request, limit);
  if (body && body.length > UNWEIGHED_BYTES) exchangeOf(request)?.holdBody(weightOf(body));
  return body ?? '';
}

/** Estimates a parsed body's memory: the raw bytes, the strings, and the objects and arrays. */
function weightOf(body: Buffer): number {
  let containers = 0;
  for (const opener of Buffer.from('{[')) {
    let at = body.indexOf(opener);
    for (; at !== -1 && containers < MOST_CONTAINERS; at = body.indexOf(opener, at + 1)) containers++;
  }
  return 2 * body.length + CONTAINER_BYTES * containers;
}

function rewrite(body: unknown): Buffer | string {
  if (typeof body === 'string' || Buffer.isBuffer(body)) return body;
  try {
    return isObject(body) || Array.isArray(body) ? JSON.stringify(body) : '';
  } catch {
    throw new ToolError('INVALID_INPUT', 'The input nests too deep. Flatten it.');
  }
}

function collect(request: RouteRequest, limit: BodyLimit): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const left = (): ToolError => new ToolError('CANCELLED', 'The caller left during the upload.');
    // The client may have disconnected while its key was being checked.
    if (request.destroyed) throw left();
    let chunks: Buffer[] = [];
    let length = 0;
    // The rest of the upload is read and discarded, because a client that is cut off mid-upload never sees the
    // response.
    const refuse = (error: unknown): void => {
      request.off('data', append);
      chunks = [];
      clearTimeout(timer);
      reject(error);
    };
    const append = (chunk: Buffer): void => {
      chunks.push(chunk);
      length += chunk.length;
      timer.refresh();
      try {
        if (length > limit.bytes) throw limit.refusal();
        // Only received bytes count, so a large `Content-Length` alone reserves no memory.
        exchangeOf(request)?.holdBody(length);
      } catch (refusal) {
        refuse(refusal);
      }
    };
    const timer = setTimeout(
      () => refuse(new ToolError('UPLOAD_STALLED', 'The upload stalled for 10 s before the body was whole.')),
      STALL_MS,
    );
    request.on('data', append);
    request.on('error', () => refuse(left()));
    request.on('end', () => {
      clearTimeout(timer);
      // The listeners live as long as the call, so `chunks` is emptied to avoid keeping a second copy.
      resolve(Buffer.concat(chunks.splice(0)));
    });
  });
}
