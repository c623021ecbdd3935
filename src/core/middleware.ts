import type { Principal } from './access/principal.js';
import type { Call } from './call.js';
import type { Catalogue } from './catalogue/catalogue.js';
import type { Entry } from './catalogue/entry.js';
import type { Tool } from './catalogue/tool.js';
import type { Awaitable } from './definitions.js';
import type { ErrorInfo } from './errors.js';
import type { JsonObject } from './json.js';
import { type Outcome, parsed } from './outcome.js';

/** Runs a tool on valid input. It may reject. */
export type Run = (input: unknown, call: Call) => Promise<Outcome>;

/** One call that has ended, or was refused. */
export interface CallRecord {
  readonly kind: 'tool' | 'resource' | 'prompt';
  readonly name: string;
  /** Unset if the name is unknown. */
  readonly source: string | undefined;
  readonly call: Call;
  readonly input: unknown;
  readonly error: ErrorInfo | undefined;
  /** The caller was told that the name is unknown, but access was refused. */
  readonly forbidden: boolean;
}

/** An HTTP request that was rejected before it reached its route. */
export interface Refusal {
  /** The method and the route's pattern. The URL itself can hold a link's signature. */
  readonly route: string;
  readonly code: string;
  readonly address: string | undefined;
}

/** A call that is waiting for approval. Its arguments are untrusted, so display them only as text. */
export interface WaitingCall {
  readonly id: string;
  readonly caller: string;
  readonly via: Principal['via'];
  readonly tool: string;
  readonly arguments: unknown;
  readonly role: string;
  /** In ISO 8601. */
  readonly createdAt: string;
  readonly expiresAt: string;
}

export interface DecisionRecord {
  readonly id: string;
  readonly tool: string;
  readonly caller: Principal;
  readonly approver: Principal;
  readonly isApproved: boolean;
  readonly reason: string | undefined;
}

export interface Approvals {
  /** The calls that this approver may decide, which are never their own. */
  list(approver: Principal): Promise<WaitingCall[]>;
  /** Resolves once the decision is stored. Rejects with a `ToolError` that says why it was not. */
  decide(approver: Principal, id: string, verdict: 'approve' | 'deny', reason?: string): Promise<void>;
}

/** The steps that a feature adds. They hold for every source. */
export interface Middleware {
  /** Whether to hide an imported source's entry or instructions from every caller. It must be fast. */
  holdsBack?(item: Entry | string, source: string): boolean;
  /** Called once for each tool of a catalogue. Returning `run` itself costs that tool's calls nothing. */
  wrap?(tool: Tool, run: Run): Run;
  /** Changes an outcome before a model gets it. It is not used for REST, for code, or on a single source's endpoint. */
  present?(outcome: Outcome, call: Call, tool: Tool): Awaitable<Outcome>;
  /** Changes how a tool is listed to a model, under the same conditions. */
  describe?(listed: JsonObject, tool: Tool, catalogue: Catalogue, principal: Principal): JsonObject;
  /** Ranks tools for a query, the best first. With `caller`, it may learn from that caller. Only the first feature that has this is asked. */
  search?(
    catalogue: Catalogue,
    query: string,
    mayShow: (tool: Tool) => boolean,
    limit: number,
    caller?: Principal,
  ): Awaitable<Tool[]>;
  /** Returns a whole result that was stored for this caller. Only the first feature that has this is asked. */
  readResult?(id: string, principal: Principal, maxBytes: number): Promise<{ text: string; isJson: boolean }>;
  /** The calls that wait for a person. Only the first feature that has this is asked. */
  readonly approvals?: Approvals;
  /** On the call's path, so it must be quick. */
  record?(record: CallRecord): void;
  refused?(refusal: Refusal): void;
  /** Someone has approved or denied a call. */
  decided?(decision: DecisionRecord): void;
  /** Running totals for `/metrics`. */
  counters?(): { name: string; help: string; value: number }[];
}

/** How a call really ended: `OK`, `FORBIDDEN` or its error's code. */
export function outcomeCode({ forbidden, error }: CallRecord): string {
  return forbidden ? 'FORBIDDEN' : String(error?.code ?? 'OK');
}

/** Wraps a plug-in's steps so that they get parsed outcomes. Copying a `RawOutcome` would lose its data. */
export function withParsedOutcomes<Steps extends Middleware>(steps: Steps): Steps {
  const { wrap, present } = steps;
  if (present) steps.present = (outcome, call, tool) => present.call(steps, parsed(outcome), call, tool);
  if (wrap) {
    steps.wrap = (tool, run) => {
      const runAndParse: Run = async (input, call) => parsed(await run(input, call));
      const wrapped = wrap.call(steps, tool, runAndParse);
      return wrapped === runAndParse ? run : wrapped;
    };
  }
  return steps;
}
