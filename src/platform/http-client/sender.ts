import type { EncodedRequest } from './body.js';
import { Breaker, type Requester } from './breaker.js';
import type { Deadline } from './deadline.js';
import type { Pools } from './dispatcher.js';
import { describeRequest, refusal, ServiceError } from './errors.js';
import type { Profile } from './profile.js';
import { isRedirect, redirected } from './redirect.js';
import { ConnectionError, onlyReads, sendWithRetries } from './retry.js';
import type { Service, ServiceResponse, WireRequest } from './types.js';
import { type BaseUrl, joinUrl } from './url.js';

/** The service rejected the original request with 401, so it is safe to retry with new credentials. */
export class Unauthorized extends ServiceError {}

/** Sends an authenticated request through the circuit breaker, retries and redirects. */
export class Sender {
  readonly breaker: Breaker;

  constructor(
    private readonly service: Service,
    private readonly pools: Pools,
  ) {
    this.breaker = new Breaker(service.name);
  }

  /** Resolves for 2xx and 304. */
  async send(
    profile: Profile,
    token: string | undefined,
    request: EncodedRequest,
    deadline: Deadline,
    requester: Requester,
  ): Promise<ServiceResponse> {
    this.breaker.admit(requester);
    return await this.pools.turns.run(requester.owner, deadline, () =>
      this.#sendNow(profile, token, request, deadline, requester),
    );
  }

  async #sendNow(
    profile: Profile,
    token: string | undefined,
    request: EncodedRequest,
    deadline: Deadline,
    requester: Requester,
  ): Promise<ServiceResponse> {
    const { base } = profile;
    const { method, body } = request;
    const own = profile.headersWith(request.headers);
    const headers = token === undefined ? own : { ...own, authorization: `Bearer ${token}` };
    const first: WireRequest = { origin: base.origin, path: joinUrl(base, request.path), method, headers, body };
    const requested = (): string => describeRequest(this.service, base, first);
    let outgoing = first;

    let response: ServiceResponse;
    try {
      response = await sendWithRetries(this.pools.own, outgoing, deadline);
    } catch (thrown) {
      // A timeout counts against the service only if the request had the service's full time.
      const hadFullTime = (request.timeoutMs ?? Infinity) >= profile.timeoutMs;
      if (thrown instanceof ConnectionError && !thrown.wasSent) this.breaker.unreachable();
      else if (thrown instanceof ConnectionError || (isTimeout(thrown) && hadFullTime)) this.breaker.failed(requester);
      throw this.#explain(thrown, outgoing, requested());
    }
    if (response.status >= 502 && response.status <= 504) this.breaker.failed(requester);
    else this.breaker.answered(requester);

    let home: BaseUrl | undefined = base;
    for (let hops = 0; isRedirect(response); hops++) {
      outgoing = redirected(this.service, home, outgoing, response, hops, requested());
      if (outgoing.origin !== base.origin) home = undefined;
      response = await sendWithRetries(home ? this.pools.own : this.pools.foreign, outgoing, deadline).catch((thrown) =>
        Promise.reject(this.#explain(thrown, outgoing, requested())),
      );
    }

    if (response.status < 300 || response.status === 304) return response;
    // A write that was redirected to a GET has already happened, so it must not be retried after a 401.
    const didNothing = response.status === 401 && home !== undefined && outgoing.method === method;
    throw refusal(this.service, response, requested(), didNothing ? Unauthorized : ServiceError);
  }

  #explain(thrown: unknown, { method }: WireRequest, requested: string): unknown {
    const warning = onlyReads(method) ? '' : ` The ${method} may have been carried out.`;
    if (isTimeout(thrown)) return new ServiceError('TIMEOUT', `${requested}: ${thrown.message}${warning}`);
    if (!(thrown instanceof ConnectionError)) return thrown;
    const { name, redactor } = this.service;
    const cause = redactor.text(thrown.message);
    return new ServiceError(
      'UNAVAILABLE',
      thrown.wasSent
        ? `${requested}: The connection to "${name}" broke: ${cause}.${warning}`
        : `${requested}: "${name}" can't be reached: ${cause}.`,
    );
  }
}

function isTimeout(thrown: unknown): thrown is ServiceError {
  return thrown instanceof ServiceError && thrown.code === 'TIMEOUT';
}
