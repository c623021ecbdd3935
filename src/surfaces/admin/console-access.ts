import { ADMIN } from '../../core/access/policy.js';
import type { Principal } from '../../core/access/principal.js';
import { ToolError } from '../../core/errors.js';
import { digestOf, newSecret } from '../../platform/auth/key-ring.js';
import type { RouteRequest } from '../../platform/http/messages.js';
import type { Route } from '../../platform/http/route.js';

/** Admits admins. Without `auth`, it admits only the first person to open the link printed at start-up. */
export class ConsoleAccess {
  readonly #token = newSecret();
  /** The digest of the `Authorization` header that the token was traded for. */
  #session: string | undefined;

  constructor(
    readonly needsKey: () => boolean,
    readonly signedIn: (request: RouteRequest) => Promise<Principal | undefined>,
  ) {}

  /** The token is in the URL fragment, which browsers don't send, so it stays out of proxy logs. */
  linkAt(url: string): string {
    return `${url}/console${this.needsKey() ? '' : `#token=${this.#token}`}`;
  }

  trade(token: unknown): string {
    if (this.needsKey()) throw new ToolError('UNAUTHENTICATED', 'Sign in with a key that has the admin role.');
    if (this.#session || typeof token !== 'string' || digestOf(token) !== digestOf(this.#token)) {
      throw new ToolError('UNAUTHENTICATED', 'This link is used or out of date. Restart the gateway for a new one.');
    }
    const key = newSecret();
    this.#session = digestOf(`Bearer ${key}`);
    return key;
  }

  async #holderOfSession(request: RouteRequest): Promise<Principal> {
    const principal = await this.signedIn(request);
    if (!principal) throw new ToolError('UNAUTHENTICATED', 'Sign in first.');
    return principal;
  }

  guard(route: Route): Route {
    return {
      ...route,
      // Requiring this header prevents CSRF, because a page of another origin can't send it along with the cookie.
      identify: (request) =>
        this.needsKey() && request.headers['toolyard-session'] && !request.headers.authorization
          ? this.#holderOfSession(request)
          : undefined,
      handle: (context) => {
        const { principal, request, response } = context;
        if (this.needsKey()) {
          if (!principal.roles.includes(ADMIN)) throw new ToolError('REFUSED', 'The console needs the admin role.');
        } else if (digestOf(request.headers.authorization ?? '') !== this.#session) {
          throw new ToolError('UNAUTHENTICATED', 'Open the console by the link that `toolyard serve` printed.');
        }
        response.setHeader('cache-control', 'no-store');
        return route.handle(context);
      },
    };
  }
}
