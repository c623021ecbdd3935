import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { Awaitable } from '../../core/definitions.js';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Host } from '../plugin.js';
import type { Account, CallerLogin } from './account.js';
import { type Login, type ProtectedServer, StoredLogin } from './stored-login.js';

const MAX_CALLERS = 10_000;
/**
 * How many of a caller's latest tokens are redacted. A service may echo a replaced token, but each slows the redactor.
 */
const MAX_REDACTED_TOKENS = 6;
/** A 401 this soon after a refresh was most likely a response to the previous token. */
const FRESH_MS = 5000;

/** The service that a source's callers connect to. */
export interface AccountService extends ProtectedServer {
  /** Other URLs that receive the token. If they change, callers must connect again. */
  readonly alsoAt?: readonly string[];
  /** Fetches the `WWW-Authenticate` header of the service's 401, which may name its authorization server. */
  challenge?(): Promise<string | undefined>;
}

type SignIn = Login & { readonly id: string; readonly refreshedAt?: number };
type AnyLogin = SignIn | CallerLogin;

export function isSignIn(login: AnyLogin): login is SignIn {
  return 'issuer' in login;
}

/** Callers' logins to one source. Each use reads the store, so a disconnect applies at once on every replica. */
export class Logins {
  readonly #hidden = new LRUCache<string, Set<string>>({
    max: MAX_CALLERS,
    // An evicted caller's token is held again when it is next read, which is before any use.
    dispose: (tokens) => {
      for (const token of tokens) this.host.redactor.release(token);
    },
  });
  readonly #renewals = new Map<string, Promise<AnyLogin | undefined>>();

  constructor(
    private readonly kind: Account['kind'],
    private readonly host: Pick<Host, 'store' | 'redactor'>,
    private readonly service: () => Awaitable<AccountService>,
  ) {}

  /** Returns the login without refreshing it, or undefined if it has expired and can't be refreshed. */
  async read(principal: Principal): Promise<AnyLogin | undefined> {
    const login = this.#hide(principal, await (await this.#stored(principal)).read());
    return login && isSignIn(login) && !login.refreshToken && Date.now() >= login.token.expiresAt ? undefined : login;
  }

  /** Returns the login, after refreshing it if its token expires soon or equals `refused`. */
  async current(principal: Principal, refused?: string): Promise<AnyLogin | undefined> {
    const login = await this.read(principal);
    if (!login?.refreshToken || !isSignIn(login)) return login;
    const isRefused = login.token.value === refused && Date.now() >= (login.refreshedAt ?? 0) + FRESH_MS;
    if (!isRefused && Date.now() < login.token.renewAt) return login;
    const owner = ownerOf(principal);
    const renewal =
      this.#renewals.get(owner) ?? this.#renew(principal, login).finally(() => this.#renewals.delete(owner));
    this.#renewals.set(owner, renewal);
    return renewal;
  }

  async save(principal: Principal, login: Login | Omit<CallerLogin, 'id'>): Promise<void> {
    const kept = { ...login, id: randomUUID() };
    this.#hide(principal, kept);
    await (await this.#stored(principal)).save(kept);
  }

  /** Deletes the login, even if it can't be decrypted, and returns it for revocation. */
  async forget(principal: Principal): Promise<AnyLogin | undefined> {
    const stored = await this.#stored(principal);
    const login = await stored.read().catch(() => undefined);
    await stored.forget();
    return login;
  }

  async #renew(principal: Principal, login: SignIn): Promise<AnyLogin | undefined> {
    const [service, stored] = [await this.service(), await this.#stored(principal)];
    const { refresh } = await import('./authorization-server.js');
    // If the provider rejects the refresh token, the login is stored as expired, so that every replica knows.
    const ended = { ...login, refreshToken: undefined, token: { ...login.token, expiresAt: 0 } };
    try {
      await stored.renew(login, async () => (await refresh(service, { ...login, refreshedAt: Date.now() })) ?? ended);
    } catch (thrown) {
      if (Date.now() < login.token.expiresAt) return login;
      const reason = this.host.redactor.text(messageOf(thrown)).slice(0, 300);
      throw new ToolError('UNAVAILABLE', `Your sign-in to "${service.name}" could not be refreshed: ${reason}`);
    }
    return this.read(principal);
  }

  async #stored(principal: Principal): Promise<StoredLogin<AnyLogin>> {
    const service = await this.service();
    const holder = [this.kind, ownerOf(principal), ...(service.alsoAt ?? [])];
    return new StoredLogin(this.host.store, service, holder);
  }

  #hide(principal: Principal, login: AnyLogin | undefined): AnyLogin | undefined {
    if (!login) return undefined;
    const owner = ownerOf(principal);
    const hidden = this.#hidden.get(owner) ?? new Set<string>();
    this.#hidden.set(owner, hidden);
    const { redactor } = this.host;
    if (isSignIn(login)) redactor.add(login.client.client_secret);
    for (const secret of [login.token.value, isSignIn(login) && login.refreshToken]) {
      if (!secret) continue;
      if (!hidden.delete(secret)) redactor.hold(secret);
      hidden.add(secret);
    }
    for (const old of [...hidden].slice(0, -MAX_REDACTED_TOKENS)) if (hidden.delete(old)) redactor.release(old);
    return login;
  }
}
