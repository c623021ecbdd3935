import type { Question } from '../../../core/context.js';
import { failureOf, type Outcome } from '../../../core/outcome.js';
import type { Pipeline } from '../../../core/pipeline.js';
import { shuttingDown } from '../../../platform/activity.js';
import type { StoredCall } from '../../../platform/calls/record.js';
import { MODERN_VERSION } from '../../../platform/mcp-protocol.js';
import { type CallResult, callTool } from '../call-tool.js';
import { stringParam } from '../methods.js';
import { RoundTrip } from './round-trip.js';
import { type RunningTask, type Tasks, taskResult } from './tasks.js';

const TASK_AFTER_MS = 5000;
/** For a tool that is known to run long. A refusal or a first question still comes in the response itself. */
const LONG_RUNNING_TASK_AFTER_MS = 100;

/** A tool call by a client that supports tasks. It is stored only if it runs long or must wait for approval. */
export class TaskTrip extends RoundTrip implements RunningTask {
  statusMessage: string | undefined;

  readonly #tasks: Tasks;
  #taskAfterMs = TASK_AFTER_MS;
  #timer: NodeJS.Timeout | undefined;
  #onDue: ((nothing: undefined) => void) | undefined;
  #stored: Promise<StoredCall | undefined> | undefined;
  #gatewayUrl: string | undefined;
  #openQuestions = 0;
  #awaited: Map<string, (answer: unknown) => void> | undefined;

  constructor(tasks: Tasks, ...trip: ConstructorParameters<typeof RoundTrip>) {
    super(...trip);
    this.#tasks = tasks;
  }

  get isAsking(): boolean {
    return this.#openQuestions > 0;
  }

  /** A task's result may need a link after its request has ended, so the address is remembered. */
  override gatewayUrl(): string | undefined {
    return super.gatewayUrl() ?? this.#gatewayUrl;
  }

  override progress(progress: number, total?: number, message?: string): void {
    this.statusMessage = message ?? this.statusMessage;
    super.progress(progress, total, message);
  }

  override async ask(question: Question): Promise<unknown> {
    clearTimeout(this.#timer);
    this.#openQuestions++;
    try {
      const stored = this.#stored && (await this.#stored);
      return await (stored ? this.#askThroughTask(stored.id, question) : super.ask(question));
    } finally {
      if (--this.#openQuestions === 0) this.#startClock();
    }
  }

  answered(key: string, answer: unknown): void {
    this.#awaited?.get(key)?.(answer);
    this.#awaited?.delete(key);
  }

  cancelled(): void {
    this.stop();
  }

  protected override async work(pipeline: Pipeline): Promise<CallResult> {
    const { call } = this;
    const { params } = this.request;
    const name = stringParam(params, 'name');
    if (pipeline.viewOf(call).catalogue.findTool(name)?.definition.metadata?.longRunning) {
      this.#taskAfterMs = LONG_RUNNING_TASK_AFTER_MS;
    }
    let outcome: Outcome | undefined;
    const running = callTool(pipeline, name, params.arguments ?? {}, call, MODERN_VERSION, (given) => {
      outcome = given;
    });
    const ended = running.then(
      () => outcome as Outcome,
      (thrown) => outcome ?? failureOf(thrown, call.report),
    );
    const early = await new Promise<Outcome | undefined>((resolve) => {
      this.#onDue = resolve;
      this.#startClock();
      void ended.then(resolve);
    });
    this.#onDue = undefined;
    clearTimeout(this.#timer);
    if (early?.result.success) return running;

    // An approved call's result would come without the filter that its caller gave.
    if (early && call.filter !== undefined) return running;
    this.#gatewayUrl = super.gatewayUrl();
    this.#stored = early
      ? this.#tasks.approvalBehind(early, call.report.toolName, call.principal)
      : this.#tasks.adopt(this, call, ended);
    const stored = await this.#stored;
    return stored ? taskResult(stored) : running;
  }

  #startClock(): void {
    if (this.#onDue && !this.isAsking) this.#timer = setTimeout(this.#onDue, this.#taskAfterMs, undefined);
  }

  #askThroughTask(id: string, question: Question): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#tasks.isClosed) throw shuttingDown();
      this.#awaited ??= new Map();
      this.#awaited.set(question.key, resolve);
      this.#tasks.calls.ask(id, question).catch(reject);
    });
  }
}
