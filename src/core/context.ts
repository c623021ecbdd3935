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
export type Discovery = 'list' | 'search';

/** Names a question, for a client that answers ahead of time. By default questions are numbered. */
interface Keyed {
  key?: string;
}

/** What a handler knows of its call, and its way back to the caller on any surface. */
export interface ToolContext {
  readonly executionId: string;
  /** The caller's id, where the caller is known. */
  readonly userId?: string;
  readonly conversationId?: string;
  /** From `execute`, or the request's `_meta` on MCP. Hooks may add to it. */
  readonly metadata: JsonObject;
  readonly principal: Principal;
  readonly capabilities: Capabilities;
  /** Aborts when the deadline passes or the caller leaves. */
  readonly signal: AbortSignal;
  /** Reports progress, and starts the deadline anew. */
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

/** A surface's side of one call. What it leaves out, its caller doesn't get. */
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
  /** Where this caller reaches the gateway over HTTP. */
  gatewayUrl?(): string | undefined;
  ask?(question: Question): Promise<unknown>;
  /** Gives the way to say that the user has finished on a page. It outlives the call, and holds none of it. */
  completionNotifier?(): (elicitationId: string) => void;
}
