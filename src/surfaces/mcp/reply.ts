import type { Payload } from '../../core/chunks.js';
import type { TraceCarrier } from '../../core/trace-context.js';

/** While a client has this much unread, progress and log messages for it are dropped. */
export const CONGESTED_BYTES = 4 * 1024 * 1024;

/** Sends the messages that belong to one request, on any transport. */
export interface Reply {
  /** Whether other messages can be sent before the response. */
  readonly streams: boolean;
  /** Set by the request's handler. The transport calls it if the client cancels or disconnects. */
  onAbandon: (() => void) | undefined;
  /** The request's HTTP headers, if it has any. */
  readonly headers?: TraceCarrier;
  gatewayUrl?(): string | undefined;
  isCongested(): boolean;
  send(message: Payload): void;
  /** Sends the response and closes the reply. A cancelled request is closed without a response. */
  end(response?: Payload, httpStatus?: number): void;
}
