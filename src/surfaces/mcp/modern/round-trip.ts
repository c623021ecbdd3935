import { isDeepStrictEqual } from 'node:util';
import { ownerOf, type Principal } from '../../../core/access/principal.js';
import { Call } from '../../../core/call.js';
import type { Question } from '../../../core/context.js';
import type { Awaitable } from '../../../core/definitions.js';
import { type ToolError, toToolError } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import type { Capabilities, LogLevel } from '../../../core/mcp-types.js';
import type { Pipeline } from '../../../core/pipeline.js';
import { checkAnswer } from '../../../platform/mcp-answers.js';
import { META, MODERN_VERSION, QUESTION_METHODS } from '../../../platform/mcp-protocol.js';
import type { CallResult } from '../call-tool.js';
import { Client } from '../client.js';
import { invalidParams, parseMessage, type Result, type RpcRequest, resultOf } from '../jsonrpc.js';
import type { Method } from '../methods.js';
import type { Reply } from '../reply.js';
import { endWithError, endWithResult } from './envelope.js';
import { checkPagesAccepted, pageQuestions } from './pages.js';
import type { ParkingLot } from './parking.js';

interface OpenQuestion {
  readonly question: Question;
  readonly resolve: (answer: unknown) => void;
}

/** One call of a modern client, over as many requests as its questions take. */
export class RoundTrip extends Client {
  protected readonly call: Call;
  /** Answers that the client sent with its first request, before it was asked. */
  readonly #earlyAnswers: JsonObject | undefined;
  #open: OpenQuestion[] = [];
  #roundIsDue = false;
  /** The call's ending, kept until the client returns if the call ends while it is parked. */
  #ending: { result: Result; type?: 'input_required' | 'task' } | { thrown: unknown } | undefined;
  #released: (() => void) | undefined;

  constructor(
    private readonly lot: ParkingLot,
    private readonly method: Method,
    principal: Principal,
    request: RpcRequest,
    reply: Reply,
  ) {
    const declared = request.meta?.[META.capabilities] as Capabilities;
    super(principal, method.target ? declared : { extensions: declared.extensions }, request, reply);
    this.#earlyAnswers = answersIn(request);
    this.call = new Call(this);
  }

  get logLevel(): LogLevel | undefined {
    return this.request.meta?.[META.logLevel] as LogLevel | undefined;
  }

  /** Settles when this request is answered, with the result or with questions. */
  start(pipeline: Pipeline): Promise<void> {
    const released = this.#hold();
    void this.#run(pipeline);
    return released;
  }

  async resume(request: RpcRequest, reply: Reply, answers: JsonObject | undefined): Promise<void> {
    this.request = request;
    this.reply = reply;
    const released = this.#hold();
    this.#roundIsDue = true; // Holds back new questions until these answers are in.
    for (const open of this.#open.splice(0)) {
      if (await fits(open.question, answers)) open.resolve(answers?.[open.question.key]);
      else this.#open.push(open);
    }
    setImmediate(() => this.#endRound());
    this.#deliver();
    return released;
  }

  async ask(question: Question): Promise<unknown> {
    if (this.#earlyAnswers && (await fits(question, this.#earlyAnswers))) return this.#earlyAnswers[question.key];
    // Questions asked in one tick make one round.
    if (!this.#roundIsDue) setImmediate(() => this.#endRound());
    this.#roundIsDue = true;
    return new Promise((resolve) => this.#open.push({ question, resolve }));
  }

  isContinuedBy(next: RpcRequest, principal: Principal): boolean {
    const essence = ({ method, params }: RpcRequest): unknown => [
      method,
      params.name,
      params.uri,
      params.arguments ?? {},
    ];
    return (
      ownerOf(principal) === ownerOf(this.principal) &&
      next.view?.source === this.view?.source &&
      isDeepStrictEqual(essence(next), essence(parseMessage(this.request.raw) as RpcRequest))
    );
  }

  stop(reason?: ToolError): void {
    this.call.stop(reason);
  }

  protected work(pipeline: Pipeline): Awaitable<CallResult> {
    return this.method.run(pipeline, this.request.params, this.call, MODERN_VERSION);
  }

  async #run(pipeline: Pipeline): Promise<void> {
    try {
      if (this.#earlyAnswers) checkPagesAccepted(this.#earlyAnswers);
      const result = await this.work(pipeline);
      this.#ending = result.cannotAsk ? { thrown: result.cannotAsk } : { result, type: result.type };
    } catch (thrown) {
      const pages = pageQuestions(thrown, this.capabilities);
      if (!Array.isArray(pages)) this.#ending = { thrown: pages };
      else this.#ending = pages.length > 0 ? { result: inputRequests(pages), type: 'input_required' } : { thrown };
    }
    this.#deliver();
  }

  #endRound(): void {
    this.#roundIsDue = false;
    if (!this.reply || this.#open.length === 0) return;
    try {
      const { members } = inputRequests(this.#open.map(({ question }) => question));
      const state = this.lot.park(this, this.request.raw.length);
      const result = { members: `${members},"requestState":"${state}"` };
      this.#release((reply) => endWithResult(reply, this.request.id, result, false, 'input_required'));
    } catch (thrown) {
      this.stop(toToolError(thrown));
    }
  }

  #hold(): Promise<void> {
    if (this.reply) this.reply.onAbandon = this.stop.bind(this);
    return new Promise((resolve) => {
      this.#released = resolve;
    });
  }

  #deliver(): void {
    const ending = this.#ending;
    if (!ending) return;
    this.#release((reply) =>
      'result' in ending
        ? endWithResult(reply, this.request.id, ending.result, this.method.cacheable && !ending.type, ending.type)
        : endWithError(reply, this.request.id, ending.thrown),
    );
  }

  #release(answer: (reply: Reply) => void): void {
    const { reply } = this;
    this.reply = undefined;
    if (reply) answer(reply);
    this.#released?.();
  }
}

export function answersIn({ params: { inputResponses } }: RpcRequest): JsonObject | undefined {
  if (inputResponses === undefined || isObject(inputResponses)) return inputResponses;
  throw invalidParams('"inputResponses" must be an object.');
}

function inputRequests(questions: readonly Question[]): Result {
  return resultOf({ inputRequests: inputRequestsOf(questions) });
}

/** Drops `elicitationId`, which 2026-07-28 doesn't have. */
export function inputRequestsOf(questions: readonly Question[]): JsonObject {
  const entries = questions.map(({ key, kind, params: { elicitationId: _, ...params } }) => [
    key,
    { method: QUESTION_METHODS[kind], params },
  ]);
  return Object.fromEntries(entries);
}

/** An answer that is missing or doesn't fit is asked for again. */
async function fits(question: Question, answers: JsonObject | undefined): Promise<boolean> {
  if (!answers || !Object.hasOwn(answers, question.key)) return false;
  return checkAnswer(question, answers[question.key]).then(
    () => true,
    () => false,
  );
}
