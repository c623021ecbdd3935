import type { PoolClient } from 'pg';
import { serialize } from 'pg-protocol';
import type { EngineSettings } from '../engine.js';
import { tooPrivileged } from '../errors.js';
import { commands } from './round-trip.js';
import type { ArrayTypes } from './values.js';

/** Facts about the account and the server, read once per connection. */
export interface Account {
  /**
   * The messages that open a call's transaction. They end in a flush, so the server confirms before the statement runs.
   */
  begin: Buffer;
  arrayTypes: ArrayTypes;
  /**
   * Whether a query could change a sequence despite read-only mode. Up to PostgreSQL 15, `set_config` can reset
   * `transaction_read_only`, and a rollback does not restore a sequence.
   */
  canEscape: boolean;
  /** A prefix as long as the query text that the server tracks. It hides the statement from `pg_stat_activity`. */
  padding: string;
}

/** Checks every role that the account can switch to, because a query can call `set_config('role', …)`. */
const INSPECT = `
  WITH roles AS (SELECT * FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(session_user, oid, 'MEMBER'))
  SELECT
    ARRAY(
      SELECT 'superuser' FROM roles WHERE rolsuper
      UNION SELECT 'replication' FROM roles WHERE rolreplication
      UNION SELECT rolname::text FROM roles
        WHERE rolname ~ '^pg_(read_server_files|write_server_files|execute_server_program|signal_.*)$'
      UNION SELECT proname::text FROM pg_catalog.pg_proc p, roles
        WHERE proname IN ('pg_read_file', 'pg_read_binary_file', 'pg_ls_dir', 'pg_stat_file', 'lo_import', 'lo_export',
          'pg_file_write', 'pg_file_rename', 'pg_file_unlink', 'pg_reload_conf', 'pg_rotate_logfile', 'pg_promote')
        AND pronamespace = 'pg_catalog'::regnamespace
        AND pg_catalog.has_function_privilege(roles.oid, p.oid, 'EXECUTE')
    ) AS privileges,
    current_setting('server_version_num')::int < 160000 AND NOT pg_catalog.pg_is_in_recovery()
      AND EXISTS (
        SELECT FROM pg_catalog.pg_sequence, roles
        WHERE pg_catalog.has_sequence_privilege(roles.oid, seqrelid, 'USAGE, UPDATE')
      ) AS "canMoveSequences",
    current_setting('DateStyle') LIKE 'ISO%' AND current_setting('bytea_output') = 'hex'
      AND current_setting('extra_float_digits')::int > 0 AS "printsExactly",
    pg_catalog.pg_size_bytes(current_setting('track_activity_query_size'))::int AS "shownBytes",
    (
      SELECT json_object_agg(typarray, coalesce(nullif(typbasetype, 0), oid)::bigint) FROM pg_catalog.pg_type
      WHERE typarray <> 0 AND typdelim = ',' AND typtype <> 'c'
    ) AS "arrayTypes"`;

const PRINT_EXACTLY = [
  "SET LOCAL DateStyle = 'ISO'",
  "SET LOCAL bytea_output = 'hex'",
  'SET LOCAL extra_float_digits = 3',
];

const READER_SQL = `CREATE ROLE reader LOGIN PASSWORD '…';
GRANT USAGE ON SCHEMA public TO reader;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;`;

export async function inspectAccount(client: PoolClient, { writable, privileged }: EngineSettings): Promise<Account> {
  const { privileges, canMoveSequences, printsExactly, shownBytes, arrayTypes } = (await client.query(INSPECT)).rows[0];
  if (privileges.length > 0 && !privileged) {
    throw tooPrivileged(
      `${privileges.includes('superuser') ? 'superuser' : privileges.join(', ')} privileges`,
      READER_SQL,
    );
  }
  return {
    canEscape: canMoveSequences && !writable,
    padding: '/* hidden by Toolyard */'.padEnd(shownBytes),
    arrayTypes,
    begin: Buffer.concat([
      commands(writable ? 'BEGIN' : 'BEGIN READ ONLY', ...(printsExactly ? [] : PRINT_EXACTLY)),
      serialize.flush(),
    ]),
  };
}
