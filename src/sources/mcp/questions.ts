import { LRUCache } from 'lru-cache';
import { ownerOf } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import type { Question } from '../../core/context.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Logger } from '../../core/logger.js';
import type { ElicitRequest, LogLevel, SampleRequest } from '../../core/mcp-types.js';
import { INTERNAL_ERROR, METHOD_NOT_FOUND, QUESTION_METHODS } from '../../platform/mcp-protocol.js';
import type { InFlight } from './transport.js';

export const QUESTION_KINDS: ReadonlyMap<unknown, Question['kind']> = new Map(
  Object.entries(QUESTION_METHODS).map(([kind, method]) => [method, kind as Question['kind']]),
);

/** Forwards a server's elicitation, sampling or roots request to the caller, and returns the answer. */
export async function ask(call: Call, request: unknown, key?: string): Promise<unknown> {
  const { method, params } = isObject(request) ? request : { method: undefined, params: undefined };
  const question: object = { ...(params as object), key };
  switch (QUESTION_KINDS.get(method)) {
    case 'elicitation':
      return call.elicit(question as ElicitRequest);
    case 'sampling':
      return call.sample(question as SampleRequest);
    case 'roots':
      return call.listRoots(question);
    default:
      throw new ToolError('UPSTREAM_ERROR', `The MCP server sent the unknown input request "${method}".`);
  }
}

/** A server may briefly continue a cancelled call. Its messages from that time must not reach the next caller. */
const CANCELLED_LINGERS_MS = 2000;
const MAX_OPEN_QUESTIONS = 1000;
const MAX_OPEN_PAGES = 1000;

const AMBIGUOUS =
  'Several callers have calls running on this connection, so the gateway cannot tell whose question this is. ' +
  'Set `isolation: caller` for this server, and give each caller a key of their own.';

/**
 * Finds the caller for a log message or a legacy server's question, neither of which names the call that caused it.
 * `during` is the id of that call's request, if the transport knows it.
 */
export class CallerFinder {
  readonly #lingering = new Set<Call>();
  /** For each `elicitationId`, a function that notifies the caller who was sent to that page. */
  #pages: LRUCache<string, (elicitationId: string) => void> | undefined;
  #openQuestions = 0;
  #hasWarned = false;

  constructor(
    private readonly requests: InFlight<{ readonly call: Call | undefined }>,
    private readonly logger: Logger,
  ) {}

  linger(cancelled: Call): void {
    this.#lingering.add(cancelled);
    setTimeout(() => this.#lingering.delete(cancelled), CANCELLED_LINGERS_MS).unref();
  }

  log({ level, data, logger }: JsonObject, during: number | undefined): void {
    const calls = this.#callsBehind(during);
    const call = calls?.find(({ caller }) => caller.logLevel) ?? calls?.[0];
    call?.log(level as LogLevel, data, logger as string | undefined);
  }

  sentToPage(call: Call | undefined, { elicitationId }: JsonObject): void {
    if (typeof elicitationId !== 'string') return;
    this.#pages ??= new LRUCache({ max: MAX_OPEN_PAGES });
    this.#pages.set(elicitationId, call?.caller.completionNotifier?.());
  }

  /** Notifies only the caller who was sent to the page, and only once. */
  pageCompleted({ elicitationId }: JsonObject): void {
    if (typeof elicitationId !== 'string') return;
    this.#pages?.get(elicitationId)?.(elicitationId);
    this.#pages?.delete(elicitationId);
  }

  /** The `result` or `error` for a server's request. */
  async answer(request: JsonObject, during: number | undefined): Promise<JsonObject> {
    if (request.method === 'ping') return { result: {} };
    const kind = QUESTION_KINDS.get(request.method);
    if (!kind || kind === 'roots') return { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } };

    this.#openQuestions++;
    try {
      if (this.#openQuestions > MAX_OPEN_QUESTIONS) throw new Error('Too many questions are waiting for an answer.');
      const calls = this.#callsBehind(during);
      if (!calls) {
        if (!this.#hasWarned) this.logger.warn(`A question was refused. ${AMBIGUOUS}`);
        this.#hasWarned = true;
        throw new Error(AMBIGUOUS);
      }
      const able = calls.filter(({ capabilities }) => capabilities[kind]);
      const call = able.findLast(({ hasAsked }) => !hasAsked) ?? able.at(-1) ?? calls[0];
      if (!call) throw new Error('No call is running, so there is nobody to ask.');
      if (isObject(request.params)) this.sentToPage(call, request.params);
      return { result: await ask(call, request) };
    } catch (thrown) {
      return { error: { code: INTERNAL_ERROR, message: messageOf(thrown) } };
    } finally {
      this.#openQuestions--;
    }
  }

  /** The running calls that a message may belong to, or `undefined` if they have different callers. */
  #callsBehind(during: number | undefined): Call[] | undefined {
    const requests = during === undefined ? this.requests.values() : [this.requests.get(during)];
    const calls = requests.flatMap((request) => request?.call ?? []);
    const [first] = calls;
    if (during !== undefined || !first) return calls;
    return [...calls, ...this.#lingering].every((call) => haveOneCaller(call, first)) ? calls : undefined;
  }
}

function haveOneCaller(one: Call, other: Call): boolean {
  if (ownerOf(one.principal) !== ownerOf(other.principal)) return false;
  // Anonymous callers share a principal. Calls from the same session are recognized by their shared capabilities
  // object.
  return one.principal.via !== 'anonymous' || one.capabilities === other.capabilities;
}
