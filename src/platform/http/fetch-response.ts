import type { OutgoingHttpHeaders } from 'node:http';
import { Writable } from 'node:stream';
import { statusOf } from '../../core/errors.js';
import { SMALL_BYTES } from '../bytes-in-flight.js';
import type { RouteRequest, RouteResponse } from './messages.js';

/** The host gets at most this much at a time. The rest stays in `writableLength`, where the limits count it. */
const CHUNK_BYTES = 64 * 1024;
const BODILESS_STATUSES = [204, 205, 304];
const CUT_OFF = { code: 'UNAVAILABLE', message: 'The request was cut off. The call may have run.' };

/** Turns what a route writes into a Fetch API `Response` with a streaming body. */
export class FetchResponse extends Writable implements RouteResponse {
  statusCode = 200;
  headersSent = false;
  readonly head: Promise<Response>;
  #resolveHead!: (response: Response) => void;
  readonly #headers = new Headers();
  /** Unset if the response may have no body, or if the reader has cancelled it. */
  #body: ReadableStreamDefaultController<Uint8Array> | undefined;
  /** Continues the write that waits for the reader. */
  #resume: (() => void) | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(readonly req: RouteRequest) {
    super({ highWaterMark: SMALL_BYTES });
    this.head = new Promise((resolve) => {
      this.#resolveHead = resolve;
    });
    // The reader learns of a failure through the body, in `#closed`.
    this.on('error', () => {}).once('close', this.#closed);
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(name);
  }

  setHeader(name: string, value: string | number | readonly string[]): this {
    this.#headers.delete(name);
    for (const each of [value].flat()) this.#headers.append(name, String(each));
    return this;
  }

  appendHeader(name: string, value: string): this {
    this.#headers.append(name, value);
    return this;
  }

  writeHead(status: number, headers: OutgoingHttpHeaders | string[] = {}): this {
    if (Array.isArray(headers)) {
      for (let at = 0; at < headers.length; at += 2) this.#headers.delete(headers[at] as string);
      for (let at = 0; at < headers.length; at += 2) this.appendHeader(headers[at] as string, headers[at + 1] ?? '');
    } else for (const [name, value] of Object.entries(headers)) if (value !== undefined) this.setHeader(name, value);
    this.statusCode = status;
    this.#sendHead();
    return this;
  }

  flushHeaders(): void {
    this.#sendHead();
    // Next.js holds the headers back until the body's first chunk, which may be empty.
    if (this.writable) this.#body?.enqueue(new Uint8Array());
  }

  setTimeout(ms: number, onTimeout: () => void): this {
    clearTimeout(this.#idleTimer);
    if (!this.destroyed) this.#idleTimer = setTimeout(onTimeout, ms).unref();
    return this;
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.#sendHead();
    this.#enqueue(chunk, done);
  }

  override _final(done: () => void): void {
    this.#sendHead();
    this.#body?.close();
    this.#body = undefined;
    done();
  }

  #sendHead(): void {
    if (this.headersSent || this.destroyed) return;
    const hasBody = this.req.method !== 'HEAD' && !BODILESS_STATUSES.includes(this.statusCode);
    const init = { status: this.statusCode, headers: this.#headers };
    this.#resolveHead(new Response(hasBody ? this.#openBody() : null, init));
    this.headersSent = true;
  }

  #openBody(): ReadableStream<Uint8Array> {
    return new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#body = controller;
        },
        pull: () => {
          const resume = this.#resume;
          this.#resume = undefined;
          resume?.();
        },
        cancel: () => {
          this.#body = undefined;
          this.destroy();
        },
      },
      new ByteLengthQueuingStrategy({ highWaterMark: CHUNK_BYTES }),
    );
  }

  #enqueue(chunk: Buffer, done: () => void): void {
    for (let at = 0; this.#body && at < chunk.length; at += CHUNK_BYTES) {
      if ((this.#body.desiredSize ?? 0) <= 0) {
        this.#resume = () => this.#enqueue(chunk.subarray(at), done);
        return;
      }
      // A copy, because a view would keep the whole buffer in memory, and other responses may share that buffer.
      this.#body.enqueue(new Uint8Array(chunk.subarray(at, at + CHUNK_BYTES)));
      this.#idleTimer?.refresh();
    }
    done();
  }

  /** An unfinished body fails, so that a truncated response never passes for a complete one. */
  #closed(): void {
    clearTimeout(this.#idleTimer);
    this.#resume = undefined;
    this.#body?.error(new Error(CUT_OFF.message));
    this.#body = undefined;
    // A rejection would make the host log an error each time a client leaves.
    if (!this.headersSent)
      this.#resolveHead(Response.json({ success: false, error: CUT_OFF }, { status: statusOf(CUT_OFF.code) }));
  }
}
