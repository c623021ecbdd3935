import { promisify } from 'node:util';
import type { QueryError } from 'mysql2';
import { reachesOtherCallers } from '../errors.js';
import type { MySqlConnection } from './connection.js';

/** Matches before `next` or before a comment, because `next` could follow the comment. */
const before = (next: string): string => String.raw`(?=\s*(${next}|#|--|/\*|\*/))`;

const READS_SESSIONS = [
  String.raw`(processlist|innodb_trx|query_cache_info|performance_schema)(?![\w$])`,
  `sys(?=[\`"]?${before(String.raw`\.`)})`,
  `show${before('explain|analyze|desc|engine\\b')}`,
  `for${before('connection\\b')}`,
];
/** `EXECUTE` runs text as SQL. */
const ENDS_SESSIONS = '(?<!`)(kill|execute)(?![\\w$])';
const WORDS = new RegExp(`(?<![a-z_])(?:${[...READS_SESSIONS, ENDS_SESSIONS].join('|')})`, 'gi');

/**
 * Rejects keywords that read or end other sessions, because no privilege hides an account's own sessions. The keywords
 * are allowed in strings and comments. To let the server's parser tell the difference, each keyword gets a marker that
 * is a syntax error anywhere else.
 */
export async function refuseReachingSessions(
  connection: MySqlConnection,
  sql: string,
  ansiQuotes: boolean,
): Promise<void> {
  const marked = sql.replace(WORDS, ansiQuotes ? '$& ^^`^^"^^ ' : '$& ^^`^^ ');
  if (marked === sql) return;
  const prepare = promisify(connection.prepare).bind(connection);
  try {
    await prepare(marked);
  } catch (thrown) {
    if ((thrown as QueryError).fatal) throw thrown;
    // If the unmarked statement is also invalid, report that error instead.
    await prepare(sql);
    throw reachesOtherCallers('Leave out the process list, KILL and EXECUTE');
  }
}
