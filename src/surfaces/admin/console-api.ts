// The types shared by the console's page and its routes. This file imports nothing, so that browser code can use it.

export type Answer<Data> = { success: true; data: Data } | { success: false; error: Failure };

export interface Failure {
  code: string;
  message: string;
}

/** `POST api/session { token }` */
export interface ConsoleSession {
  key: string;
}

/** `GET api/sign-in` */
export interface SignInState {
  /** False without `auth`, where only the printed link signs in. */
  needsKey: boolean;
  hasProvider: boolean;
  /** Who has signed in to the account page in this browser. */
  signedInAs?: 'admin' | 'other';
}

/** `GET api/overview` */
export interface Overview {
  version: string;
  /** Where clients reach the gateway. */
  url: string;
  needsKey: boolean;
  tools: number;
  /** The last five minutes, oldest first. The last span is still running. */
  series: Span[];
  /** The latency over all the calls in `series`. */
  latency: Latency;
  sources: SourceState[];
  /** False where the configuration comes from code. */
  canReload: boolean;
}

/** `POST api/reload` */
export interface Reloaded {
  /** The keys whose new values wait for a restart of the gateway. */
  needRestart: string[];
}

/** Times are milliseconds since 1970, and durations milliseconds. With no calls, the percentiles are 0. */
export interface Latency {
  p50: number;
  p95: number;
}

export const SPAN_MS = 5000;

export interface Span extends Latency {
  at: number;
  calls: number;
  errors: number;
}

/** Also the answer to `POST api/sources/:name/restart`. */
export interface SourceState {
  name: string;
  /** Its key in the configuration, such as `mcpServers`, or `disabled`. */
  kind: string;
  tools: number;
  status: 'up' | 'starting' | 'down';
  /** Why it is down. */
  lastError?: string;
  /** The end of its stderr while it is down, which often holds the cause. */
  lastOutput?: string;
  canRestart: boolean;
}

/** `GET api/sources/:name/log` */
export interface SourceLogLines {
  lines: LogLine[];
}

export interface LogLine {
  at: number;
  level: 'info' | 'warn' | 'error' | 'stderr';
  message: string;
}

/** `GET api/tools?q=` */
export interface Tools {
  tools: ToolSummary[];
}

interface ToolSummary {
  name: string;
  /** The first line of the tool's description. */
  description: string;
  source: string;
  readOnly: boolean;
}

/** One line of the answer to `POST api/run { name, input }`. The last is the result, as REST gives it. */
export type RunLine =
  | { progress: { progress: number; total?: number; message?: string } }
  | { question: { id: string } & Record<string, unknown> }
  | { log: { level: string; data: unknown } }
  | { result: Answer<unknown> & { content?: unknown[]; metadata: Record<string, unknown> } };
