import type { Dispatcher } from 'undici';
import type { Awaitable } from '../../../core/definitions.js';
import { createDispatcher } from '../../../platform/http-client/dispatcher.js';
import type { TlsSettings } from '../../../platform/http-client/settings.js';
import { Exchange, type LinkRequest, type Receiver, type Stoppable } from './exchange.js';

/** Where an HTTP server is, and how requests to it are signed in. */
export interface HttpTarget {
  readonly url: string;
  readonly tls?: TlsSettings;
  /** With names in lower case. Rejects if a token is needed and can't be had. */
  headers(): Awaitable<Record<string, string>>;
  /**
   * Hears of a 401, with its `WWW-Authenticate`. True: the credentials have changed, so send once more.
   * Rejects where it can say what the user should do.
   */
  unauthorized(challenge?: string): Promise<boolean>;
}

/** The connections to one server. */
export class HttpLink {
  /** Where the server was last found. Python's servers redirect `/mcp` to `/mcp/`, and once is enough. */
  url: URL;
  #dispatcher: Dispatcher | undefined;
  #isClosed = false;

  constructor(readonly target: HttpTarget) {
    this.url = new URL(target.url);
  }

  get dispatcher(): Dispatcher {
    if (this.#isClosed) throw new Error('The connection is closed.');
    this.#dispatcher ??= createDispatcher(this.target.tls);
    return this.#dispatcher;
  }

  /** `receiver` hears nothing until this has returned. With `after`, the request waits for it. */
  request(request: LinkRequest, receiver: Receiver, after?: Promise<void>): Stoppable {
    const exchange = new Exchange(this, request, receiver);
    void exchange.start(after);
    return exchange;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#dispatcher?.destroy();
  }
}
