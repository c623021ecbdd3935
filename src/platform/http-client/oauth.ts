import { isObject } from '../../core/json.js';
import { decodeBody } from './body.js';
import { basicPair } from './credentials.js';
import { Deadline } from './deadline.js';
import type { Pools } from './dispatcher.js';
import { describeReply, retryAfterOf, ServiceError } from './errors.js';
import { COMMON_HEADERS, type Profile } from './profile.js';
import { ConnectionError, sendWithRetries } from './retry.js';
import type { ServiceAuth } from './settings.js';
import { type AccessToken, accessToken, TokenCache } from './token-cache.js';
import type { Service, ServiceResponse } from './types.js';

type OAuthSettings = Extract<ServiceAuth, { type: 'oauth' }>;

/** The token endpoint refused the client's id or secret. */
export class SignInRefused extends ServiceError {}

/** Access tokens by the client credentials grant (RFC 6749, section 4.4). */
export class ServiceTokens extends TokenCache {
  #secretInBody = false;

  constructor(
    private readonly service: Service,
    private readonly pools: Pools,
    private readonly profile: Profile,
    private readonly auth: OAuthSettings,
    predecessor?: ServiceTokens,
  ) {
    super(service.redactor, predecessor);
  }

  protected async fetch(refused: string | undefined): Promise<AccessToken> {
    // Drop the rejected token now, so that it is not sent again if this renewal fails.
    if (refused) this.token = undefined;
    const askedAt = Date.now();
    const deadline = new Deadline(`${this.service.name} (its token endpoint)`, this.profile.timeoutMs);
    try {
      const response = await this.#ask(this.#secretInBody, deadline);
      if (!isRefusal(response)) return this.#tokenIn(response, askedAt);
      // The standard requires servers to accept the secret by Basic, but some accept it only in the form body.
      const other = await this.#ask(!this.#secretInBody, deadline);
      if (other.status !== 200) throw new SignInRefused('UPSTREAM_ERROR', this.#answered(response));
      this.#secretInBody = !this.#secretInBody;
      return this.#tokenIn(other, askedAt);
    } catch (thrown) {
      if (!(thrown instanceof ConnectionError)) throw thrown;
      throw new ServiceError('UNAVAILABLE', this.#problem(`can't be reached: ${thrown.message}`));
    } finally {
      deadline.end();
    }
  }

  #ask(secretInBody: boolean, deadline: Deadline): Promise<ServiceResponse> {
    const { tokenUrl, clientId, clientSecret, scopes, audience } = this.auth;
    const secret = (clientSecret ?? this.profile.settings.apiKey)?.trim();
    if (!secret) throw new ServiceError('UNAVAILABLE', this.#problem('needs a `clientSecret` or an `apiKey`.'));
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      ...(scopes?.length && { scope: scopes.join(' ') }),
      ...(audience && { audience }),
      ...(secretInBody && { client_id: clientId, client_secret: secret }),
    });
    const pair = basicPair(encodeURIComponent(clientId), encodeURIComponent(secret));
    this.redactor.add(pair);
    const headers = {
      ...COMMON_HEADERS,
      'content-type': 'application/x-www-form-urlencoded',
      ...(!secretInBody && { authorization: `Basic ${pair}` }),
    };
    const { origin, pathname, search } = new URL(tokenUrl);
    const outgoing = { origin, path: pathname + search, method: 'POST', headers, body: form.toString() };
    return sendWithRetries(this.pools.own, outgoing, deadline);
  }

  #tokenIn(response: ServiceResponse, askedAt: number): AccessToken {
    if (response.status >= 300) {
      throw new ServiceError('UPSTREAM_ERROR', this.#answered(response), { retryAfter: retryAfterOf(response) });
    }
    const body = decodeBody(response);
    if (!isObject(body) || typeof body.access_token !== 'string' || !body.access_token) {
      throw new ServiceError('UPSTREAM_ERROR', this.#problem('gave no `access_token`.'));
    }
    return accessToken(body.access_token, body.expires_in, askedAt);
  }

  #answered(response: ServiceResponse): string {
    return this.#problem(`answered ${describeReply(this.service, response)}`);
  }

  #problem(text: string): string {
    return `The token endpoint of "${this.service.name}" ${text}`;
  }
}

function isRefusal({ status }: ServiceResponse): boolean {
  return status === 400 || status === 401 || status === 403;
}
