import type { IncomingMessage } from 'node:http';
import { ToolError } from '../../core/errors.js';
import { isObject, MAX_MESSAGE_BYTES, messageTooLarge } from '../../core/json.js';

const STALL_MS = 10_000;

/** Is told a body's length so far, and throws to refuse it. */
type Meter = (bytes: number) => void;

const meters = new WeakMap<IncomingMessage, Meter>();

/** The body as it came, or as JSON again where a host application's parser has already taken it. */
export async function readBody(request: IncomingMessage & { body?: unknown }): Promise<Buffer | string> {
  if (request.readableEnded) return rewrite(request.body);
  const declared = Number(request.headers['content-length']);
  if (declared > MAX_MESSAGE_BYTES) throw messageTooLarge();
  const encoding = request.headers['content-encoding'];
  if (encoding && encoding !== 'identity') throw new ToolError('INVALID_INPUT', 'Send the body uncompressed.');

  // A small body arrives with its headers and is buffered a moment later. It needs no listeners or timer.
  await undefined;
  return request.readableLength === declared ? (request.read() ?? '') : collect(request);
}

/** A declared length is metered at once, and any other body as it is read. */
export function meterBody(request: IncomingMessage, meter: Meter): void {
  if (request.headers['transfer-encoding']) meters.set(request, meter);
  else meter(Math.min(Number(request.headers['content-length'] ?? 0), MAX_MESSAGE_BYTES));
}

function rewrite(body: unknown): Buffer | string {
  if (typeof body === 'string' || Buffer.isBuffer(body)) return body;
  try {
    return isObject(body) || Array.isArray(body) ? JSON.stringify(body) : '';
  } catch {
    throw new ToolError('INVALID_INPUT', 'The input nests too deep. Flatten it.');
  }
}

function collect(request: IncomingMessage): Promise<Buffer> {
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
        if (length > MAX_MESSAGE_BYTES) throw messageTooLarge();
        meters.get(request)?.(length);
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
