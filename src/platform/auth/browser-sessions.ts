// Browser sessions are kept in the store, so that a sign-in or a sign-out applies on every replica.
import { ownerOf, type Principal } from '../../core/access/principal.js';
import { ToolError } from '../../core/errors.js';
import type { Store } from '../store/store.js';
import type { Authenticator } from './authenticator.js';
import { digestOf, newSecret } from './key-ring.js';

const LIFETIME_MS = 8 * 3_600_000;
const MAX_SESSIONS_EACH = 20;

const MIGRATIONS = [
  [
    `create table browser_sessions (
      digest text primary key, owner text not null, principal text not null, proof text not null,
      expires_at bigint not null)`,
    'create index browser_sessions_by_owner on browser_sessions (owner, expires_at)',
    'create index browser_sessions_by_expiry on browser_sessions (expires_at)',
  ],
];

type Tables = {
  browser_sessions: { digest: string; owner: string; principal: string; proof: string; expires_at: number };
};

export class BrowserSessions {
  readonly #store: Store<Tables>;

  constructor(
    store: Store,
    private readonly authenticator: Authenticator,
  ) {
    this.#store = store.withMigrations('browser sessions', MIGRATIONS);
  }

  /** Starts a session for a key or an access token. The returned `secret` goes in the cookie. */
  async open(credential: string): Promise<{ secret: string; lifetimeMs: number }> {
    const principal = await this.authenticator.authenticate({ authorization: `Bearer ${credential}` });
    const secret = newSecret();
    const proof = await this.#proofOf(secret, principal);
    if (!proof) throw new ToolError('UNAUTHENTICATED', 'This key is not valid.');
    const now = Date.now();
    // The groups in a token are valid only until it expires, so the session must not outlive the token.
    const expiry = Math.min(now + LIFETIME_MS, principal.via === 'oidc' ? expiryOf(credential) : Infinity);
    const owner = digestOf(ownerOf(principal));
    const row = { digest: digestOf(secret), owner, principal: JSON.stringify(principal), proof, expires_at: expiry };
    await this.#store.transact(async (database) => {
      const own = database.selectFrom('browser_sessions').select('digest').where('owner', '=', owner);
      const kept = own.orderBy('expires_at', 'desc').limit(MAX_SESSIONS_EACH - 1);
      await database.deleteFrom('browser_sessions').where('expires_at', '<=', now).execute();
      await database
        .deleteFrom('browser_sessions')
        .where('owner', '=', owner)
        .where('digest', 'not in', kept)
        .execute();
      await database.insertInto('browser_sessions').values(row).execute();
    });
    return { secret, lifetimeMs: expiry - now };
  }

  async holderOf(secret: string | undefined): Promise<Principal | undefined> {
    if (!secret) return undefined;
    const row = await this.#store.use((database) =>
      database.selectFrom('browser_sessions').selectAll().where('digest', '=', digestOf(secret)).executeTakeFirst(),
    );
    if (!row || row.expires_at <= Date.now()) return undefined;
    const principal: Principal = JSON.parse(row.principal);
    if (row.proof === (await this.#proofOf(secret, principal))) return principal;
    await this.close(secret);
    return undefined;
  }

  async close(secret: string | undefined): Promise<void> {
    if (!secret) return;
    await this.#store.use((database) =>
      database.deleteFrom('browser_sessions').where('digest', '=', digestOf(secret)).execute(),
    );
  }

  /**
   * The proof changes when the caller's key or roles change. It includes the cookie's secret, so that someone who reads
   * the store can't use it to guess a key.
   */
  async #proofOf(secret: string, principal: Principal): Promise<string | undefined> {
    const standing = await this.authenticator.standingOf(principal);
    return standing && digestOf(`${secret}\n${standing}`);
  }
}

/** Doesn't check the signature, so the token must already be verified. */
function expiryOf(token: string): number {
  return Math.floor(JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()).exp * 1000);
}
