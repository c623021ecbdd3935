import { messageOf, ToolError } from '../../core/errors.js';

export interface QueryErrorDetails {
  /** SQLSTATE, or the engine's own code. */
  code?: string | undefined;
  /** The position of the mistake in the query, in characters from 1. */
  position?: number | undefined;
  detail?: string | undefined;
  hint?: string | undefined;
}

/** The database refused the statement. */
export function queryFailed(message: string, details: QueryErrorDetails = {}): ToolError {
  const where = details.position ? ` (at character ${details.position})` : '';
  const text = [message + where, details.detail, details.hint].filter(Boolean).join('\n');
  const known = Object.entries(details).filter(([, value]) => value !== undefined);
  return new ToolError('QUERY_FAILED', text, { details: Object.fromEntries(known) });
}

export function unreachable(cause: unknown): ToolError {
  return new ToolError('UNAVAILABLE', `Can't reach the database: ${messageOf(cause)}`);
}

export function notAQuery(): ToolError {
  return queryFailed('The database is read-only, so only a statement that returns rows can run.', { code: '25006' });
}

/** `remedy` starts a sentence that offers an alternative to setting `privileged`. */
export function reachesOtherCallers(remedy: string): ToolError {
  return queryFailed("This statement could read or end other callers' queries.", {
    code: '42501',
    hint: `${remedy}, or accept the risk with \`privileged: true\`.`,
  });
}

/** `privileges` completes "The account has…". `readerSql` creates an account without those privileges. */
export function tooPrivileged(privileges: string, readerSql: string): ToolError {
  return new ToolError(
    'REFUSED',
    `The database account has ${privileges}, so a query could harm the server. Connect as a reader:\n${readerSql}\nOr accept the risk with \`privileged: true\` (DATABASE_PRIVILEGED=true for the exported tool).`,
  );
}
