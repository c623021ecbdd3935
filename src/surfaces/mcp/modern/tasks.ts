// The Tasks extension. A task is a stored call, so any replica can answer for it.
import type { Principal } from '../../../core/access/principal.js';
import type { Call } from '../../../core/call.js';
import { ToolError } from '../../../core/errors.js';
import { isObject, type JsonObject, stringifyJson } from '../../../core/json.js';
import { failureOf, type Outcome } from '../../../core/outcome.js';
import type { Pipeline } from '../../../core/pipeline.js';
import { type Activity, shuttingDown } from '../../../platform/activity.js';
import type { StoredCall } from '../../../platform/calls/record.js';
import type { RunListener, StoredCalls } from '../../../platform/calls/stored-calls.js';
import { checkAnswer } from '../../../platform/mcp-answers.js';
import { hasTasks, INTERNAL_ERROR, MISSING_CAPABILITY, TASKS_EXTENSION } from '../../../platform/mcp-protocol.js';
import { type CallResult, presentToModel } from '../call-tool.js';
import { EMPTY, invalidParams, type Result, RpcError, relayedError } from '../jsonrpc.js';
import { type Method, stringParam } from '../methods.js';
import { toToolResult } from '../tool-result.js';
import { withModernCode } from './envelope.js';
import { inputRequestsOf } from './round-trip.js';

export const TASK_METHODS: readonly string[] = ['tasks/get', 'tasks/update', 'tasks/cancel'];
const POLL_MS = 1000;
const APPROVAL_POLL_MS = 5000;
const LOST = 'The gateway stopped while this call ran, so its outcome is unknown. It will not be run again.';

/** A task that runs in this process. */
export interface RunningTask extends RunListener {
  readonly statusMessage: string | undefined;
  readonly isAsking: boolean;
  stop(reason?: ToolError): void;
}

export class Tasks {
  readonly #running = new Map<string, RunningTask>();
  #isClosed = false;

  constructor(
    readonly calls: StoredCalls,
    private readonly pipeline: Pipeline,
    private readonly activity: Activity,
  ) {}

  get isClosed(): boolean {
    return this.#isClosed;
  }

  method(name: string): Method | undefined {
    if (!TASK_METHODS.includes(name)) return undefined;
    return { run: (_pipeline, params, call) => this.#serve(name, params, call) };
  }

  /** Stores a call that is running, and later its outcome. Returns `undefined` if the store refuses it. */
  async adopt(task: RunningTask, call: Call, ended: Promise<Outcome>): Promise<StoredCall | undefined> {
    const { log } = this.pipeline.inventory;
    const stored = await this.calls.start(call.principal, call.report.toolName).catch((failure) => {
      if (!(failure instanceof ToolError && failure.code === 'RATE_LIMITED'))
        log.error('A task could not be stored.', failure);
    });
    if (!stored) return undefined;
    this.#running.set(stored.id, task);
    this.activity.enter();
    void this.calls
      .keepAlive(stored.id, ended, task)
      .catch((failure) => log.error("A task's outcome could not be stored.", failure))
      .finally(() => {
        this.#running.delete(stored.id);
        this.activity.leave();
      });
    return stored;
  }

  /** Finds the approval request that a call of `tool` is waiting for. Requests made by its child calls don't count. */
  async approvalBehind(outcome: Outcome | undefined, tool: string, caller: Principal): Promise<StoredCall | undefined> {
    const error = outcome?.result.error;
    if (error?.code !== 'APPROVAL_PENDING' || !isObject(error.details)) return undefined;
    const held = await this.calls.read(String(error.details.id), caller).catch(() => undefined);
    return held?.tool === tool ? held : undefined;
  }

  cancelAll(): void {
    for (const task of this.#running.values()) task.stop();
  }

  /** Ends the tasks that wait for their clients. The others go on. */
  close(): void {
    this.#isClosed = true;
    for (const task of this.#running.values()) if (task.isAsking) task.stop(shuttingDown());
  }

  async #serve(method: string, params: JsonObject, call: Call): Promise<Result> {
    if (!hasTasks(call.capabilities)) {
      throw new RpcError(MISSING_CAPABILITY, `Declare the extension ${TASKS_EXTENSION} to use "${method}".`, {
        data: { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } },
        httpStatus: 400,
      });
    }
    const { principal } = call;
    const named = await this.calls.read(stringParam(params, 'taskId'), principal);
    // A call can become a task before it reaches the point where it waits for approval.
    const stored = (await this.approvalBehind(named.outcome, named.tool, principal)) ?? named;
    if (method === 'tasks/get') {
      const ids = { taskId: named.id, createdAt: new Date(named.createdAt).toISOString() };
      return { members: membersOf({ ...taskOf(stored), ...ids, ...(await this.#detailsOf(stored, call)) }) };
    }
    if (method === 'tasks/update') await this.#answer(stored, params.inputResponses, principal);
    else if (await this.calls.cancel(stored.id, principal)) this.#running.get(stored.id)?.stop();
    return EMPTY;
  }

  async #answer({ id, questions }: StoredCall, answers: unknown, principal: Principal): Promise<void> {
    if (!isObject(answers)) throw invalidParams('"inputResponses" must be an object.');
    for (const [key, question] of Object.entries(questions)) {
      if (Object.hasOwn(answers, key)) await checkAnswer(question, answers[key]);
    }
    // Pass on only the answers that were checked above. The call may have asked more questions since.
    const checked = Object.entries(answers).filter(([key]) => Object.hasOwn(questions, key));
    await this.calls.answer(id, principal, Object.fromEntries(checked));
  }

  async #detailsOf(stored: StoredCall, call: Call): Promise<JsonObject> {
    const { id, status, outcome, decision } = stored;
    const questions = Object.values(stored.questions);
    if (questions.length > 0) return { status: 'input_required', inputRequests: inputRequestsOf(questions) };
    if (outcome) return endingOf(await this.#presented(stored, outcome, call));
    if (status === 'running') return { statusMessage: this.#running.get(id)?.statusMessage };
    if (status === 'cancelled') return { status };
    if (status === 'unknown') return { status: 'failed', error: { code: INTERNAL_ERROR, message: LOST } };
    if (status !== 'denied') return {};
    const reason = decision?.reason ? ` The reason given: ${decision.reason}` : '';
    return endingOf(failureOf(new ToolError('REFUSED', `${decision?.by} denied this call.${reason}`), call.report));
  }

  /** An approved call runs without a client, so a large result is shortened for the model only now. */
  async #presented({ tool: name, request }: StoredCall, outcome: Outcome, call: Call): Promise<Outcome> {
    const { inventory } = this.pipeline;
    const tool = request && !request.alone ? inventory.catalogue.findTool(name) : undefined;
    if (!tool || errorIn(outcome)) return outcome;
    try {
      return await presentToModel(inventory, outcome, tool, name, call.enter(this.pipeline, tool.source));
    } catch (thrown) {
      return failureOf(thrown, outcome.result.metadata);
    }
  }
}

/** Tells the client that its call became a task. The client reads the task's status with `tasks/get`. */
export function taskResult(stored: StoredCall): CallResult {
  return { members: membersOf(taskOf(stored)), type: 'task' };
}

/** `resultOf` would take the task's `ttlMs` for a caching hint, and drop it. */
function membersOf(task: JsonObject): string {
  return stringifyJson(task).slice(1, -1);
}

function taskOf({ id, status, role, createdAt, updatedAt, expiresAt }: StoredCall): JsonObject {
  const isPending = status === 'pending';
  return {
    taskId: id,
    status: 'working',
    statusMessage: isPending ? `Waiting for approval by someone with the role "${role}".` : undefined,
    createdAt: new Date(createdAt).toISOString(),
    lastUpdatedAt: new Date(updatedAt).toISOString(),
    ttlMs: expiresAt - createdAt,
    pollIntervalMs: isPending ? APPROVAL_POLL_MS : POLL_MS,
  };
}

/** A tool's own failure is a result. Only a JSON-RPC error fails the task. */
function endingOf(outcome: Outcome): JsonObject {
  const error = errorIn(outcome);
  if (!error) return { status: 'completed', result: { ...toToolResult(outcome), resultType: 'complete' } };
  const { code, message, extra } = withModernCode(error);
  return { status: 'failed', error: { code, message, data: extra.data } };
}

function errorIn({ native, result }: Outcome): RpcError | undefined {
  return native ? undefined : relayedError(result.error?.details);
}
