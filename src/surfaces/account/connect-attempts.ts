// Stores the OAuth sign-ins to upstream services that have started but not yet finished.
import { hash } from 'node:crypto';
import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { JsonObject } from '../../core/json.js';
import { digestOf } from '../../platform/auth/key-ring.js';
import type { Store } from '../../platform/store/store.js';

export const CONNECT_MS = 10 * 60_000;
const MAX_ATTEMPTS_EACH = 10;

const MIGRATIONS = [
  [
    `create table connect_attempts (
      id text primary key, owner text not null, content text not null, expires_at bigint not null)`,
  ],
];

type Tables = { connect_attempts: { id: string; owner: string; content: string; expires_at: number } };

/** All three fields are needed to find and decrypt an attempt. */
interface Claim {
  readonly principal: Principal;
  /** The secret from the browser's cookie. It is never stored. */
  readonly browserSecret: string;
  readonly state: string;
}

interface Attempt {
  readonly source: string;
  readonly pending: JsonObject;
}

export class ConnectAttempts {
  readonly #store: Store<Tables>;

  constructor(store: Store) {
    this.#store = store.withMigrations('connect attempts', MIGRATIONS);
  }

  async keep(claim: Claim, attempt: Attempt): Promise<void> {
    const { CompactEncrypt } = await import('jose/jwe/compact/encrypt');
    const content = await new CompactEncrypt(Buffer.from(JSON.stringify(attempt)))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .encrypt(derive('key', claim));
    const owner = digestOf(ownerOf(claim.principal));
    const row = { id: idOf(claim), owner, content, expires_at: Date.now() + CONNECT_MS };
    await this.#store.transact(async (database) => {
      const own = database.selectFrom('connect_attempts').select('id').where('owner', '=', owner);
      const kept = own.orderBy('expires_at', 'desc').limit(MAX_ATTEMPTS_EACH - 1);
      await database
        .deleteFrom('connect_attempts')
        .where((is) => is('expires_at', '<=', Date.now()).or(is('owner', '=', owner).and('id', 'not in', kept)))
        .execute();
      await database.insertInto('connect_attempts').values(row).execute();
    });
  }

  /** Returns an attempt and deletes it, so that it works only once. */
  async take(claim: Claim): Promise<Attempt | undefined> {
    const row = await this.#store.transact(async (database) => {
      const id = idOf(claim);
      const found = await database.selectFrom('connect_attempts').selectAll().where('id', '=', id).executeTakeFirst();
      await database.deleteFrom('connect_attempts').where('id', '=', id).execute();
      return found;
    });
    if (!row || row.expires_at <= Date.now()) return undefined;
    const { compactDecrypt } = await import('jose/jwe/compact/decrypt');
    return JSON.parse(Buffer.from((await compactDecrypt(row.content, derive('key', claim))).plaintext).toString());
  }
}

function derive(purpose: 'id' | 'key', { principal, browserSecret, state }: Claim): Buffer {
  return hash('sha256', JSON.stringify([purpose, ownerOf(principal), browserSecret, state]), 'buffer');
}

function idOf(claim: Claim): string {
  return derive('id', claim).toString('base64');
}
