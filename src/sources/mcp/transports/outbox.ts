import { messageOf } from '../../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../../core/json.js';
import type { Headers } from '../transport.js';
import type { Receiver, Stoppable } from './exchange.js';
import type { HttpLink } from './http-link.js';
import { requestIdOf } from './messages.js';

const ACKNOWLEDGE_MS = 10_000;
const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

/** Posts messages. Each may take another connection and overtake the last, so all wait for the handshake's final one. */
export class Outbox {
  #handshake: Promise<void> | undefined;

  constructor(private readonly link: HttpLink) {}

  post(message: JsonObject, extra: Headers | undefined, receiver: Receiver, url?: URL): Stoppable {
    let body: string;
    try {
      body = stringifyJson(message);
    } catch (thrown) {
      queueMicrotask(() => receiver.failed({ message: messageOf(thrown) }));
      return { stop() {} };
    }
    // A request has its caller's deadline. Nobody waits on anything else.
    const timeout = requestIdOf(message) === undefined ? ACKNOWLEDGE_MS : 0;
    const request = { method: 'POST', url, headers: { ...POST_HEADERS, ...extra }, body, timeout } as const;
    if (message.method !== 'notifications/initialized') return this.link.request(request, receiver, this.#handshake);

    this.#handshake = new Promise((resolve) => {
      const release = (): void => resolve();
      this.link.request(request, { started: release, ended: release, failed: release });
    });
    return { stop() {} };
  }
}

export const UNHEARD: Receiver = { ended() {}, failed() {} };
