import { messageOf } from '../../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../../core/json.js';
import type { Headers } from '../transport.js';
import type { LinkRequest, Receiver, Stoppable } from './exchange.js';
import type { HttpLink } from './http-link.js';
import { requestIdOf } from './messages.js';

const ACKNOWLEDGE_MS = 10_000;
/** A server may ask faster than it takes the replies. Past this many bytes, or 1,024 small replies, more are dropped. */
const MAX_UNTAKEN_BYTES = 64 * 1024 * 1024;
const LEAST_REPLY_BYTES = MAX_UNTAKEN_BYTES / 1024;
const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
const UNSTOPPABLE: Stoppable = { stop() {} };

/** Posts messages. Each may take another connection and overtake the last, so all wait for the handshake's final one. */
export class Outbox {
  #handshake: Promise<void> | undefined;
  #untakenBytes = 0;

  constructor(private readonly link: HttpLink) {}

  post(message: JsonObject, extra: Headers | undefined, receiver: Receiver, url?: URL): Stoppable {
    let body: string;
    try {
      body = stringifyJson(message);
    } catch (thrown) {
      queueMicrotask(() => receiver.failed({ message: messageOf(thrown) }));
      return UNSTOPPABLE;
    }
    // A request has its caller's deadline. Nobody waits on anything else.
    const timeout = requestIdOf(message) === undefined ? ACKNOWLEDGE_MS : 0;
    const request = { method: 'POST', url, headers: { ...POST_HEADERS, ...extra }, body, timeout } as const;
    if (message.method === undefined) return this.#reply(request, Math.max(body.length, LEAST_REPLY_BYTES));
    if (message.method !== 'notifications/initialized') return this.link.request(request, receiver, this.#handshake);

    this.#handshake = new Promise((resolve) => {
      const release = (): void => resolve();
      this.link.request(request, { started: release, ended: release, failed: release });
    });
    return UNSTOPPABLE;
  }

  #reply(request: LinkRequest, bytes: number): Stoppable {
    if (this.#untakenBytes >= MAX_UNTAKEN_BYTES) return UNSTOPPABLE;
    this.#untakenBytes += bytes;
    const release = (): void => {
      this.#untakenBytes -= bytes;
    };
    this.link.request(request, { ended: release, failed: release }, this.#handshake);
    return UNSTOPPABLE;
  }
}

export const UNHEARD: Receiver = { ended() {}, failed() {} };
