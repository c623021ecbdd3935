import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as mcp from '@modelcontextprotocol/core';
import type { output } from 'zod';
import type { TlsSettings } from '../http-client/settings.js';
import type { AccessToken } from '../http-client/token-cache.js';
import { loginLabel } from '../store/cipher.js';
import type { Store } from '../store/store.js';
import type { OAuthSettings } from './settings.js';

export interface ProtectedServer {
  readonly name: string;
  readonly url: string;
  readonly tls?: TlsSettings;
  readonly oauth?: OAuthSettings;
}

/**
 * The result of a sign-in. It records the authorization server, so that the refresh token is sent to no other server.
 */
export interface Login {
  readonly issuer: string;
  readonly metadata?: output<typeof mcp.OAuthMetadataSchema | typeof mcp.OpenIdProviderDiscoveryMetadataSchema>;
  readonly resource?: string;
  /** Includes a secret only for a dynamically registered client. A configured secret is never stored. */
  readonly client: output<typeof mcp.OAuthClientInformationSchema | typeof mcp.OAuthClientInformationFullSchema>;
  readonly token: AccessToken;
  readonly refreshToken?: string;
}

/** Longer than a request to the token endpoint may take. */
const LEASE_MS = 20_000;
const POLL_MS = 100;

/** One server's login in the store. It is keyed by name and URL, so changing either requires a new login. */
export class StoredLogin<Kept extends { readonly refreshToken?: string } = Login> {
  readonly #id: string;

  constructor(
    private readonly store: Store,
    { name, url }: ProtectedServer,
    /** Identifies the person who owns the login. It is empty for the gateway's shared login. */
    holder: readonly string[] = [],
  ) {
    this.#id = hash('sha256', JSON.stringify([name, url, ...holder]));
  }

  async read(): Promise<Kept | undefined> {
    return (await this.#row())?.login;
  }

  async save(login: Kept): Promise<void> {
    const row = { login: await this.#seal(login), leased_until: 0 };
    await this.store.use((database) =>
      database
        .insertInto('upstream_logins')
        .values({ id: this.#id, ...row })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
        .execute(),
    );
  }

  async forget(): Promise<void> {
    await this.store.use((database) => database.deleteFrom('upstream_logins').where('id', '=', this.#id).execute());
  }

  /**
   * Replaces `stale` with the result of `refresh`, unless another process does so first. A lease lets only one process
   * refresh, because a provider may revoke the whole login when a refresh token is used twice.
   */
  async renew(stale: Kept, refresh: () => Promise<Kept | undefined>): Promise<Kept | undefined> {
    const giveUpAt = Date.now() + 2 * LEASE_MS;
    while (!(await this.#update(stale, stale, Date.now() + LEASE_MS, Date.now()))) {
      const current = await this.read();
      if (JSON.stringify(current) !== JSON.stringify(stale)) return current;
      if (Date.now() > giveUpAt) throw new Error('Another process is still refreshing the login.');
      await sleep(POLL_MS);
    }
    let next = stale;
    try {
      const fresh = await refresh();
      next = fresh ?? { ...stale, refreshToken: undefined };
      return fresh;
    } finally {
      await this.#update(stale, next, 0, Number.MAX_SAFE_INTEGER);
    }
  }

  /** Writes only if the stored login still equals `from`, and its lease expires by `freeAt`. */
  async #update(from: Kept, to: Kept, leasedUntil: number, freeAt: number): Promise<boolean> {
    // Rotating the encryption key changes the stored text but not the login, so retry when no row matched.
    for (;;) {
      const row = await this.#row();
      if (!row || row.leased_until > freeAt || JSON.stringify(row.login) !== JSON.stringify(from)) return false;
      const login = await this.#seal(to);
      const { numUpdatedRows } = await this.store.use((database) =>
        database
          .updateTable('upstream_logins')
          .set({ login, leased_until: leasedUntil })
          .where('id', '=', this.#id)
          .where('login', '=', row.sealed)
          .where('leased_until', '<=', freeAt)
          .executeTakeFirstOrThrow(),
      );
      if (numUpdatedRows > 0) return true;
    }
  }

  async #row(): Promise<{ login: Kept; sealed: string; leased_until: number } | undefined> {
    const row = await this.store.use((database) =>
      database.selectFrom('upstream_logins').selectAll().where('id', '=', this.#id).executeTakeFirst(),
    );
    if (!row) return undefined;
    return { ...row, sealed: row.login, login: JSON.parse(await this.store.unseal(row.login, loginLabel(this.#id))) };
  }

  #seal(login: Kept): Promise<string> {
    return this.store.seal(JSON.stringify(login), loginLabel(this.#id));
  }
}
