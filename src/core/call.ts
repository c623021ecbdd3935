import { randomUUID } from 'node:crypto';
import { LOCAL, type Principal } from './access/principal.js';
import { untilAborted } from './async.js';
import { Cancellation, listen } from './cancellation.js';
import { Stopwatch } from './catalogue/stats.js';
import type { Caller, Question, ToolContext } from './context.js';
import { Deadline } from './deadline.js';
import { ToolError } from './errors.js';
import type { JsonObject } from './json.js';
import type { Capabilities } from './mcp-types.js';
import type { ExecutionMetadata } from './outcome.js';
import type { Pipeline } from './pipeline.js';
import { cannotAsk, claimKey, missingCapability } from './questions.js';
import { type TraceContext, traceContextIn } from './trace-context.js';

/** The key under which a context holds its call. It survives a copy such as `{ ...context }`. */
export const CALL = Symbol('call');

/** One running call. Handlers receive it as their context, and surfaces use it to cancel the call. */
export class Call extends Cancellation implements ToolContext {
  readonly executionId: string;
  readonly userId: string | undefined;
  readonly conversationId: string | undefined;
  readonly metadata: JsonObject;
  readonly principal: Principal;
  readonly capabilities: Capabilities;
  readonly stopwatch = new Stopwatch();
  /** Becomes the result's `metadata`. */
  readonly report: ExecutionMetadata;
  /** The trace context for upstream requests: the caller's, or the call's own span once it has one. */
  trace: TraceContext | undefined;
  /** The source of the tool, resource or prompt, once it is resolved. */
  source: string | undefined;
  /** The jq filter that its caller gave for the result. */
  filter: string | undefined;
  /** The input as its caller gave it, before any repair. */
  givenInput: unknown;
  /** Set where this is the run of an approved call. `digest` is that of the arguments that were approved. */
  approval: { readonly id: string; readonly by: string; readonly digest: string; isSpent: boolean } | undefined;
  /** Whether features will `present` its outcome. */
  isForModel = false;
  /** Whether the calls that it makes, and theirs, may reach only read-only tools. */
  onlyReads: boolean;
  /** A handler sets this if it settles soon after a cancellation, so that it can report its partial work. */
  reportsOwnStop = false;
  readonly [CALL]: Call = this;

  readonly #caller: Caller;
  readonly #parent: Call | undefined;
  #pipeline: Pipeline | undefined;
  #deadline: Deadline | undefined;
  #askListeners: (() => void)[] | undefined;
  #questionKeys: Set<string> | undefined;

  constructor(caller: Caller, parent?: Call) {
    super();
    const { principal } = caller;
    this.#caller = caller;
    this.#parent = parent;
    this.principal = principal;
    this.onlyReads = parent?.onlyReads ?? false;
    this.executionId = caller.executionId ?? randomUUID();
    this.userId = caller.userId ?? (principal.via === 'anonymous' || principal === LOCAL ? undefined : principal.id);
    this.conversationId = caller.conversationId;
    this.metadata = caller.metadata ?? {};
    this.capabilities = caller.capabilities ?? {};
    this.trace = parent?.trace ?? traceContextIn(caller.metadata) ?? traceContextIn(caller.headers);
    this.report = { executionId: this.executionId, toolName: '', duration: 0 };
  }

  // These are fields, not methods, so that a handler can destructure its context.
  readonly progress: ToolContext['progress'] = (progress, total, message) => {
    if (this.isOver) return;
    for (let call: Call | undefined = this; call; call = call.#parent) call.#deadline?.extend();
    this.#caller.progress?.(progress, total, this.#redact(message));
  };
  readonly log: ToolContext['log'] = (level, data, ...logger) => {
    if (!this.isOver) this.#caller.log?.(level, this.#redact(data), ...logger);
  };
  readonly elicit: ToolContext['elicit'] = (request) => this.#ask('elicitation', request);
  readonly sample: ToolContext['sample'] = (request) => this.#ask('sampling', request);
  readonly listRoots: ToolContext['listRoots'] = (request = {}) => this.#ask('roots', request);
  // A child's progress has different units than its parent's, so it only extends the parent's deadline.
  readonly call: ToolContext['call'] = async (name, input) => {
    const context = { ...this, metadata: { ...this.metadata }, progress: undefined };
    return (await (this.#pipeline as Pipeline).execute(name, input, context)).result;
  };

  // These are getters, so that logging or serializing a context doesn't reach the whole gateway.
  get caller(): Caller {
    return this.#caller;
  }

  get parent(): Call | undefined {
    return this.#parent;
  }

  get pipeline(): Pipeline | undefined {
    return this.#pipeline;
  }

  /** The result of a call that asked a question depends on the answer, so it must not be shared. */
  get hasAsked(): boolean {
    return this.#questionKeys !== undefined;
  }

  enter(pipeline: Pipeline, source: string): this {
    this.#pipeline = pipeline;
    this.source = source;
    return this;
  }

  /** Runs `work`, but settles as soon as the call is stopped, whether or not the work notices. */
  supervise<T>(timeoutMs: number, work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.onStop((reason) => this.reportsOwnStop || reject(reason));
      const expire = (reason: string): void => this.stop(new ToolError('TIMEOUT', reason));
      this.#deadline = new Deadline(timeoutMs, this.stopwatch.startedAt, expire);
      work().then(resolve, reject);
    });
  }

  onAsk(listener: () => void): () => void {
    this.#askListeners ??= [];
    return listen(this.#askListeners, listener);
  }

  override end(): void {
    super.end();
    this.#deadline?.clear();
  }

  #redact<T>(value: T): T {
    return this.#pipeline ? this.#pipeline.inventory.redactor.value(value) : value;
  }

  async #ask<Answer>(kind: Question['kind'], { key, ...params }: { key?: string }): Promise<Answer> {
    this.throwIfStopped();
    if (this.isOver) throw new ToolError('CANNOT_ASK', 'The call has already ended.');
    this.#questionKeys ??= new Set();
    const question = { kind, key: claimKey(this.#questionKeys, key ?? kind), params: this.#redact(params) };
    for (const listener of this.#askListeners?.splice(0) ?? []) listener();
    const missing = missingCapability(question, this.capabilities);
    if (missing || !this.#caller.ask) throw cannotAsk(kind, missing);

    this.#deadline?.pause();
    try {
      return (await untilAborted(this.#caller.ask(question), this.signal)) as Answer;
    } finally {
      this.#deadline?.resume();
    }
  }
}
