import type { Dispatcher } from 'undici';
import type { Chunks } from '../../core/chunks.js';
import { ByteCharge, SMALL_BYTES } from '../bytes-in-flight.js';
import type { ResponseHead, ServiceResponse, WireRequest } from './types.js';

export const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export type UnjoinedResponse = ResponseHead & { readonly chunks: Chunks };

/** Sends a request and reads its response. The reader can then be reused, for example to follow a redirect. */
export abstract class ReplyReader implements Dispatcher.DispatchHandler {
  /** Set from when the request starts to go out until its reply ends. */
  protected controller: Dispatcher.DispatchController | undefined;
  protected stopReason: Error | undefined;
  /** If set, this receives the body's chunks as they arrive, and they are not buffered. */
  protected consume: ((chunk: Buffer) => void) | undefined;
  #status = 0;
  #headers: ServiceResponse['headers'] = {};
  #chunks: Buffer[] = [];
  #size = 0;
  #charge: ByteCharge | undefined;

  /** The buffered response counts against `owner`'s share of bytes in flight. */
  constructor(protected readonly owner = 'gateway') {}

  protected abstract onReply(response: UnjoinedResponse): void;
  protected abstract onTooLarge(): void;
  protected abstract onNoRoom(): void;
  protected abstract onBroken(error: NodeJS.ErrnoException): void;

  /** `timeout` is how long the server may stay silent. Pass 0 if you enforce your own deadline. */
  send(dispatcher: Dispatcher, { origin, path, method, headers, body }: WireRequest, timeout = 0): void {
    dispatcher.dispatch({ origin, path, method, headers, body, headersTimeout: timeout, bodyTimeout: timeout }, this);
  }

  stop(reason = new Error('The request was abandoned.')): void {
    this.stopReason = reason;
    this.forget();
    this.controller?.abort(reason);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.stopReason) controller.abort(this.stopReason);
  }

  onResponseStart(_: unknown, status: number, headers: ServiceResponse['headers']): void {
    this.#status = status;
    this.#headers = headers;
  }

  /** Every chunk of a reply from an HTTP service or an MCP server on HTTP arrives here. */
  onResponseData(_: unknown, chunk: Buffer): void {
    if (this.stopReason) return;
    this.#size += chunk.length;
    if (!this.consume && this.#size > MAX_REPLY_BYTES) this.onTooLarge();
    else if (!this.#hasRoom()) this.onNoRoom();
    else if (this.consume) this.consume(chunk);
    else this.#chunks.push(chunk);
  }

  onResponseError(_: unknown, error: NodeJS.ErrnoException): void {
    this.forget();
    this.onBroken(error);
  }

  onResponseEnd(): void {
    const chunks = this.#chunks;
    this.controller = undefined;
    this.forget();
    if (!this.stopReason) this.onReply({ status: this.#status, headers: this.#headers, chunks });
  }

  /** Discards the buffered chunks. */
  protected forget(): void {
    this.#chunks = [];
    this.#size = 0;
    this.#charge?.release();
  }

  #hasRoom(): boolean {
    if (this.#size <= SMALL_BYTES) return true;
    this.#charge ??= new ByteCharge(this.owner, this.onNoRoom.bind(this));
    return this.#charge.resize(this.#size);
  }
}
