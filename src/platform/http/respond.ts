import type { Writable } from 'node:stream';
import { byteLengthOf, type Payload } from '../../core/chunks.js';
import { type ErrorInfo, statusOf, type ToolError } from '../../core/errors.js';
import { stringifyJson } from '../../core/json.js';
import { noRoom } from '../bytes-in-flight.js';
import { noteSpent } from '../spent-buffers.js';
import { exchangeOf } from './exchange.js';
import type { RouteResponse } from './messages.js';

/** A long string is encoded first. Otherwise it would be measured once for `Content-Length` and again when written. */
const ENCODE_FROM_LENGTH = 32 * 1024;

export function sendJson(response: RouteResponse, status: number, json: Payload): void {
  if (response.headersSent) return void response.end();
  if (typeof json === 'string' && json.length >= ENCODE_FROM_LENGTH)
    return void sendJson(response, status, [Buffer.from(json)]);
  const length = byteLengthOf(json);
  const exchange = exchangeOf(response.req);
  if (exchange && !exchange.holdUnread(length)) return (exchange.route.fail ?? sendError)(response, noRoom());
  response.writeHead(status, ['content-type', 'application/json', 'content-length', String(length)]);
  if (typeof json === 'string') return void response.end(json);
  writePayload(response, json);
  response.end();
}

export function writePayload(stream: Writable, payload: Payload, before = '', after = ''): void {
  if (typeof payload === 'string') return void stream.write(before + payload + after);
  stream.cork();
  for (const piece of [before, ...payload, after]) if (piece.length > 0) stream.write(piece);
  stream.uncork();
  noteSpent(payload.reduce((bytes, piece) => bytes + (typeof piece === 'string' ? 0 : piece.length), 0));
}

/** Also calls `listener` if the client has already left, as it may while a host application's middleware runs. */
export function whenClosed(response: RouteResponse, listener: () => void): void {
  if (response.destroyed) listener();
  else response.on('close', listener);
}

/** Sets the headers that go with an error, and gives its status. */
export function prepareError(response: RouteResponse, { code, retryAfter }: ErrorInfo): number {
  if (!response.headersSent) {
    if (retryAfter !== undefined) response.setHeader('retry-after', Math.ceil(retryAfter));
    if (code === 'UNAUTHENTICATED' && !response.hasHeader('www-authenticate')) {
      response.setHeader('www-authenticate', 'Bearer');
    }
    if (code === 'UPLOAD_STALLED') response.setHeader('connection', 'close');
  }
  return statusOf(code);
}

export function sendError(response: RouteResponse, { info }: ToolError): void {
  sendJson(response, prepareError(response, info), stringifyJson({ success: false, error: info }));
}
