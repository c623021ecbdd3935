import type { Readable } from 'node:stream';
import { messageOf } from '../../../core/errors.js';
import type { JsonObject } from '../../../core/json.js';
import { idAtEdges, readLines } from '../../../platform/lines.js';
import type { TransportEvents } from '../transport.js';
import { MAX_UPSTREAM_BYTES, parseMessages, TOO_LARGE } from './messages.js';
import { Pace } from './pace.js';

const ENDLESS_LINE_BYTES = 4 * MAX_UPSTREAM_BYTES;
const EDGE_LENGTH = 256;
const MAY_BE_JSON = /^(?:\[\s*)?\{\s*"/;
const MESSAGE_START = /\{\s*"(?:jsonrpc|result|id|method)"\s*:/;

const KEPT_STDERR_BYTES = 32 * 1024;

interface OutputEvents extends TransportEvents {
  noise(line: string): void;
}

/** Reads a server's messages, a line each, from among whatever else it prints. */
export function readMessages(stdout: Readable, events: OutputEvents): void {
  const pace = new Pace(stdout);
  let sinceLine = 0;

  const onLine = (line: Buffer): void => {
    sinceLine = 0;
    const text = line.toString();
    const messages = messagesIn(text, events);
    for (const message of messages) events.message(message);
    if (messages.length === 0) events.noise(text);
    if (!messages.some(({ method }) => method === undefined)) pace.spend(line.length);
  };
  readLines(stdout, MAX_UPSTREAM_BYTES, onLine, (start, end) => {
    sinceLine = 0;
    const id = responseIdAt(start, end);
    if (id !== undefined) events.failed(id, TOO_LARGE);
  });
  stdout.on('data', (chunk: Buffer) => {
    sinceLine += chunk.length;
    if (sinceLine > ENDLESS_LINE_BYTES) events.closed('It wrote over 256 MiB without finishing a message.');
  });
}

function messagesIn(line: string, events: TransportEvents): JsonObject[] {
  // Text printed without a newline, such as a progress bar, ends up in front of the next message.
  const start = MAY_BE_JSON.test(line) ? 0 : line.search(MESSAGE_START);
  if (start === -1) return [];
  const text = line.slice(start);
  try {
    return parseMessages(text);
  } catch (thrown) {
    const id = start === 0 ? responseIdAt(text.slice(0, EDGE_LENGTH), text.slice(-EDGE_LENGTH)) : undefined;
    if (id !== undefined) events.failed(id, { message: `Its answer can't be read. ${messageOf(thrown)}` });
    return [];
  }
}

/** The server numbers its own requests too, so an id alone doesn't make a line a response. */
function responseIdAt(start: string, end: string): number | undefined {
  const isResponse = /"(result|error|method|params)"\s*:/.exec(start)?.[1]?.match(/result|error/);
  const id = isResponse ? idAtEdges(start, end) : undefined;
  return typeof id === 'number' ? id : undefined;
}

/** Drains a stream, and gives the last of it on demand. */
export function keepTail(stream: Readable): () => string {
  const pace = new Pace(stream);
  let tail = Buffer.alloc(0);
  stream.on('data', (chunk: Buffer) => {
    tail = Buffer.concat([tail, chunk]).subarray(-KEPT_STDERR_BYTES);
    pace.spend(chunk.length);
  });
  return () => tail.toString();
}
