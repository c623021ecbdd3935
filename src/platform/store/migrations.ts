import { sql } from 'kysely';
import type { Database, Migrations } from './store.js';

/** Each entry is one version of the store's format. Never change a released entry. Add a new entry instead. */
const MIGRATIONS: Migrations = [
  [
    'create table signing_keys (name text primary key, key text not null)',
    `create table results (
      id text primary key, owner text not null, media_type text not null, bytes bigint not null,
      state text not null, created_at bigint not null, expires_at bigint not null)`,
    'create index results_by_expiry on results (state, expires_at)',
    'create index results_by_owner on results (state, owner, created_at, bytes)',
    `create table result_chunks (
      result_id text not null references results on delete cascade, position integer not null, data bytea not null,
      primary key (result_id, position))`,
    `create table conversations (
      owner text not null, conversation text not null, state text not null, bytes bigint not null,
      used_at bigint not null, primary key (owner, conversation))`,
    'create index conversations_by_size on conversations (owner, bytes)',
    'create index conversations_by_use on conversations (used_at)',
    `create table conversation_messages (
      owner text not null, conversation text not null, position integer not null, message text not null,
      primary key (owner, conversation, position),
      foreign key (owner, conversation) references conversations on delete cascade)`,
    `create table conversation_tickets (
      id text primary key, owner text not null, conversation text not null, position integer not null,
      expires_at bigint not null, unique (owner, conversation, position))`,
    `create table api_keys (
      digest text primary key, name text not null, role text not null,
      created_at bigint not null, expires_at bigint, revoked_at bigint)`,
    `create table tool_vectors (
      model text not null, digest text not null, vector bytea not null, used_at bigint not null,
      primary key (model, digest))`,
    'create table upstream_logins (id text primary key, login text not null, leased_until bigint not null)',
    'create table audit_batches (id bigint primary key, last_at bigint not null, entries bytea not null)',
    'create index audit_batches_by_time on audit_batches (last_at)',
  ],
  ['alter table api_keys add column roles text'],
  [
    'create table data_keys (id integer primary key, key text not null)',
    'create table scrub_requests (id text primary key)',
    // Only an upgraded store has a version row. Its files may still contain unencrypted logins, even deleted logins.
    "insert into scrub_requests select 'upgrade' from store_version",
  ],
  ['alter table api_keys add column role_changes integer not null default 0'],
];

export async function migrate(database: Database): Promise<void> {
  await sql`create table if not exists store_version (version integer not null)`.execute(database);
  const { version = 0 } = (await database.selectFrom('store_version').select('version').executeTakeFirst()) ?? {};
  if (!(await upgrade(database, 'it', version, MIGRATIONS))) return;
  await database.deleteFrom('store_version').execute();
  await database.insertInto('store_version').values({ version: MIGRATIONS.length }).execute();
}

export async function migratePlugin(database: Database, plugin: string, migrations: Migrations): Promise<void> {
  await sql`create table if not exists plugin_versions (plugin text primary key, version integer not null)`.execute(
    database,
  );
  const row = database.selectFrom('plugin_versions').select('version').where('plugin', '=', plugin);
  const { version = 0 } = (await row.executeTakeFirst()) ?? {};
  if (!(await upgrade(database, `"${plugin}"`, version, migrations))) return;
  await database.deleteFrom('plugin_versions').where('plugin', '=', plugin).execute();
  await database.insertInto('plugin_versions').values({ plugin, version: migrations.length }).execute();
}

/** Returns true if any migration ran. */
async function upgrade(database: Database, owner: string, version: number, migrations: Migrations): Promise<boolean> {
  if (version > migrations.length) {
    throw new Error(
      `${owner} has format ${version}, and this Toolyard knows up to ${migrations.length}. Upgrade Toolyard.`,
    );
  }
  for (const statement of migrations.slice(version).flat()) await sql.raw(statement).execute(database);
  return version < migrations.length;
}
