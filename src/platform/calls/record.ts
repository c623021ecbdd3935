// A call that outlives its request, and its row in the store.
import { hash } from 'node:crypto';
import type { Principal } from '../../core/access/principal.js';
import type { Question } from '../../core/context.js';
import { isObject, type JsonObject, parseOwnJson, stringifyJson } from '../../core/json.js';
import { copyOutcome, isNative, type Outcome } from '../../core/outcome.js';
import type { Migrations } from '../store/store.js';

/** Never change a released migration. Add a new one instead. */
export const CALL_MIGRATIONS: Migrations = [
  [
    `create table calls (
      id text primary key, owner text not null, caller text not null, tool text not null, status text not null,
      request text, digest text, role text, decision text, questions text, answers text, outcome text,
      bytes bigint not null, created_at bigint not null, updated_at bigint not null, expires_at bigint not null,
      alive_until bigint not null)`,
    'create index calls_by_owner on calls (owner, created_at)',
    'create index calls_by_status on calls (status, created_at)',
    'create index calls_by_expiry on calls (expires_at)',
  ],
];

/**
 * A call moves only forward: `pending` → `approved` → `running` → `completed`, whether the tool succeeded or failed.
 * `unknown` is not stored. It is a `running` call whose process has stopped sending heartbeats.
 */
export type CallStatus = 'pending' | 'approved' | 'running' | 'completed' | 'denied' | 'cancelled' | 'unknown';

/** Times are milliseconds since 1970. Callers' text is stored as JSON, because a text column can't hold NUL. */
export interface CallRow {
  id: string;
  owner: string;
  caller: string;
  tool: string;
  status: Exclude<CallStatus, 'unknown'>;
  request: string | null;
  /** Identifies the request, so that a retry finds the existing call. */
  digest: string | null;
  role: string | null;
  decision: string | null;
  questions: string | null;
  answers: string | null;
  outcome: string | null;
  bytes: number;
  created_at: number;
  updated_at: number;
  expires_at: number;
  alive_until: number;
}

/** Everything that is needed to run a call later. */
export interface CallRequest {
  /** The input as the caller sent it. */
  readonly input: unknown;
  /** The input as the tool will get it, after repairs, defaults and fixed values. Fixed secrets are redacted. */
  readonly arguments: unknown;
  /** The digest of the arguments before redaction. */
  readonly digest: string;
  /** The digest of the caller's key, so that a new key of the same name doesn't revive the call. */
  readonly key?: string;
  /** The source's name, if the call came through the endpoint of a single source. */
  readonly alone?: string;
}

export interface Decision {
  readonly by: string;
  readonly isApproved: boolean;
  readonly reason?: string;
}

export interface StoredCall {
  readonly id: string;
  readonly caller: Principal;
  readonly tool: string;
  readonly status: CallStatus;
  /** Set, with `role`, for a call that needed an approval. */
  readonly request?: CallRequest;
  readonly role?: string;
  readonly decision?: Decision;
  /** The running call's unanswered questions, by key. */
  readonly questions: Readonly<Record<string, Question>>;
  /** Set once it is `completed`. */
  readonly outcome?: Outcome;
  readonly createdAt: number;
  readonly updatedAt: number;
  readonly expiresAt: number;
}

export function hasEnded({ status }: Pick<StoredCall, 'status'>): boolean {
  return status !== 'pending' && status !== 'approved' && status !== 'running';
}

export function parseColumn<T = JsonObject>(json: string | null): T | undefined {
  return json === null ? undefined : (parseOwnJson(json) as T);
}

export function outcomeColumn(outcome: Outcome): string {
  const { success, metadata } = outcome.result;
  return stringifyJson({ json: outcome.json, native: isNative(outcome), result: { success, metadata } });
}

export function callOf(row: CallRow): StoredCall {
  const status = row.status === 'running' && row.alive_until < Date.now() ? 'unknown' : row.status;
  const shape = parseColumn<Outcome>(row.outcome);
  return {
    id: row.id,
    caller: JSON.parse(row.caller),
    tool: row.tool,
    status,
    request: parseColumn<CallRequest>(row.request),
    role: row.role ?? undefined,
    decision: parseColumn<Decision>(row.decision),
    questions: (status === 'running' && parseColumn<StoredCall['questions']>(row.questions)) || {},
    outcome: shape && copyOutcome(shape, shape.result.metadata),
    createdAt: row.created_at,
    updatedAt: row.updated_at,
    expiresAt: row.expires_at,
  };
}

export function digestOfJson(value: unknown): string {
  return hash('sha256', stringifyJson(sorted(parseOwnJson(stringifyJson(value)))));
}

/** A model that retries may write the same arguments in another order. */
function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, sorted(value[key])]),
  );
}
