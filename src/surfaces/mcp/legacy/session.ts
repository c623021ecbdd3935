// MCP from 2024-11-05 to 2025-11-25: a handshake opens a session, and the server asks by sending requests.

import { randomUUID } from 'node:crypto';
import type { Principal } from '../../../core/access/principal.js';
import { Call } from '../../../core/call.js';
import { LISTS } from '../../../core/catalogue/catalogue.js';
import type { View } from '../../../core/catalogue/view.js';
import type { Question } from '../../../core/context.js';
import { ToolError } from '../../../core/errors.js';
import { checkStructure, isObject, type JsonObject, stringifyJson } from '../../../core/json.js';
import type { Capabilities, LogLevel } from '../../../core/mcp-types.js';
import type { Pipeline } from '../../../core/pipeline.js';
import { cannotAsk } from '../../../core/questions.js';
import { shuttingDown } from '../../../platform/activity.js';
import {
  ELICITATION_COMPLETE,
  LEGACY_VERSIONS,
  NEWEST_LEGACY_VERSION,
  QUESTION_METHODS,
  RESOURCE_NOT_FOUND,
} from '../../../platform/mcp-protocol.js';
import { checkLogLevel } from '../client.js';
import {
  EMPTY,
  encodeError,
  encodeMessage,
  encodeResult,
  invalidParams,
  type RequestId,
  type Result,
  RpcError,
  type RpcRequest,
  type RpcResponse,
  relayedError,
  resultOf,
  toRpcError,
} from '../jsonrpc.js';
import { METHODS, methodNotFound, stringParam } from '../methods.js';
import type { Reply } from '../reply.js';
import { instructionsFor, SERVER_CAPABILITIES, SERVER_INFO } from '../server-info.js';
import { Subscription } from '../subscription.js';
import { SessionClient } from './session-client.js';

/** A session keeps its client's capabilities in memory, so their size is limited. */
const MAX_CAPABILITIES_LENGTH = 8192;

/** One client's state. A request with no handshake gets a session of its own, which is discarded afterwards. */
export class LegacySession {
  /** Set by the handshake. */
  version: string | undefined;
  /** Called just before the handshake is answered. */
  onInitialized: (() => void) | undefined;
  capabilities: Capabilities = {};
  logLevel: LogLevel = 'info';
  #closed = false;
  /** The stream for messages that belong to no request. */
  #stream: Reply | undefined;
  #subscription: Subscription | undefined;
  #questions: Map<RequestId, (response: RpcResponse | ToolError) => void> | undefined;

  constructor(
    private readonly pipeline: Pipeline,
    readonly owner: Principal,
    readonly view: View = pipeline.inventory.merged,
  ) {}

  get initialized(): boolean {
    return this.version !== undefined;
  }

  async serve(request: RpcRequest, reply: Reply, principal: Principal): Promise<void> {
    const method = METHODS.get(request.method);
    try {
      let result: Result;
      if (method) {
        const client = new SessionClient(this, principal, request, reply);
        const call = new Call(client);
        const abandon = (): void => {
          call.stop();
          client.withdrawQuestions(this.#stream);
        };
        reply.onAbandon = abandon;
        try {
          result = await method.run(this.pipeline, request.params, call, this.version ?? NEWEST_LEGACY_VERSION);
        } finally {
          client.withdrawQuestions();
        }
      } else {
        // The handshake carries the sources' instructions.
        const starting = request.method === 'initialize' && this.view.started();
        if (starting) await starting;
        result = this.#serveOwnMethod(request);
      }
      reply.end(encodeResult(request.id, result.members, result.meta ? `"_meta":${stringifyJson(result.meta)}` : ''));
    } catch (thrown) {
      const { code, message, extra } = toRpcError(thrown);
      const isMissing =
        thrown instanceof ToolError && thrown.code === 'NOT_FOUND' && !relayedError(thrown.info.details);
      reply.end(encodeError(request.id, new RpcError(isMissing ? RESOURCE_NOT_FOUND : code, message, extra)));
    }
  }

  /** A newer stream replaces an older one, which may be dead without our knowing. */
  attach(stream: Reply): void {
    this.#stream?.end();
    this.#stream = stream;
    stream.onAbandon = () => {
      if (this.#stream === stream) this.#stream = undefined;
    };
    this.#subscribe();
  }

  /** Sends a question to the client. Returns its id and the stream that carried it. */
  ask(
    question: Question,
    reply: Reply,
    settle: (response: RpcResponse | ToolError) => void,
  ): { id: string; via: Reply } {
    if (this.#closed) throw shuttingDown();
    const via = reply.streams ? reply : this.#stream;
    if (!via) throw cannotAsk(question.kind);
    const id = randomUUID();
    const params = question.params.mode === 'url' ? { elicitationId: id, ...question.params } : question.params;
    via.send(encodeMessage(QUESTION_METHODS[question.kind], params, id));
    this.#questions ??= new Map();
    this.#questions.set(id, settle);
    return { id, via };
  }

  /** Prefers the session's stream, because the user often finishes on the page after the call has ended. */
  completionNotifier(reply: Reply): (elicitationId: string) => void {
    const fallback = reply.streams ? new WeakRef(reply) : undefined;
    return (elicitationId) =>
      (this.#stream ?? fallback?.deref())?.send(encodeMessage(ELICITATION_COMPLETE, { elicitationId }));
  }

  /** Returns whether the question was still open. */
  settle(id: RequestId, response: RpcResponse | ToolError): boolean {
    this.#questions?.get(id)?.(response);
    return this.#questions?.delete(id) ?? false;
  }

  /** Ends the subscription and the open questions. Running calls continue. */
  close(): void {
    this.#closed = true;
    this.#subscription?.close();
    this.#stream?.end();
    this.#subscription = this.#stream = undefined;
    this.capabilities = {};
    for (const id of this.#questions?.keys() ?? []) this.settle(id, shuttingDown());
  }

  #serveOwnMethod({ method, params }: RpcRequest): Result {
    if (method === 'initialize') return this.#initialize(params);
    if (method === 'logging/setLevel') this.logLevel = checkLogLevel(params.level);
    else if (method === 'resources/subscribe') this.#subscribe().watch(stringParam(params, 'uri'));
    else if (method === 'resources/unsubscribe') this.#subscription?.unwatch(stringParam(params, 'uri'));
    else if (method !== 'ping') throw methodNotFound(method);
    return EMPTY;
  }

  #initialize(params: JsonObject): Result {
    const wanted = stringParam(params, 'protocolVersion');
    const { capabilities = {} } = params;
    checkStructure(capabilities);
    if (!isObject(capabilities) || stringifyJson(capabilities).length > MAX_CAPABILITIES_LENGTH) {
      throw invalidParams('"capabilities" must be an object of at most 8 KiB.');
    }
    this.capabilities = capabilities;
    const protocolVersion = LEGACY_VERSIONS.includes(wanted) ? wanted : NEWEST_LEGACY_VERSION;
    this.version = protocolVersion;
    this.onInitialized?.();
    this.onInitialized = undefined;
    const instructions = instructionsFor(this.pipeline.inventory, this.view, this.owner);
    return resultOf({ protocolVersion, capabilities: SERVER_CAPABILITIES, serverInfo: SERVER_INFO, instructions });
  }

  #subscribe(): Subscription {
    if (!this.initialized) throw invalidParams('Subscriptions need a session. Send "initialize" first.');
    this.#subscription ??= new Subscription(
      this.pipeline.inventory,
      { principal: this.owner, view: this.view },
      LISTS,
      (method, params) => this.#stream?.send(encodeMessage(method, params)),
    );
    return this.#subscription;
  }
}
