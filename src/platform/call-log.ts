// The interface for querying past calls, from either the audit log or this process's memory.
// The console's page uses this too, so it imports nothing.

export const PAGE_CALLS = 50;
export const GROUPINGS = ['caller', 'tool', 'source'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** The fields, other than time, that calls are filtered and grouped by. */
export interface CallTraits {
  /**
   * A `request` was rejected before it became a call. A `gap` replaces `count` unrecorded entries. The `caller` of a
   * `decision` is the approver.
   */
  kind: 'tool' | 'resource' | 'prompt' | 'request' | 'gap' | 'decision';
  caller?: string;
  name: string;
  source?: string;
  /** `OK`, or an error's code. */
  outcome: string;
  /** The `executionId` of the call that made this one. */
  parentId?: string;
}

export interface LoggedCall extends CallTraits {
  /** When it ended, in milliseconds since 1970. */
  at: number;
  /** Milliseconds, as are the next three. */
  duration?: number;
  resolveMs?: number;
  credentialsMs?: number;
  executeMs?: number;
  /** The error message, redacted. */
  message?: string;
  executionId?: string;
  hasChildren?: boolean;
  address?: string;
  count?: number;
}

export interface CallFilter {
  caller?: string;
  /** The whole name, where `*` is a wildcard. */
  name?: string;
  /** Part of the name, in any case. */
  search?: string;
  source?: string;
  outcome?: string;
  failed?: boolean;
  parentId?: string;
  /** Milliseconds since 1970. `until` is exclusive. */
  since?: number;
  until?: number;
}

export interface CallPage {
  /** Newest first. */
  calls: LoggedCall[];
  /** The next page's `before`, if there is one. */
  older?: string;
  /** Set only without an audit log. It is the number of this process's calls that are no longer in memory. */
  forgotten?: number;
}

export interface Usage {
  key: string;
  calls: number;
  failed: number;
  totalMs: number;
}

export interface UsageSums extends Pick<CallPage, 'forgotten'> {
  /** The most used first. */
  usage: Usage[];
}

export interface CallLog {
  page(filter: CallFilter, before?: string): Promise<CallPage>;
  usage(filter: CallFilter, by: Grouping): Promise<UsageSums>;
}

export function hasFailed({ outcome }: CallTraits): boolean {
  return outcome !== 'OK' && outcome !== 'APPROVED';
}
