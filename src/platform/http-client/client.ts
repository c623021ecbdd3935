import { LRUCache } from 'lru-cache';
import { LOCAL, ownerOf } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { type EncodedRequest, encodeForm, hasForm } from './body.js';
import type { Requester } from './breaker.js';
import { registerSecrets } from './credentials.js';
import { Deadline } from './deadline.js';
import { Pools } from './dispatcher.js';
import { ServiceError } from './errors.js';
import { ServiceTokens, SignInRefused } from './oauth.js';
import { Profile } from './profile.js';
import { Sender, Unauthorized } from './sender.js';
import type { ServiceSettings } from './settings.js';
import type { Service, ServiceRequest, ServiceResponse } from './types.js';

const MAX_CALLERS = 10_000;

/** Sends requests to one service, each with a deadline and the current credentials. */
export class ServiceClient {
  readonly #service: Service;
  readonly #pools: Pools;
  readonly #isPerCaller: boolean;
  #callers: LRUCache<string, ServiceClient> | undefined;
  readonly #sender: Sender;
  #profile: Profile | undefined;
  #tokens: ServiceTokens | undefined;
  #running = 0;
  #onIdle: (() => void) | undefined;
  #closed: Promise<void> | undefined;

  /** A per-caller client has its own credentials, tokens and breaker, but shares the connection pools of `parent`. */
  constructor(service: Service, parent?: ServiceClient) {
    this.#pools = parent ? parent.#pools : new Pools();
    this.#isPerCaller = parent !== undefined;
    this.#service = service;
    this.#sender = new Sender(service, this.#pools);
  }

  /** Whether each caller has their own credentials. This is only known after the first request. */
  get isPersonal(): boolean {
    return this.#profile?.isPersonal ?? false;
  }

  /** Resolves for 2xx and 304. */
  async request(request: ServiceRequest, call?: Call): Promise<ServiceResponse> {
    if (this.#closed) throw new ServiceError('UNAVAILABLE', `"${this.#service.name}" has been closed.`);
    this.#running++;
    let deadline: Deadline | undefined;
    try {
      let encoded = hasForm(request) ? await encodeForm(request) : (request as EncodedRequest);
      if (call?.trace) encoded = { ...encoded, headers: { ...call.trace, ...encoded.headers } };
      const askedAt = performance.now();
      const settings = this.#service.settings();
      const profile = this.#adopt('then' in settings ? await settings : settings);
      call?.stopwatch.spentOnCredentials(performance.now() - askedAt);
      if (profile.isPersonal) return await this.#requestAsCaller(encoded, call);
      deadline = new Deadline(this.#service.name, request.timeoutMs ?? profile.timeoutMs, call);
      return await this.#signInAndSend(profile, encoded, deadline, call);
    } finally {
      deadline?.end();
      if (--this.#running === 0) this.#onIdle?.();
    }
  }

  /** Running requests finish first. */
  close(): Promise<void> {
    this.#closed ??= new Promise<void>((resolve) => {
      this.#onIdle = resolve;
      if (this.#running === 0) resolve();
    }).then(() => this.#pools.destroy());
    return this.#closed;
  }

  #requestAsCaller(request: EncodedRequest, call: Call | undefined): Promise<ServiceResponse> {
    const service = this.#service;
    if (!call || !service.forCaller) {
      throw new ServiceError(
        'UNAVAILABLE',
        `"${service.name}" uses each caller's own credentials, so a request must be made during a tool call.`,
      );
    }
    this.#callers ??= new LRUCache({ max: MAX_CALLERS });
    const owner = ownerOf(call.principal);
    const client = this.#callers.get(owner) ?? new ServiceClient(service.forCaller(call.principal), this);
    this.#callers.set(owner, client);
    const send = (): Promise<ServiceResponse> => client.request(request, call);
    return service.whenConnected ? service.whenConnected(call, send) : send();
  }

  #adopt(settings: ServiceSettings): Profile {
    const previous = this.#profile;
    if (previous?.settings === settings) return previous;
    // A caller's secrets are already registered. Their headers may hold a user id, which must not be redacted.
    const known = this.#isPerCaller && { headers: {}, ...(settings.oauth && { apiKey: undefined }) };
    registerSecrets({ ...settings, ...known }, this.#service.redactor);
    const profile = new Profile(this.#service.name, settings);
    if (profile.identity !== previous?.identity) {
      const { auth, tls } = settings;
      this.#pools.use(tls);
      this.#sender.breaker.reset();
      this.#tokens =
        auth?.type === 'oauth' ? new ServiceTokens(this.#service, this.#pools, profile, auth, this.#tokens) : undefined;
    }
    this.#profile = profile;
    return profile;
  }

  /** After a 401, looks up the credentials again, and retries once if they have changed. */
  async #signInAndSend(
    profile: Profile,
    request: EncodedRequest,
    deadline: Deadline,
    call?: Call,
  ): Promise<ServiceResponse> {
    const tokens = this.#tokens;
    const requester = requesterOf(request, call);
    let token: string | undefined;
    try {
      token = tokens && (await obtain(tokens.get(), deadline, call));
      return await this.#sender.send(profile, token, request, deadline, requester);
    } catch (thrown) {
      if (!(thrown instanceof Unauthorized || thrown instanceof SignInRefused)) throw thrown;
      tokens?.discard(token);
      const fresh = this.#adopt(await obtain(this.#freshSettings(profile), deadline, call));
      const isSame = fresh.identity === profile.identity;
      if (fresh.isPersonal || (isSame && token === undefined)) throw thrown;
      const freshToken = this.#tokens && (await obtain(this.#tokens.get(), deadline, call));
      if (isSame && freshToken === token) throw thrown;
      return this.#sender.send(fresh, freshToken, request, deadline, requester).catch((again) => {
        if (again instanceof Unauthorized) this.#tokens?.pauseDiscarding();
        throw again;
      });
    }
  }

  async #freshSettings(stale: Profile): Promise<ServiceSettings> {
    try {
      await this.#service.refresh?.();
      return await this.#service.settings();
    } catch {
      // Ignore the secret store's failure, because the original 401 is the more useful error.
      return stale.settings;
    }
  }
}

/** The breaker groups requests by tool name, because one tool's paths vary with the ids in them. */
function requesterOf({ method, path }: EncodedRequest, call?: Call): Requester {
  return {
    owner: ownerOf(call?.principal ?? LOCAL),
    operation: call?.report.toolName || `${method} ${path.split('?', 1)[0]}`,
  };
}

/** Waits for credentials, and records the wait on the call. */
async function obtain<T>(credentials: T | Promise<T>, deadline: Deadline, call?: Call): Promise<T> {
  if (!(credentials instanceof Promise)) return credentials;
  const askedAt = performance.now();
  try {
    return await deadline.wait(credentials);
  } finally {
    call?.stopwatch.spentOnCredentials(performance.now() - askedAt);
  }
}
