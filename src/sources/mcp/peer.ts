import { ownerOf } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { jsonTypeOf } from '../../core/json-text.js';
import type { Logger } from '../../core/logger.js';
import { hasRawMember, withMembersParsed } from '../../core/raw-json.js';
import { ELICITATION_COMPLETE, INTERNAL_ERROR, pagesRequiredBy } from '../../platform/mcp-protocol.js';
import { CONNECTION_CLOSED, Unanswered, UpstreamRpcError } from './failures.js';
import { CallerFinder } from './questions.js';
import { InFlight, type McpHeaders, type OpenTransport, type Transport } from './transport.js';

/** `params._meta` is changed when the request is sent, so it must not be shared. */
export interface RpcRequest {
  readonly method: string;
  readonly params: JsonObject & { _meta?: JsonObject };
  readonly headers?: McpHeaders;
  /** The call that receives the request's progress, logs and questions. Stopping it cancels the request. */
  readonly call?: Call;
  /** Cancels a request that the gateway makes for itself. */
  readonly signal?: AbortSignal;
}

interface Pending {
  readonly call: Call | undefined;
  readonly method: string;
  resolve(result: JsonObject): void;
  reject(reason: unknown): void;
}

/** JSON-RPC with one server. It matches responses to requests, and routes other messages to the right call. */
export class Peer {
  /** The default headers for messages. They are set only for a legacy (pre-2026) server. */
  headers: McpHeaders | undefined;
  onNotification: ((method: string, params: JsonObject) => void) | undefined;
  onLost: ((reason: string) => void) | undefined;
  /** Why the connection ended, once it has. */
  ended: string | undefined;
  /** The number of responses and progress notifications received, including late ones. */
  answers = 0;

  readonly #transport: Transport;
  readonly #pending = new InFlight<Pending>();
  readonly #callers: CallerFinder;
  #nextId = 1;
  #closing: Promise<void> | undefined;

  constructor(open: OpenTransport, log: Logger) {
    this.#callers = new CallerFinder(this.#pending, log);
    this.#transport = open({
      message: (message, during) => this.#receive(message, during),
      failed: (id, failure) => this.#pending.take(id)?.reject(new Unanswered(failure)),
      closed: (reason) => {
        this.#end(reason);
        this.onLost?.(reason);
      },
    });
  }

  get hasCalls(): boolean {
    return this.hasCallsUpTo(this.lastId);
  }

  /** The id of the latest request. */
  get lastId(): number {
    return this.#nextId - 1;
  }

  /** Whether the server can keep state for this connection, which is true of a process or an HTTP session. */
  get isStateful(): boolean {
    return this.#transport.isStateless !== true;
  }

  hasCallsUpTo(lastId: number): boolean {
    return this.#pending.keys().some((id) => id <= lastId && this.#pending.get(id)?.call);
  }

  async cpuMs(): Promise<number | undefined> {
    return this.#transport.cpuMs?.();
  }

  request({ method, params, headers = this.headers, call, signal }: RpcRequest): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      if (this.ended !== undefined) throw new Unanswered({ message: this.ended });
      const id = this.#nextId++;
      // The listener needs no removal: it goes away with the call, and does nothing once the request is answered.
      call?.onStop((reason) => this.#cancel(id, reason));
      signal?.addEventListener('abort', () => this.#cancel(id, signal.reason), { once: true });
      // Always request progress, even if the caller doesn't want it, because progress extends the call's deadline.
      if (call && params._meta) params._meta.progressToken = id;
      this.#pending.set(id, { call, method, resolve, reject });
      this.#transport.send({ jsonrpc: '2.0', id, method, params }, headers, call && ownerOf(call.principal));
    });
  }

  notify(method: string, params?: JsonObject): void {
    this.#send({ method, params });
  }

  listen(): void {
    this.#transport.listen?.(this.headers ?? {});
  }

  close(): Promise<void> {
    this.#end(CONNECTION_CLOSED);
    this.#closing ??= this.#transport.close();
    return this.#closing;
  }

  #send(message: JsonObject): void {
    if (this.ended === undefined) this.#transport.send({ jsonrpc: '2.0', ...message }, this.headers);
  }

  #end(reason: string): void {
    this.ended ??= reason;
    for (const id of this.#pending.keys()) this.#pending.take(id)?.reject(new Unanswered({ message: reason }));
  }

  #cancel(id: number, reason: unknown): void {
    const pending = this.#pending.take(id);
    if (!pending) return;
    pending.reject(reason);
    const hadStream = this.#transport.abandon(id);
    // A legacy server (`headers` is set) doesn't treat a closed stream as a cancellation.
    if (!hadStream || this.headers)
      this.notify('notifications/cancelled', { requestId: id, reason: messageOf(reason) });
    if (pending.call && !hadStream) this.#callers.linger(pending.call);
  }

  #receive(message: JsonObject, during: number | undefined): void {
    const { id, method, result, error } = message;
    if (typeof method === 'string') {
      if (id === undefined) this.#notified(method, isObject(message.params) ? message.params : {}, during);
      else void this.#callers.answer(message, during).then((answer) => this.#send({ id, ...answer }));
      return;
    }
    this.answers++;
    // An error has no id if the server refused the request before reading it.
    const pending = this.#pending.take(error ? (during ?? id) : id);
    if (isObject(error)) {
      for (const page of pagesRequiredBy(error)) this.#callers.sentToPage(pending?.call, page);
      pending?.reject(new UpstreamRpcError(error));
    } else if (isObject(result)) {
      // Only the result of a tool call may stay unparsed. Other results are always read as values.
      const needsValue = pending?.method !== 'tools/call';
      pending?.resolve(needsValue && hasRawMember(result) ? withMembersParsed(result) : result);
    } else
      pending?.reject(
        new UpstreamRpcError({ code: INTERNAL_ERROR, message: 'The MCP server answered with no result.' }),
      );
  }

  #notified(method: string, params: JsonObject, during: number | undefined): void {
    if (method === 'notifications/progress') {
      this.answers++;
      const { progressToken, progress, total, message } = params;
      const call = this.#pending.get(progressToken)?.call;
      if (jsonTypeOf(progress) === 'number') call?.progress(Number(progress), total as number, message as string);
    } else if (method === 'notifications/message') this.#callers.log(params, during);
    else if (method === ELICITATION_COMPLETE) this.#callers.pageCompleted(params);
    else this.onNotification?.(method, params);
  }
}
