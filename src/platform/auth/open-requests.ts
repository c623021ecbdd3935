import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '../../core/access/principal.js';
import type { Awaitable } from '../../core/definitions.js';
import { Slots } from '../../core/slots.js';
import type { RouteResponse } from '../http/messages.js';
import { whenClosed } from '../http/respond.js';

const CHECK_EVERY_MS = 1000;

interface OpenRequest {
  readonly response: RouteResponse;
  readonly principal: Principal;
  /** Checks the request's credential again. */
  identify(): Awaitable<Principal>;
}

/** Cuts off open requests, mainly streams, whose credential has stopped working or whose roles have changed. */
export class OpenRequests {
  readonly #open = new Slots<OpenRequest>();
  #timer: NodeJS.Timeout | undefined;

  add(request: OpenRequest): number {
    this.#timer ??= setInterval(() => this.#checkAll(), CHECK_EVERY_MS).unref();
    return this.#open.add(request);
  }

  /** Call when the route has returned. A stream may outlive that. */
  release(slot: number, response: RouteResponse): void {
    if (response.writableEnded) this.#open.release(slot);
    else whenClosed(response, () => this.#open.release(slot));
  }

  #checkAll(): void {
    const open = this.#open.values();
    for (const request of open) void check(request);
    if (open.length > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}

async function check({ response, principal, identify }: OpenRequest): Promise<void> {
  // Tokens expire routinely, and that should not lose the result of a call that isn't streaming.
  if (principal.via === 'oidc' && !response.headersSent) return;
  try {
    if (isDeepStrictEqual(await identify(), principal)) return;
  } catch {
    // Any failure means that the caller is no longer authenticated.
  }
  if (!response.writableEnded) response.destroy();
}
