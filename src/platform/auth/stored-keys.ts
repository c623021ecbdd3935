// The keys that `toolyard keys` manages. Only their digests are kept.
import { STORED_ID_PREFIX } from '../../core/access/principal.js';
import { didYouMean, quote } from '../../core/names.js';
import type { Database, Store } from '../store/store.js';
import type { Tables } from '../store/tables.js';
import { AuthInputError } from './key-input.js';
import { digestOf, KeyRing, keyHolder, newSecret } from './key-ring.js';

/** The prefix identifies a stored key without a query, and lets secret scanners find leaked keys. */
export const STORED_KEY_PREFIX = 'tyk_';
const MAX_WORKING_KEYS = 10_000;
const NAME = /^\w[\w.@-]{0,127}$/;

type Row = Tables['api_keys'];

export interface StoredKey {
  readonly name: string;
  /** `roles`, with commas between them. */
  readonly role: string;
  readonly roles: readonly string[];
  readonly state: 'active' | 'expired' | 'revoked';
  readonly createdAt: string;
  readonly expiresAt: string | null;
}

export async function createKey(
  store: Store,
  { name, roles, lifetimeMs }: { name: string; roles: readonly string[]; lifetimeMs: number | undefined },
): Promise<StoredKey & { key: string }> {
  if (!NAME.test(name))
    throw new AuthInputError("A key's name is up to 128 letters, digits and `_.@-`, such as ci or ada@example.com.");
  const key = STORED_KEY_PREFIX + newSecret();
  const now = Date.now();
  const expiry = lifetimeMs === undefined ? null : now + lifetimeMs;
  if (Number.isNaN(new Date(expiry ?? now).getTime()))
    throw new AuthInputError('That expiry is too far away. Write `never`.');
  const row = {
    digest: digestOf(key),
    name,
    ...columnsFor(roles),
    created_at: now,
    expires_at: expiry,
    revoked_at: null,
  };
  const refusal = await store.transact(async (database) => {
    const working = await workingRows(database);
    if (working.some((other) => other.name === name))
      return `${quote(name)} has a key already. Revoke it first, or choose another name.`;
    if (working.length >= MAX_WORKING_KEYS) return `There are ${MAX_WORKING_KEYS} keys already. Revoke some.`;
    return void (await database.insertInto('api_keys').values(row).execute());
  });
  if (refusal) throw new AuthInputError(refusal);
  return { ...describe(row), key };
}

export async function listKeys(store: Store): Promise<StoredKey[]> {
  const rows = await store.use((database) =>
    database.selectFrom('api_keys').selectAll().orderBy('created_at').execute(),
  );
  return rows.map(describe);
}

/** Replaces the roles of an active key, and returns its previous roles. */
export async function setKeyRoles(store: Store, name: string, roles: readonly string[]): Promise<string[]> {
  await requireName(store, name);
  const before = await store.transact(async (database) => {
    const row = (await workingRows(database)).find((working) => working.name === name);
    if (!row) return undefined;
    await database
      .updateTable('api_keys')
      .set({ ...columnsFor(roles), role_changes: (row.role_changes ?? 0) + 1 })
      .where('digest', '=', row.digest)
      .execute();
    return rolesIn(row);
  });
  if (!before) throw new AuthInputError(`The key of ${quote(name)} is revoked or has expired. Create a new one.`);
  return before;
}

async function requireName(store: Store, name: string): Promise<void> {
  const names = new Set((await listKeys(store)).map((key) => key.name));
  if (!names.has(name))
    throw new AuthInputError(
      `No stored key is named ${quote(name)}. ${didYouMean(name, names) ?? 'See `toolyard keys list`.'}`,
    );
}

export async function revokeKey(store: Store, name: string): Promise<void> {
  await requireName(store, name);
  await store.transact((database) =>
    database
      .updateTable('api_keys')
      .set({ revoked_at: Date.now() })
      .where('name', '=', name)
      .where('revoked_at', 'is', null)
      .execute(),
  );
}

export interface StoredRing {
  readonly version: string;
  readonly ring: KeyRing;
}

export async function readStoredRing(database: Database, last: StoredRing | undefined): Promise<StoredRing> {
  // A row is only ever added, revoked or given new roles, so every change alters one of these aggregates.
  const counts = await database
    .selectFrom('api_keys')
    .select(({ fn }) => [
      fn.countAll().as('made'),
      fn.count('revoked_at').as('revoked'),
      fn.sum('role_changes').as('changed'),
      fn.max('created_at').as('latest'),
    ])
    .executeTakeFirstOrThrow();
  const version = `${counts.made} ${counts.revoked} ${counts.changed} ${counts.latest}`;
  if (version === last?.version) return last;
  const keys = (await workingRows(database)).map((row) => ({
    digest: row.digest,
    principal: keyHolder(STORED_ID_PREFIX + row.name, rolesIn(row)),
    expiresAt: row.expires_at ?? Number.POSITIVE_INFINITY,
  }));
  return { version, ring: new KeyRing(keys, last?.ring) };
}

function workingRows(database: Database): Promise<Row[]> {
  return database
    .selectFrom('api_keys')
    .selectAll()
    .where('revoked_at', 'is', null)
    .where((row) => row.or([row('expires_at', 'is', null), row('expires_at', '>', Date.now())]))
    .execute();
}

/**
 * An older replica reads only `role`. With several roles that column stays empty, because the replica would otherwise
 * miss what the other roles deny.
 */
function columnsFor(roles: readonly string[]): Pick<Row, 'role' | 'roles'> {
  const [role = '', ...others] = roles;
  return others.length > 0 ? { role: '', roles: JSON.stringify(roles) } : { role, roles: null };
}

function rolesIn({ role, roles }: Row): string[] {
  return roles === null ? [role] : JSON.parse(roles);
}

function describe(row: Row): StoredKey {
  const { name, created_at, expires_at, revoked_at } = row;
  const roles = rolesIn(row);
  const hasExpired = expires_at !== null && expires_at <= Date.now();
  return {
    name,
    role: roles.join(','),
    roles,
    state: revoked_at !== null ? 'revoked' : hasExpired ? 'expired' : 'active',
    createdAt: new Date(created_at).toISOString(),
    expiresAt: expires_at === null ? null : new Date(expires_at).toISOString(),
  };
}
