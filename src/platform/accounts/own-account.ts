import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CATALOGUE, ownerOf, type Principal } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import type { Awaitable } from '../../core/definitions.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { FairShare } from '../../core/fair-share.js';
import type { JsonObject } from '../../core/json.js';
import type { Host } from '../plugin.js';
import { type Account, type CallerLogin, type CallerLogins, connectPath } from './account.js';
import type { AuthorizationServer } from './authorization-server.js';
import { type AccountService, isSignIn, Logins } from './logins.js';
import type { Attempt } from './sign-in.js';
import type { Login } from './stored-login.js';

/**
 * Marks a request that did not run because it had no token. It is text because an MCP transport keeps only messages.
 */
export const WANTS_ACCOUNT = 'It wants a connected account.';

const WAIT_MS = 300_000;
const POLL_MS = 500;
const MAX_WAITING = 1000;
const TOKEN = /^[!-~]{8,8192}$/;

/** Connects callers to their own accounts at one source, and handles calls by those who have not connected yet. */
export class OwnAccount implements Account, CallerLogins {
  /** Called when a caller connects or disconnects in this process. */
  onChange?: (principal: Principal) => Awaitable<unknown>;
  readonly logins: Logins;
  readonly #waiting = new FairShare(MAX_WAITING);
  /** The client that was last registered, so that each visit to the page doesn't register another. */
  #registered: { readonly key: string; readonly client: Login['client'] } | undefined;

  constructor(
    readonly kind: Account['kind'],
    readonly name: string,
    private readonly host: Pick<Host, 'store' | 'redactor' | 'publicUrl'>,
    private readonly service: () => Awaitable<AccountService>,
  ) {
    this.logins = new Logins(kind, host, service);
  }

  async isConnected(principal: Principal): Promise<boolean> {
    return (await this.logins.read(principal)) !== undefined;
  }

  begin(principal: Principal, redirectUri: string, state: string): Promise<{ url: string; pending: JsonObject }> {
    return this.#withAuthority(principal, async (authority, service) => {
      const { beginSignIn, clientAt } = await import('./sign-in.js');
      const key = JSON.stringify([authority.issuer, authority.scopes, redirectUri, service.oauth?.clientId]);
      const known = this.#registered?.key === key ? this.#registered.client : undefined;
      const client = known ?? (await clientAt(authority, service, redirectUri));
      this.#registered = { key, client };
      const { url, attempt } = await beginSignIn(authority, service, client, redirectUri, state);
      return { url, pending: { ...attempt, begunFor: this.#subject(principal, service) } };
    });
  }

  async finish(principal: Principal, pending: JsonObject, callbackParams: URLSearchParams): Promise<void> {
    await this.#withAuthority(principal, async (authority, service) => {
      if (pending.begunFor !== this.#subject(principal, service)) {
        throw new Error('This sign-in was begun for another caller or service. Start again.');
      }
      const { finishSignIn } = await import('./sign-in.js');
      await this.logins.save(principal, await finishSignIn(authority, service, pending as Attempt, callbackParams));
    });
    await this.onChange?.(principal);
  }

  async saveToken(principal: Principal, token: string): Promise<void> {
    this.#check(principal, 'token');
    const value = token.trim();
    if (!TOKEN.test(value)) {
      throw new ToolError(
        'INVALID_INPUT',
        'A token has 8 to 8,192 ASCII characters and no spaces. Paste the token alone.',
      );
    }
    await this.logins.save(principal, { token: { value } });
    await this.onChange?.(principal);
  }

  async disconnect(principal: Principal): Promise<boolean> {
    const login = await this.logins.forget(principal);
    await this.onChange?.(principal);
    if (!login || !isSignIn(login)) return false;
    const { revoke } = await import('./sign-in.js');
    return revoke(await this.service(), login).catch(() => false);
  }

  async require(principal: Principal, refused?: string): Promise<CallerLogin> {
    const login = await this.logins.current(principal, refused);
    if (!login) throw new ToolError('NOT_CONNECTED', WANTS_ACCOUNT);
    return login;
  }

  /** Runs `request`. If the caller has no valid token, asks them to connect and then retries once. */
  async whenConnected<T>(call: Call, request: () => Promise<T>): Promise<T> {
    const { principal } = call;
    for (let mayAsk = true; ; mayAsk = false) {
      try {
        return await request();
      } catch (thrown) {
        if (principal === CATALOGUE || !wantsAccount(thrown)) throw thrown;
        const refused = await this.logins.read(principal);
        if (mayAsk && (await this.askToConnect(call, refused))) continue;
        throw this.notConnected(principal, call.caller.gatewayUrl?.(), refused !== undefined);
      }
    }
  }

  /** Asks the caller's client to open the account page, if it can. Resolves with true if the caller then connects. */
  async askToConnect(call: Call, refused?: CallerLogin): Promise<boolean> {
    const { principal, caller } = call;
    const url = this.#linkFor(principal, caller.gatewayUrl?.());
    if (!url || !call.capabilities.elicitation?.url) return false;
    let giveUpAt = Infinity;
    const place = this.#waiting.take(ownerOf(principal), 1, () => {
      giveUpAt = 0;
    });
    if (!place) return false;
    try {
      const elicitationId = randomUUID();
      const message = `Connect your own account at "${this.name}" to continue.`;
      const { action } = await call.elicit({ key: 'toolyard-connect', mode: 'url', message, url, elicitationId });
      // The client accepts as soon as it opens the page. The person may finish on any replica, so poll the store.
      giveUpAt = Math.min(giveUpAt, Date.now() + WAIT_MS);
      for (let polls = 0; action === 'accept' && Date.now() < giveUpAt; polls++) {
        const login = await this.logins.read(principal);
        if (login && login.id !== refused?.id) {
          caller.completionNotifier?.()(elicitationId);
          return true;
        }
        call.progress((polls * POLL_MS) / WAIT_MS, undefined, `Waiting for you to connect "${this.name}".`);
        await sleep(POLL_MS);
        call.throwIfStopped();
      }
    } catch (thrown) {
      if (!(thrown instanceof ToolError && thrown.code === 'CANNOT_ASK')) throw thrown;
    } finally {
      place.release();
    }
    return false;
  }

  notConnected(principal: Principal, gatewayUrl: string | undefined, isRefused = false): ToolError {
    if (principal.via === 'anonymous') {
      return new ToolError('UNAUTHENTICATED', `"${this.name}" uses each caller's own account, so sign in first.`);
    }
    const url = this.#linkFor(principal, gatewayUrl);
    const state = isRefused
      ? `"${this.name}" refuses your token.`
      : `You have not connected your account at "${this.name}".`;
    const advice = url
      ? `Open ${url} to connect, then try again.`
      : "Only a caller who signs in over HTTP can connect one, on the gateway's /account page.";
    return new ToolError('NOT_CONNECTED', `${state} ${advice}`, { details: { source: this.name, url } });
  }

  #linkFor(principal: Principal, gatewayUrl: string | undefined): string | undefined {
    const base = this.host.publicUrl() ?? gatewayUrl;
    if (!base || principal.via === 'local' || principal.via === 'anonymous') return undefined;
    return base.replace(/\/$/, '') + connectPath(this.name, principal);
  }

  #subject(principal: Principal, { url }: AccountService): string {
    return JSON.stringify([ownerOf(principal), this.name, url.replace(/[?#].*/, '')]);
  }

  #check(principal: Principal, kind: Account['kind']): void {
    if (principal.via === 'anonymous') throw this.notConnected(principal, undefined);
    if (kind === this.kind) return;
    throw new ToolError('INVALID_INPUT', `"${this.name}" takes ${kind === 'token' ? 'a sign-in' : 'a pasted token'}.`);
  }

  async #withAuthority<T>(
    principal: Principal,
    work: (authority: AuthorizationServer, service: AccountService) => Promise<T>,
  ): Promise<T> {
    this.#check(principal, 'oauth');
    try {
      const [service, { discover }] = await Promise.all([this.service(), import('./authorization-server.js')]);
      return await work(await discover(service, await service.challenge?.()), service);
    } catch (thrown) {
      // The provider may have deleted the registered client, so the next attempt registers again.
      this.#registered = undefined;
      throw new ToolError('UPSTREAM_ERROR', this.host.redactor.text(messageOf(thrown)).slice(0, 500));
    }
  }
}

/** Whether a request had no token or got a 401. In both cases it did not run, so a retry is safe. */
export function wantsAccount(thrown: unknown): boolean {
  return (
    messageOf(thrown).includes(WANTS_ACCOUNT) ||
    (thrown instanceof ToolError && 'status' in thrown && thrown.status === 401)
  );
}
