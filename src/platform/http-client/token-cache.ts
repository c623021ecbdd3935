import type { Redactor } from '../../core/redaction/redactor.js';

const RENEW_AHEAD_MS = 60_000;
const DEFAULT_LIFETIME_S = 3600;
/** The minimum time between background renewals, and the duration of `pauseDiscarding`. */
const PAUSE_MS = 5000;
/** Every registered token makes the redactor slower to rebuild, so old tokens are forgotten. */
const REMEMBERED_TOKENS = 8;
const REMEMBERED_AFTER_EXPIRY_MS = 600_000;

export interface AccessToken {
  readonly value: string;
  readonly renewAt: number;
  readonly expiresAt: number;
}

export function accessToken(value: string, expiresInSeconds: unknown, issuedAt = Date.now()): AccessToken {
  const lifetimeMs = (Number(expiresInSeconds) || DEFAULT_LIFETIME_S) * 1000;
  const expiresAt = issuedAt + lifetimeMs;
  return { value, expiresAt, renewAt: expiresAt - Math.min(RENEW_AHEAD_MS, lifetimeMs / 2) };
}

/** Caches an OAuth token. Concurrent requests share one renewal, and every token is registered for redaction. */
export abstract class TokenCache {
  protected token: AccessToken | undefined;
  protected renewal: Promise<string> | undefined;
  /** Whether `fetch` is asked every few seconds, because another process may change the token. */
  protected readonly polls: boolean = false;
  /** The expiry of each token that is being redacted, oldest first. */
  readonly #hidden: Map<string, number>;
  #refused: string | undefined;
  #renewAt = 0;
  #keepUntil = 0;

  constructor(
    protected readonly redactor: Redactor,
    predecessor?: TokenCache,
  ) {
    this.#hidden = predecessor ? predecessor.#hidden : new Map();
  }

  /** Fetches a new token. `refused` is the token that was just rejected with 401, if any. */
  protected abstract fetch(refused: string | undefined): Promise<AccessToken>;

  /** A token that is about to expire is still returned while its replacement is fetched in the background. */
  get(): string | Promise<string> {
    const { token } = this;
    const now = Date.now();
    if (!token || now >= token.expiresAt || token.value === this.#refused) return this.renew();
    if (now >= this.#renewAt) {
      this.#renewAt = now + PAUSE_MS;
      // If renewal keeps failing, the error surfaces once the token has expired.
      this.renew().catch(() => {});
    }
    return token.value;
  }

  /** Call this after a 401. Later requests wait for a new token, unless `value` has already been replaced. */
  discard(value: string | undefined): void {
    if (this.token?.value === value && Date.now() >= this.#keepUntil) this.#refused = value;
  }

  /** Keeps the token for a few seconds despite 401s, so that they don't each cause a request for a new one. */
  pauseDiscarding(): void {
    this.#keepUntil = Date.now() + PAUSE_MS;
  }

  protected renew(): Promise<string> {
    this.renewal ??= this.fetch(this.#refused)
      .then((token) => {
        this.token = token;
        this.#renewAt = this.polls ? Date.now() + PAUSE_MS : token.renewAt;
        this.hide(token.value, token.expiresAt);
        return token.value;
      })
      .finally(() => {
        this.renewal = this.#refused = undefined;
      });
    return this.renewal;
  }

  protected hide(secret: string | undefined, expiresAt = Infinity): void {
    if (!secret) return;
    if (!this.#hidden.delete(secret)) this.redactor.hold(secret);
    for (const [old, expiredAt] of this.#hidden) {
      if (this.#hidden.size < REMEMBERED_TOKENS && Date.now() < expiredAt + REMEMBERED_AFTER_EXPIRY_MS) continue;
      this.#hidden.delete(old);
      this.redactor.release(old);
    }
    this.#hidden.set(secret, expiresAt);
  }
}
