import { ToolError } from '../../core/errors.js';
import { isObject, MAX_MESSAGE_BYTES, messageTooLarge } from '../../core/json.js';
import { exchangeOf } from './exchange.js';
import type { RouteRequest } from './messages.js';

const STALL_MS = 10_000;
/** Parsed, a body this short is small whatever it holds. */
const UNWEIGHED_BYTES = 1024;
/** What an empty object or array takes on the heap. */
const CONTAINER_BYTES = 64;
/** Input with more values than this is refused. */
const MOST_CONTAINERS = 1_000_000;

export interface BodyLimit {
  readonly bytes: number;
  refusal(): ToolError;
}

const MESSAGE_LIMIT: BodyLimit = { bytes: MAX_MESSAGE_BYTES, refusal: messageTooLarge };

/** The body as it came, or as JSON again where a host application's parser has already taken it. */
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

/** About what a body takes once it is parsed: itself, its strings, and its objects and arrays. */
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
    // It may have left while its key was checked.
    if (request.destroyed) throw left();
    let chunks: Buffer[] = [];
    let length = 0;
    // What is still to come is read and dropped: a client that is cut off mid-upload never sees the answer.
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
        // Only what has come counts, so declaring a large body takes no room.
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
      // The listeners last as long as the call, and must not hold a second copy.
      resolve(Buffer.concat(chunks.splice(0)));
    });
  });
}
