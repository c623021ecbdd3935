import type { IncomingHttpHeaders } from 'node:http';
import { byteLengthOf, type Payload } from '../../../core/chunks.js';
import { Slots } from '../../../core/slots.js';
import { exchangeOf } from '../../../platform/http/exchange.js';
import type { RouteResponse } from '../../../platform/http/messages.js';
import { sendJson, whenClosed, writePayload } from '../../../platform/http/respond.js';
import { gatewayUrlOf } from '../../../platform/http/route.js';
import { CONGESTED_BYTES, type Reply } from '../reply.js';

/** A stream is never silent for more than two intervals, which is below the idle timeout of common proxies. */
const HEARTBEAT_MS = 10_000;
/** A client that is this far behind has stopped reading. */
const ABANDONED_BYTES = 64 * 1024 * 1024;

/** Sends plain JSON, or switches to an event stream if a message must be sent before the response. */
export class HttpReply implements Reply {
  onAbandon: (() => void) | undefined;
  #streaming = false;
  #ended = false;
  #wasQuiet = false;

  constructor(
    private readonly response: RouteResponse,
    readonly streams: boolean,
  ) {}

  get headers(): IncomingHttpHeaders {
    return this.response.req.headers;
  }

  gatewayUrl(): string {
    return gatewayUrlOf(this.response.req);
  }

  isCongested(): boolean {
    return this.response.writableLength > CONGESTED_BYTES;
  }

  send(message: Payload): void {
    if (this.#ended) return;
    const { response } = this;
    const isAbandoned = response.writableLength > ABANDONED_BYTES;
    if (isAbandoned || exchangeOf(response.req)?.holdUnread(byteLengthOf(message)) === false)
      return void response.destroy();
    this.open();
    this.#wasQuiet = false;
    writePayload(this.response, message, 'event: message\ndata: ', '\n\n');
  }

  end(message?: Payload, httpStatus = 200): void {
    if (this.#ended) return;
    if (message !== undefined && !this.#streaming) sendJson(this.response, httpStatus, message);
    else {
      if (message !== undefined) this.send(message);
      else if (this.streams) this.open();
      else this.response.statusCode = 202;
      this.response.end();
    }
    this.#ended = true;
    // The callback references the request, which a slow reader must not keep in memory.
    this.onAbandon = undefined;
  }

  open(): void {
    if (this.#streaming) return;
    this.#streaming = true;
    this.response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    });
    this.response.flushHeaders();
  }

  /** The connection has closed. */
  closed(): void {
    if (this.#ended) return;
    this.#ended = true;
    this.onAbandon?.();
  }

  /** Sends a heartbeat. This also turns a long, silent call into a stream, so that a proxy doesn't time out. */
  beat(): void {
    if (this.#wasQuiet && this.streams && !this.#ended) {
      this.open();
      this.response.write(':\n\n');
    }
    this.#wasQuiet = true;
  }
}

/** The replies that are still open, with one timer for all their heartbeats. */
export class OpenReplies {
  readonly #replies = new Slots<HttpReply>();
  readonly #timer = setInterval(() => {
    for (const reply of this.#replies.values()) reply.beat();
  }, HEARTBEAT_MS).unref();

  create(response: RouteResponse, streams: boolean): HttpReply {
    const reply = new HttpReply(response, streams);
    const slot = this.#replies.add(reply);
    whenClosed(response, () => {
      this.#replies.release(slot);
      reply.closed();
    });
    return reply;
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
