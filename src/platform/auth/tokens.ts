import { LRUCache } from 'lru-cache';
import type { Principal } from '../../core/access/principal.js';
import type { Logger } from '../../core/logger.js';
import { principalOf } from './claims.js';
import type { Provider } from './provider.js';
import { CLOCK_SKEW_SECONDS, type OidcSettings } from './settings.js';

const MAX_CACHED_CHARACTERS = 32 * 1024 * 1024;
/** Cached tokens are verified again, so that a token stops working once the provider withdraws its signing key. */
const VERIFY_AGAIN_MS = 60_000;
/** The cache key is the end of the signature, which is as unique as the whole token and much faster to look up. */
const TAIL = -32;

interface Verified {
  readonly header: string;
  readonly principal: Principal;
  readonly until: number;
}

/** Verifies the tokens of one OpenID provider, and caches each result by its `Authorization` header. */
export class Tokens {
  readonly #verified = new LRUCache<string, Verified>({
    maxSize: MAX_CACHED_CHARACTERS,
    sizeCalculation: ({ header }) => header.length,
  });
  #provider: Promise<Provider> | undefined;

  constructor(
    readonly settings: OidcSettings,
    private readonly log: Logger,
  ) {}

  prepare(): void {
    this.#provider ??= this.#load().then((provider) => provider.readKeys().then(() => provider));
  }

  known(header: string): Principal | undefined {
    const seen = this.#verified.get(header.slice(TAIL));
    return seen?.header === header && Date.now() < seen.until ? seen.principal : undefined;
  }

  async verify(token: string, header: string): Promise<Principal> {
    this.#provider ??= this.#load();
    const claims = await (await this.#provider).verify(token);
    const seen = this.#verified.get(header.slice(TAIL));
    const principal = seen?.header === header ? seen.principal : principalOf(claims, this.settings);
    const until = Math.min(((claims.exp ?? 0) + CLOCK_SKEW_SECONDS) * 1000, Date.now() + VERIFY_AGAIN_MS);
    this.#verified.set(header.slice(TAIL), { header, principal, until });
    return principal;
  }

  async #load(): Promise<Provider> {
    const { Provider } = await import('./provider.js');
    return new Provider(this.settings, this.log);
  }
}
