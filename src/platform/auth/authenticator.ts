import type { IncomingHttpHeaders } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { ANONYMOUS, type Principal, STORED_ID_PREFIX } from '../../core/access/principal.js';
import { andThen } from '../../core/async.js';
import type { Awaitable } from '../../core/definitions.js';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import type { Store } from '../store/store.js';
import { digestOf, type Key, KeyRing, keyHolder } from './key-ring.js';
import { RecentCopy } from './recent-copy.js';
import type { AuthSettings } from './settings.js';
import { readStoredRing, STORED_KEY_PREFIX, type StoredRing } from './stored-keys.js';
import { Tokens } from './tokens.js';

const STORE_TIMES = { gapMs: 250, refreshAfterMs: 1000, trustForMs: 3000 };
const MAX_KNOWN_CHARACTERS = 1024 * 1024;

/** Identifies callers. It outlives reloads, so that a credential keeps the same principal object. */
export class Authenticator {
  /** Undefined while no sign-in is required. */
  #configured: KeyRing | undefined;
  /** Avoids hashing a key on each call. The key's validity is still checked each time. */
  readonly #digestsByHeader = new LRUCache<string, string>({
    maxSize: MAX_KNOWN_CHARACTERS,
    sizeCalculation: (_digest, header) => header.length,
  });
  #tokens: Tokens | undefined;
  readonly #stored = new RecentCopy<StoredRing>('The stored keys', (last) => this.#readStored(last), STORE_TIMES);

  constructor(
    private readonly store: () => Store,
    private readonly log: Logger,
  ) {}

  configure(auth: AuthSettings | undefined): void {
    const { keys, oidc } = typeof auth === 'object' ? auth : {};
    const listed = Object.entries(keys ?? {}).map(([id, { key, role }]) => ({
      digest: digestOf(key),
      principal: keyHolder(id, role ? [role] : []),
      expiresAt: Number.POSITIVE_INFINITY,
    }));
    this.#configured = keys && new KeyRing(listed, this.#configured);
    if (!isDeepStrictEqual(oidc, this.#tokens?.settings)) this.#tokens = oidc && new Tokens(oidc, this.log);
  }

  /**
   * Reads the provider's keys in the background, so that a wrong `issuer` is logged at start.
   * The HTTP client's first use also takes 35 MB for a moment, which is better spent before any load.
   */
  prepare(): void {
    this.#tokens?.prepare();
  }

  /** Returns synchronously for a credential that was used recently. */
  authenticate({ authorization = '' }: IncomingHttpHeaders): Awaitable<Principal> {
    if (!this.#configured) return ANONYMOUS;
    const known = this.#digestsByHeader.get(authorization);
    const key = known && (this.#configured.byDigest.get(known) ?? this.#stored.current()?.ring.byDigest.get(known));
    if (key) return holderOf(key);
    const signedIn = this.#tokens?.known(authorization);
    if (signedIn) return signedIn;

    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) throw new ToolError('UNAUTHENTICATED', 'Send a key in the header `Authorization: Bearer KEY`.');
    const digest = digestOf(token);
    const found =
      this.#configured.byDigest.get(digest) ??
      (token.startsWith(STORED_KEY_PREFIX) ? this.#findStored('byDigest', digest) : undefined);
    if (!found && this.#tokens && token.includes('.')) return this.#tokens.verify(token, authorization);
    return andThen(found, (key) => {
      if (key) this.#digestsByHeader.set(authorization, digest);
      return holderOf(key);
    });
  }

  /** Returns the principal's current key, unless it has expired or been revoked. */
  async keyOf({ id }: Principal): Promise<Key | undefined> {
    const key = id.startsWith(STORED_ID_PREFIX)
      ? await this.#findStored('byHolder', id)
      : this.#configured?.byHolder.get(id);
    return key && Date.now() < key.expiresAt ? key : undefined;
  }

  /** Returns a fingerprint that changes when the principal's key, its roles or the provider's settings change. */
  async standingOf(principal: Principal): Promise<string | undefined> {
    const key = principal.via === 'key' ? await this.keyOf(principal) : undefined;
    if (key) return isDeepStrictEqual(key.principal.roles, principal.roles) ? key.digest : undefined;
    return principal.via === 'oidc' ? JSON.stringify(this.#tokens?.settings) : undefined;
  }

  #findStored(index: keyof KeyRing, value: string): Awaitable<Key | undefined> {
    // A key that is not in the cached copy may have just been created, so the store is read again.
    return (
      this.#stored.current()?.ring[index].get(value) ?? this.#stored.next().then(({ ring }) => ring[index].get(value))
    );
  }

  async #readStored(last: StoredRing | undefined): Promise<StoredRing> {
    try {
      return await this.store().use((database) => readStoredRing(database, last));
    } catch (failure) {
      // The cause may reveal hosts and paths, and this caller is not authenticated yet.
      this.log.error(`The stored keys could not be read: ${messageOf(failure)}`);
      throw new ToolError('UNAVAILABLE', "The stored keys could not be read. See the gateway's log.");
    }
  }
}

function holderOf(key: Key | undefined): Principal {
  if (!key || Date.now() >= key.expiresAt) throw new ToolError('UNAUTHENTICATED', 'This key is not valid.');
  return key.principal;
}
