import type { Readable } from 'node:stream';
import { borrowJoined, byteLengthOf, type Chunks, decode, slice } from '../../../core/chunks.js';
import type { JsonObject } from '../../../core/json.js';
import { NO_ROOM } from '../../../platform/bytes-in-flight.js';
import { MAX_REPLY_BYTES } from '../../../platform/http-client/reply-reader.js';
import { readLines } from '../../../platform/lines.js';
import type { TransportEvents } from '../transport.js';
import { messagesIn, responseIdAt, TOO_LARGE } from './messages.js';
import { Throttle } from './throttle.js';

const ENDLESS_LINE_BYTES = 4 * MAX_REPLY_BYTES;
const [OPEN_OBJECT, QUOTE] = Buffer.from('{"');
const MAY_BE_JSON = /^(?:\[\s*)?\{\s*"/;
const MESSAGE_START = /\{\s*"(?:jsonrpc|result|id|method)"\s*:/;

const KEPT_STDERR_BYTES = 32 * 1024;

let children = 0;

interface OutputEvents extends TransportEvents {
  noise(line: string): void;
}

/** Reads a server's messages, one per line, and skips its other output. */
export function readMessages(stdout: Readable, events: OutputEvents): void {
  const throttle = new Throttle(stdout);
  let sinceLine = 0;
  // A line's caller is unknown until the line ends, so its memory counts against the server's process.
  const owner = `child:${++children}`;

  const onLine = (line: Chunks): void => {
    sinceLine = 0;
    const messages = messagesInLine(line, events);
    for (const message of messages) events.message(message);
    if (messages.length === 0) events.noise(decode(line));
    if (!messages.some(({ method }) => method === undefined)) throttle.spend(byteLengthOf(line));
  };
  const onDropped = (start: string, end: string, lackedRoom: boolean): void => {
    sinceLine = 0;
    const id = responseIdAt(start, end);
    if (id !== undefined) events.failed(id, lackedRoom ? { message: NO_ROOM } : TOO_LARGE);
  };
  readLines(stdout, MAX_REPLY_BYTES, onLine, onDropped, owner);
  stdout.on('data', (chunk: Buffer) => {
    sinceLine += chunk.length;
    if (sinceLine > ENDLESS_LINE_BYTES) events.closed('It wrote over 256 MiB without finishing a message.');
  });
}

function messagesInLine(line: Chunks, events: TransportEvents): JsonObject[] {
  if (line[0]?.[0] === OPEN_OBJECT && line[0]?.[1] === QUOTE) return messagesIn(line, events);
  const text = borrowJoined(line).toString('latin1');
  // Text printed without a newline, such as a progress bar, ends up in front of the next message.
  const start = MAY_BE_JSON.test(text) ? 0 : text.search(MESSAGE_START);
  return start === -1 ? [] : messagesIn(slice(line, start, text.length), start === 0 ? events : undefined);
}

/** Drains a stream, and returns a function that gives its most recent output. */
export function keepTail(stream: Readable): () => string {
  const throttle = new Throttle(stream);
  let tail = Buffer.alloc(0);
  stream.on('data', (chunk: Buffer) => {
    tail = Buffer.concat([tail, chunk]).subarray(-KEPT_STDERR_BYTES);
    throttle.spend(chunk.length);
  });
  return () => tail.toString();
}
