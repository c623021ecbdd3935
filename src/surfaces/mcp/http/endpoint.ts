// MCP's Streamable HTTP transport. One endpoint serves both the session-based and the stateless protocol versions.
import type { IncomingHttpHeaders } from 'node:http';
import { View } from '../../../core/catalogue/view.js';
import { BAD_DISCOVERY, type Discovery, isDiscovery } from '../../../core/context.js';
import type { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/names.js';
import type { Pipeline } from '../../../core/pipeline.js';
import { Activity } from '../../../platform/activity.js';
import { readBody } from '../../../platform/http/body.js';
import type { RouteRequest, RouteResponse } from '../../../platform/http/messages.js';
import { prepareError, sendJson, whenClosed } from '../../../platform/http/respond.js';
import { queryOf, type Route, type RouteContext } from '../../../platform/http/route.js';
import { INVALID_REQUEST, LEGACY_VERSIONS, MODERN_VERSION } from '../../../platform/mcp-protocol.js';
import { checkBatchVersion, serveBatch } from '../batch.js';
import { type Batch, encodeError, parseMessage, RpcError, type RpcRequest, toRpcError } from '../jsonrpc.js';
import { LegacySession } from '../legacy/session.js';
import { isModern, ModernServer } from '../modern/server.js';
import type { Tasks } from '../modern/tasks.js';
import type { Reply } from '../reply.js';
import { checkMirroredHeaders } from './mirrored-headers.js';
import { OpenReplies } from './reply.js';
import { type HttpSession, Sessions } from './sessions.js';

const PATHS = ['/mcp', '/api/v1/mcp', '/graphql/mcp', '/mcp/:source'];

export class McpEndpoint {
  readonly #modern: ModernServer;
  readonly #sessions: Sessions;
  readonly #replies = new OpenReplies();
  /** The router counts a whole batch as one request, so its members are counted here. */
  readonly #batched = new Activity();

  /** `idPrefix` names this replica in the ids of its sessions and parked calls. */
  constructor(
    private readonly pipeline: Pipeline,
    tasks: Tasks,
    idPrefix?: string,
  ) {
    this.#sessions = new Sessions(idPrefix);
    this.#modern = new ModernServer(pipeline, tasks, idPrefix);
  }

  routes(): Route[] {
    return PATHS.flatMap((path): Route[] => [
      {
        method: 'POST',
        path,
        fail,
        handle: async (context) => this.#receive(context, await readBody(context.request)),
      },
      { method: 'GET', path, fail, handle: (context) => this.#withSession(context, this.#openStream) },
      { method: 'DELETE', path, fail, handle: (context) => this.#withSession(context, this.#endSession) },
    ]);
  }

  /** Ends the streams and stops waiting for clients' answers. Running calls continue. */
  close(): void {
    this.#modern.close();
    this.#sessions.close();
    this.#replies.close();
  }

  /**
   * This is separate from the function that awaits the body. That function's frame may reach V8's old generation, where
   * it would keep the parsed message alive until a full collection.
   */
  async #receive(context: RouteContext, body: Buffer | string): Promise<void> {
    const { request, response, principal } = context;
    if (response.destroyed) return;
    try {
      const view = this.#viewOf(context);
      const message = parseMessage(body, view, discoveryOf(request));
      const { headers } = request;
      if (message.kind !== 'request') {
        if (message.kind === 'batch') return await this.#serveBatch(context, message);
        const held = this.#sessionOf(context);
        if (message.kind === 'response') held?.session.settle(message.id, message);
        else held?.inFlight.receive(message);
        response.writeHead(202, { 'content-length': 0 }).end();
      } else if (isModern(message) || headers['mcp-protocol-version'] === MODERN_VERSION) {
        checkMirroredHeaders(headers, message, view.catalogue, principal);
        await this.#modern.serve(message, this.#replyTo(context), principal);
      } else await this.#serveLegacy(context, message);
    } catch (thrown) {
      refuse(response, thrown);
    }
  }

  async #serveLegacy(context: RouteContext, message: RpcRequest): Promise<void> {
    const { request, response, principal } = context;
    const isHandshake = message.method === 'initialize';
    if (!isHandshake) checkLegacyVersion(request.headers, message);
    const held = isHandshake ? undefined : this.#sessionOf(context);
    const session = held?.session ?? new LegacySession(this.pipeline, principal, message.view);
    const reply = this.#replyTo(context);
    if (isHandshake) session.onInitialized = () => response.setHeader('mcp-session-id', this.#sessions.add(session));

    const slot = held?.inFlight.add({ id: message.id, reply });
    await session.serve(message, reply, principal);
    if (slot !== undefined) held?.inFlight.release(slot);
  }

  #serveBatch(context: RouteContext, batch: Batch): Promise<void> {
    const { request, response, principal } = context;
    const held = this.#sessionOf(context);
    checkBatchVersion(held?.session.version ?? request.headers['mcp-protocol-version']);
    // A batch with no requests must get status 202, so it can't be answered with a stream.
    const hasRequests = batch.members.some((member) => member instanceof RpcError || member.kind === 'request');
    const reply = hasRequests ? this.#replyTo(context) : this.#replies.create(response, false);
    return serveBatch(batch, reply, {
      session: held?.session ?? new LegacySession(this.pipeline, principal, this.#viewOf(context)),
      inFlight: held?.inFlight,
      principal,
      activity: this.#batched,
      answersSingly: reply.streams,
    });
  }

  #withSession(context: RouteContext, act: (held: HttpSession, response: RouteResponse) => void): void {
    try {
      const held = this.#sessionOf(context);
      if (held) return act.call(this, held, context.response);
      context.response.setHeader('allow', 'POST');
      throw new RpcError(INVALID_REQUEST, 'This is an MCP endpoint (Streamable HTTP). POST JSON-RPC to it.', {
        httpStatus: 405,
      });
    } catch (thrown) {
      refuse(context.response, thrown);
    }
  }

  #openStream(held: HttpSession, response: RouteResponse): void {
    const stream = this.#replies.create(response, true);
    whenClosed(response, this.#sessions.keep(held));
    held.session.attach(stream);
    stream.open();
  }

  #endSession(held: HttpSession, response: RouteResponse): void {
    this.#sessions.end(held);
    response.writeHead(200, { 'content-length': 0 }).end();
  }

  #viewOf({ params: { source }, principal }: RouteContext): View {
    const { inventory } = this.pipeline;
    if (source === undefined) return inventory.merged;
    const view = new View(inventory, source);
    // Tools registered in code also form a source, although the configuration doesn't name it.
    if (view.offersTo(principal).length > 0 || view.catalogue.listTools(principal).length > 0) return view;
    throw new RpcError(INVALID_REQUEST, `No source is named ${quote(source)}.`, { httpStatus: 404 });
  }

  #sessionOf({ request, principal }: RouteContext): HttpSession | undefined {
    const id = request.headers['mcp-session-id'];
    return typeof id === 'string' ? this.#sessions.get(id, principal) : undefined;
  }

  #replyTo({ request, response }: RouteContext): Reply {
    return this.#replies.create(response, request.headers.accept?.includes('text/event-stream') ?? false);
  }
}

function discoveryOf(request: RouteRequest): Discovery | undefined {
  const wanted = request.url?.includes('?') ? queryOf(request).get('discovery') : null;
  if (wanted === null || isDiscovery(wanted)) return wanted ?? undefined;
  throw new RpcError(INVALID_REQUEST, BAD_DISCOVERY, { httpStatus: 400 });
}

function checkLegacyVersion({ 'mcp-protocol-version': version }: IncomingHttpHeaders, { id }: RpcRequest): void {
  if (version === undefined || LEGACY_VERSIONS.includes(version as string)) return;
  const message = `Unsupported MCP-Protocol-Version. Use one of: ${[MODERN_VERSION, ...LEGACY_VERSIONS].join(', ')}.`;
  throw new RpcError(INVALID_REQUEST, message, { httpStatus: 400, id });
}

function refuse(response: RouteResponse, thrown: unknown): void {
  if (!(thrown instanceof RpcError)) throw thrown;
  sendJson(response, thrown.extra.httpStatus ?? 400, encodeError(undefined, thrown));
}

function fail(response: RouteResponse, error: ToolError): void {
  sendJson(response, prepareError(response, error.info), encodeError(undefined, toRpcError(error)));
}
