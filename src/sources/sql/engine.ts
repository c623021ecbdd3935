import type { Call } from '../../core/call.js';
import type { QueryResult } from './rows.js';

export interface EngineSettings {
  url: string;
  writable: boolean;
  privileged: boolean;
  poolSize: number;
  /** Whether the gateway has `auth` now. A reload can change the answer. */
  hasAuth?(): boolean;
}

/** `onStop` fires when the call times out or the client disconnects. The engine must then cancel the query. */
export type Stoppable = Pick<Call, 'onStop' | 'throwIfStopped' | 'principal'>;

/** Whether to block access to other callers' queries. All callers share an account, which can see its own sessions. */
export function keepsCallersApart(settings: EngineSettings, { principal: { via } }: Stoppable): boolean {
  if (settings.privileged) return false;
  // An application that mounts the routes can identify its users even when the gateway has no `auth`.
  return settings.hasAuth?.() || (via !== 'local' && via !== 'anonymous');
}

/** One kind of database. It throws the errors in `errors.ts`, and the source redacts the password from them. */
export interface Engine {
  /** Runs one statement. `params` are JSON values, and the engine decides how to encode objects and arrays. */
  query(text: string, params: readonly unknown[], call: Stoppable): Promise<QueryResult>;
  /** The tables and views that the account sees, in order of schema and name. The source applies the filter. */
  schema(call: Stoppable): Promise<Table[]>;
  /** Cancels running queries and closes the connections. */
  close(): Promise<void>;
}

/** An engine connects on first use. While idle, it must not keep the process alive. */
export type OpenEngine = (settings: EngineSettings, directory: string) => Engine;

export interface Table {
  /** Omitted if the engine lists only one schema. */
  schema?: string;
  name: string;
  kind: 'table' | 'view';
  comment?: string;
  columns: Column[];
  primaryKey: string[];
  uniqueKeys: string[][];
  foreignKeys: ForeignKey[];
}

export interface Column {
  name: string;
  /** The type's name as the database reports it. */
  type: string;
  nullable: boolean;
  /** An SQL expression. */
  default?: string;
  /** An enum's values in order, unless `type` already lists them. */
  values?: (string | number)[];
  comment?: string;
}

export interface ForeignKey {
  columns: string[];
  references: { schema?: string; table: string; columns: string[] };
}
