import type { Principal } from '../../core/access/principal.js';
import type { Payload } from '../../core/chunks.js';
import type { Discovery } from '../../core/context.js';
import type { Holding } from '../../core/fair-share.js';
import type { Pipeline } from '../../core/pipeline.js';
import { type Activity, shuttingDown } from '../../platform/activity.js';
import { idAtEdges } from '../../platform/lines.js';
import { checkBatchVersion, serveBatch } from './batch.js';
import { admitRequest, InFlight } from './in-flight.js';
import { type Batch, encodeError, parseMessage, type RequestId, type RpcRequest, toRpcError } from './jsonrpc.js';
import { LegacySession } from './legacy/session.js';
import { isModern, ModernServer } from './modern/server.js';
import type { Tasks } from './modern/tasks.js';
import type { Reply } from './reply.js';

/** The parts of the gateway that serve a channel. */
export interface ChannelHost {
  readonly pipeline: Pipeline;
  /** Tasks outlive the channel that started them. */
  readonly tasks: Tasks;
  readonly activity: Activity;
}

/** The client at the other end of a channel, and how to write to it. */
export interface ChannelClient {
  readonly principal: Principal;
  readonly discovery?: Discovery;
  readonly gatewayUrl?: () => string | undefined;
  readonly isCongested: () => boolean;
  write(message: Payload): void;
}

/** Serves one client, in either era, over a connection that carries messages both ways: stdio or memory. */
export class Channel {
  readonly #activity: Activity;
  readonly #modern: ModernServer;
  readonly #session: LegacySession;
  readonly #inFlight = new InFlight();

  constructor(
    { pipeline, tasks, activity }: ChannelHost,
    private readonly client: ChannelClient,
  ) {
    this.#activity = activity;
    this.#modern = new ModernServer(pipeline, tasks);
    this.#session = new LegacySession(pipeline, client.principal);
    this.#session.onInitialized = () => this.#session.attach(this.#createReply());
  }

  receive(raw: string | Buffer): void {
    try {
      const message = parseMessage(raw, undefined, this.client.discovery);
      if (message.kind === 'notification') this.#inFlight.receive(message);
      else if (message.kind === 'response') this.#session.settle(message.id, message);
      else if (message.kind === 'batch') this.#serveBatch(message);
      else if (this.#activity.draining) this.refuse(message.id, shuttingDown());
      else void this.#serve(message);
    } catch (thrown) {
      this.refuse(idAtEdges(String(raw.slice(0, 256)), String(raw.slice(-256))), thrown);
    }
  }

  refuse(id: RequestId | undefined, thrown: unknown): void {
    this.client.write(encodeError(id, toRpcError(thrown)));
  }

  /** Stops the requests that have no response yet. Returns whether there were any. */
  cancelRequests(): boolean {
    return this.#inFlight.cancelAll();
  }

  /** Ends subscriptions and open questions. Running calls continue. */
  close(): void {
    this.#modern.close();
    this.#session.close();
  }

  async #serve(request: RpcRequest): Promise<void> {
    const { principal } = this.client;
    const reply = this.#createReply(request.id);
    let place: Holding | undefined;
    this.#activity.enter();
    try {
      // A trusted client has no limit, like `execute`. Other callers share the limit that applies over HTTP.
      if (principal.via !== 'local') place = admitRequest(this.#activity, principal, request.id, reply);
      await (isModern(request) ? this.#modern : this.#session).serve(request, reply, principal);
    } catch (thrown) {
      reply.end(encodeError(request.id, toRpcError(thrown)));
    }
    place?.release();
    this.#activity.leave();
  }

  #serveBatch(batch: Batch): void {
    checkBatchVersion(this.#session.version);
    const activity = this.#activity;
    const { principal } = this.client;
    const host = { session: this.#session, inFlight: this.#inFlight, principal, activity, answersSingly: false };
    // The batch counts too, so that a shutdown waits until its responses are written.
    activity.enter();
    void serveBatch(batch, this.#createReply(), host).then(() => activity.leave());
  }

  #createReply(id?: RequestId): Reply {
    const { client } = this;
    let ended = false;
    const reply: Reply = {
      streams: true,
      isCongested: client.isCongested,
      gatewayUrl: client.gatewayUrl,
      onAbandon: undefined,
      send: (message) => {
        if (!ended) client.write(message);
      },
      end: (response) => {
        if (ended) return;
        ended = true;
        if (response !== undefined) client.write(response);
        if (slot !== undefined) this.#inFlight.release(slot);
      },
    };
    const slot = id === undefined ? undefined : this.#inFlight.add({ id, reply });
    return reply;
  }
}
