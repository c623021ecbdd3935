import { ToolError } from '../../core/errors.js';
import type { RouteRequest, RouteResponse } from '../http/messages.js';
import { gatewayUrlOf } from '../http/route.js';
import { digestOf } from './key-ring.js';

type CookieName = 'session' | 'sign-in' | 'connect';

/** A browser's request: the gateway's URL as that browser sees it, and the gateway's cookies. */
export class Browser {
  /** The gateway's URL, with no trailing slash. */
  readonly base: string;
  readonly #url: URL;

  constructor(
    private readonly request: RouteRequest,
    publicUrl: string | undefined,
  ) {
    this.base = publicUrl ?? gatewayUrlOf(request);
    this.#url = new URL(this.base);
  }

  /**
   * Requires the exact origin. `SameSite` and the host guard both accept near matches, such as another port of this
   * host.
   */
  requireOwnOrigin(): void {
    if (this.request.headers.origin === this.#url.origin) return;
    throw new ToolError('REFUSED', `This form works only on the gateway's own page, at ${this.base}/account.`);
  }

  cookie(name: CookieName): string | undefined {
    const start = `${this.#nameOf(name)}=`;
    const pairs = this.request.headers.cookie?.split(/; */);
    return pairs?.find((pair) => pair.startsWith(start))?.slice(start.length);
  }

  /**
   * Removes the cookie if there is no value. Cookies are `Lax` because people arrive by links and redirects from other
   * sites.
   */
  setCookie(response: RouteResponse, name: CookieName, value = '', lifetimeMs = 0): void {
    const scope = this.#url.protocol === 'https:' ? 'Path=/; Secure' : `Path=${this.#url.pathname}`;
    const age = Math.ceil(lifetimeMs / 1000);
    response.appendHeader(
      'set-cookie',
      `${this.#nameOf(name)}=${value}; ${scope}; Max-Age=${age}; HttpOnly; SameSite=Lax`,
    );
  }

  /** No other subdomain can set a `__Host-` cookie. The digest keeps two gateways on one host apart. */
  #nameOf(name: CookieName): string {
    const gateway = digestOf(this.base).replace(/\W/g, '').slice(0, 8);
    return `${this.#url.protocol === 'https:' ? '__Host-' : ''}toolyard-${name}-${gateway}`;
  }
}
