import type { Principal } from './access/principal.js';
import type { View } from './catalogue/view.js';
import type { Untyped } from './definitions.js';
import type { JsonObject } from './json.js';
import type {
  Capabilities,
  ElicitRequest,
  ElicitResult,
  LogLevel,
  RootsResult,
  SampleRequest,
  SampleResult,
} from './mcp-types.js';
import type { ExecutionResult } from './outcome.js';
import type { CallArguments, ToolData, ToolName } from './tool-types.js';
import type { TraceCarrier } from './trace-context.js';

/** Whether a model is given every tool, or a way to search them. */
export type Discovery = (typeof DISCOVERY_MODES)[number];
export const DISCOVERY_MODES = ['list', 'search'] as const;
export const BAD_DISCOVERY = '`discovery` is `list` or `search`.';

export function isDiscovery(value: unknown): value is Discovery {
  return DISCOVERY_MODES.includes(value as Discovery);
}

/** Names a question, for a client that answers ahead of time. By default questions are numbered. */
interface Keyed {
  key?: string;
}

/** Describes a call to its handler, and lets the handler talk to the caller over any protocol. */
export interface ToolContext {
  readonly executionId: string;
  /** The caller's id, where the caller is known. */
  readonly userId?: string | undefined;
  readonly conversationId?: string | undefined;
  /** From `execute`, or the request's `_meta` on MCP. Hooks may add to it. */
  readonly metadata: JsonObject;
  readonly principal: Principal;
  readonly capabilities: Capabilities;
  /** Aborts when the call times out or the caller cancels. */
  readonly signal: AbortSignal;
  /** Reports progress and restarts the timeout. */
  progress(progress: number, total?: number, message?: string): void;
  log(level: LogLevel, data: unknown, logger?: string): void;
  /** Asks the user. Like the other questions, rejects with `CANNOT_ASK` where the caller can't answer. */
  elicit(request: ElicitRequest & Keyed): Promise<ElicitResult>;
  /** Asks the caller's model. */
  sample(request: SampleRequest & Keyed): Promise<SampleResult>;
  /** Asks for the folders that the caller works in. */
  listRoots(request?: Keyed): Promise<RootsResult>;
  /** Calls another tool as the same caller, with that caller's access and limits. Never rejects. */
  call<Out = Untyped, Name extends string = string>(
    name: ToolName<Name>,
    ...rest: CallArguments<Name>
  ): Promise<ExecutionResult<ToolData<Name, Out>>>;
}

export interface Question {
  readonly kind: 'elicitation' | 'sampling' | 'roots';
  readonly key: string;
  readonly params: JsonObject;
}

/** What a surface provides for one call. If a member is omitted, the caller doesn't get that feature. */
export interface Caller {
  readonly principal: Principal;
  /** All sources merged, by default. */
  readonly view?: View;
  readonly discovery?: Discovery;
  readonly logLevel?: LogLevel;
  readonly executionId?: string;
  readonly userId?: string;
  readonly conversationId?: string;
  readonly metadata?: JsonObject;
  /** Where to look for a trace that `metadata` doesn't name. */
  readonly headers?: TraceCarrier;
  readonly capabilities?: Capabilities;
  progress?(progress: number, total?: number, message?: string): void;
  log?(level: LogLevel, data: unknown, logger?: string): void;
  /** The URL at which this caller reaches the gateway. */
  gatewayUrl?(): string | undefined;
  ask?(question: Question): Promise<unknown>;
  /**
   * Returns a function that tells the client that a URL elicitation is complete. The function outlives the call, so it
   * must not reference it.
   */
  completionNotifier?(): (elicitationId: string) => void;
}
