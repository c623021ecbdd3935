// Finds the names that a statement must not use, because the server would let them do harm.
import type { PoolClient } from 'pg';
import type { ToolError } from '../../../core/errors.js';
import { queryFailed, reachesOtherCallers } from '../errors.js';

/** Words that are rejected in SQL code, but allowed in strings and comments. */
export interface Ban {
  words: RegExp;
  refusal(): ToolError;
}

/** Functions that run a string as SQL, or read a relation whose name is a string. */
const RUNS_TEXT = String.raw`(query|cursor|table|schema|database)_to_xml\w*|ts_stat|ts_rewrite|crosstab\d?|connectby|xpath_table|dblink(_exec|_open|_send_query)?`;
const REACHES_SESSIONS = 'pg_(terminate|cancel)_backend|pg_stat_(statements|monitor)(_internal)?|pg_show_plans';
/** An identifier written with Unicode escapes could hide any banned name. */
const ESCAPED_NAME = 'u&(?=")';
/** The body of `DO` or of a new function is a string, but the server executes it. */
const NEW_CODE = String.raw`do(?![\w$]|\s+(nothing|update|instead|also)\b)|(create|replace)(?=\s+(function|procedure)\b|\s*(--|/\*))`;
/** Matches function source that may reset read-only mode. `set_config` with another literal name is harmless. */
const RESETS_READ_ONLY = String.raw`transaction_read_only|\mset_config\M(?!\s*\(\s*'[\w.]+'\s*,)|\mupdate\s+(pg_catalog\.)?pg_settings`;

/**
 * Lists the functions that match $1 or $2, the functions whose source matches $3, and all functions and views that use
 * those. The list is empty if the account may not run any function that matches $1. The query reads stored parse trees,
 * because printing a view's definition takes locks.
 */
const LEADING_TO = String.raw`
  WITH RECURSIVE code AS MATERIALIZED (
    SELECT oid, proname AS name, prosrc AS source, proargnames AS parameters,
      CASE WHEN prosrc = '' THEN to_jsonb(p) ->> 'prosqlbody' END AS tree
    FROM pg_catalog.pg_proc p WHERE oid >= 16384 AND prolang NOT IN (12, 13)
    UNION ALL
    SELECT c.oid, relname, NULL, NULL, ev_action::text
    FROM pg_catalog.pg_rewrite JOIN pg_catalog.pg_class c ON c.oid = ev_class WHERE c.oid >= 16384 AND relkind = 'v'
  ), found AS (
    SELECT oid, proname AS name FROM pg_catalog.pg_proc WHERE proname ~ ('^(' || $1 || '|' || $2 || ')$')
    UNION SELECT oid, name FROM code WHERE source ~* $3
      OR substring(lower(source) FROM '\mexecute\s+([\w$]+)') = ANY (parameters || ARRAY['$1', '$2', '$3'])
    UNION SELECT code.oid, code.name FROM found JOIN code
      ON strpos(tree, 'id ' || found.oid || ' ') > 0
      OR CASE WHEN found.name <> 'set_config' AND strpos(lower(source), lower(found.name)) > 0
        THEN source ~* ('\m' || regexp_replace(found.name, '\W', '.', 'g') || '\M') END
  )
  SELECT DISTINCT name FROM found WHERE EXISTS (
    SELECT FROM pg_catalog.pg_proc p, pg_catalog.pg_roles r
    WHERE proname ~ ('^(' || $1 || ')$') AND pg_catalog.pg_has_role(session_user, r.oid, 'MEMBER')
      AND pg_catalog.has_function_privilege(r.oid, p.oid, 'EXECUTE'))`;

/** Returns undefined if the server's own privileges already block these functions. */
export async function banOnSessions(client: PoolClient, writable: boolean): Promise<Ban | undefined> {
  const words = await wordsLeadingTo(client, REACHES_SESSIONS, REACHES_SESSIONS, writable ? [NEW_CODE] : []);
  const remedy =
    'Have an administrator revoke EXECUTE from PUBLIC on pg_terminate_backend, pg_cancel_backend and any pg_stat_statements';
  return words && { words, refusal: () => reachesOtherCallers(remedy) };
}

export async function banOnEndingReadOnly(client: PoolClient): Promise<Ban | undefined> {
  // Updating `pg_settings`, or a view of it, calls `set_config`. No other update works in read-only mode.
  const update = 'update(?![\\w$])';
  const words = await wordsLeadingTo(client, 'set_config', RESETS_READ_ONLY, [update]);
  const message =
    'Up to PostgreSQL 15, a query that can reach set_config needs an account with no right to change sequences.';
  return words && { words, refusal: () => queryFailed(message) };
}

async function wordsLeadingTo(
  client: PoolClient,
  functions: string,
  source: string,
  more: string[],
): Promise<RegExp | undefined> {
  const { rows } = await client.query<{ name: string }>(LEADING_TO, [functions, RUNS_TEXT, source]);
  if (rows.length === 0) return undefined;
  const names = rows.map(({ name }) => {
    const written = name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('"', '""');
    // The server truncates identifiers to 63 bytes, so a long name also matches with any suffix.
    return Buffer.byteLength(name) < 60 ? `${written}(?![\\w$])` : written;
  });
  return new RegExp(`(?<![a-z_])(?:${[...names, ESCAPED_NAME, ...more].join('|')})`, 'gi');
}
