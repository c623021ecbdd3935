import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, request as sendRequest } from 'node:http';
import { finished, pipeline } from 'node:stream/promises';
import { ownerOf, type Principal } from '../../core/access/principal.js';
import { ToolError } from '../../core/errors.js';
import { readBody } from '../http/body.js';
import { cutOffIfUnread } from '../http/connection.js';
import type { RouteRequest } from '../http/messages.js';
import { whenClosed } from '../http/respond.js';
import type { Route, RouteContext } from '../http/route.js';
import { Peers, replicaNamedBy } from './peers.js';
import type { RedisLink } from './redis.js';
import type { Seal } from './seal.js';
import { Tunnel } from './tunnel.js';

/** A caller stays assigned to a replica for as long as an idle session lasts. */
const HOME_MS = 24 * 60 * 60_000;
/**
 * Returns a caller's home, which is the replica that serves them. ARGV[1] becomes the home if there is none, or if the
 * home is ARGV[2], a replica that is gone.
 */
const SETTLE = `
  local home = redis.call('get', KEYS[1])
  if not home or home == ARGV[2] then home = ARGV[1] end
  redis.call('set', KEYS[1], home, 'px', ARGV[3])
  return home`;
const HOP_BY_HOP_HEADERS = ['connection', 'keep-alive', 'transfer-encoding', 'upgrade', 'expect'];

/** Tells the forwarder which replica a protocol's request belongs to. */
export interface Affinity {
  /** The id of the session or waiting call that the request continues. */
  idIn(request: RouteRequest, body: Buffer | string): string | undefined;
  /** Whether the response is a stream that stays open indefinitely. */
  isLasting(request: RouteRequest): boolean;
}

/** Forwards a request to the replica that holds its state. That replica authenticates the caller again. */
export class Forwarder {
  readonly #lasting = new Set<Tunnel>();

  private constructor(
    private readonly redis: RedisLink,
    private readonly peers: Peers,
    private readonly callersHaveHomes: () => boolean,
  ) {}

  /**
   * While `callersHaveHomes` is true, all of a caller's requests go to the replica that runs that caller's child
   * processes.
   */
  static async open(redis: RedisLink, seal: Seal, callersHaveHomes: () => boolean): Promise<Forwarder> {
    return new Forwarder(redis, await Peers.join(redis, seal), callersHaveHomes);
  }

  get idPrefix(): string {
    return this.peers.idPrefix;
  }

  /** Serves the requests that other replicas forward here. */
  serve(handler: RequestListener): void {
    const server = createServer(handler);
    this.peers.onTunnel = (tunnel) => server.emit('connection', tunnel);
  }

  wrap(route: Route, affinity?: Affinity): Route {
    return {
      ...route,
      handle: async (context) => {
        const { request, principal } = context;
        if (request.socket instanceof Tunnel || !(affinity || this.callersHaveHomes())) return route.handle(context);
        const body = await peekBody(request);
        const tunnel = await this.#dial(replicaNamedBy(affinity?.idIn(request, body)), principal);
        // If the id's replica is gone, the local route doesn't know the id and reports that it has expired.
        if (!tunnel) return route.handle(context);
        const isLasting = affinity?.isLasting(request) ?? false;
        if (isLasting) this.#lasting.add(tunnel.once('close', () => this.#lasting.delete(tunnel)));
        await relay(context, body, tunnel, isLasting);
      },
    };
  }

  /** Stops accepting forwarded requests, and ends the forwarded streams that would otherwise stay open. */
  leave(): void {
    this.peers.leave();
    for (const tunnel of this.#lasting) tunnel.destroy();
  }

  close(): Promise<void> {
    return this.peers.close();
  }

  /** A tunnel to the replica that must answer, or undefined if that is this one. */
  async #dial(named: string | undefined, principal: Principal): Promise<Tunnel | undefined> {
    const { peers, redis } = this;
    const owner = ownerOf(principal);
    if (named) return named === peers.name ? undefined : peers.dial(named, owner);
    if (!this.callersHaveHomes()) return undefined;
    const key = `${redis.prefix}home:${owner}`;
    for (let gone = ''; ; ) {
      const home = String(await redis.use((client) => client.eval(SETTLE, 1, key, peers.name, gone, HOME_MS)));
      if (home === peers.name) return undefined;
      const tunnel = await peers.dial(home, owner);
      if (tunnel) return tunnel;
      gone = home;
    }
  }
}

/**
 * Reads the body and stores it in `request.body`, as a host application's parser would, so the route can read it again.
 */
async function peekBody(request: RouteRequest): Promise<Buffer | string> {
  const body = await readBody(request);
  if (!request.readableEnded) await finished(request.resume()).catch(() => {});
  return Object.assign(request, { body }).body;
}

async function relay(
  { request, response }: RouteContext,
  body: Buffer | string,
  tunnel: Tunnel,
  isLasting: boolean,
): Promise<void> {
  whenClosed(response, () => tunnel.destroy());
  const forwarded = sendRequest({
    createConnection: () => tunnel,
    method: request.method,
    path: request.url,
    headers: { ...endToEnd(request), 'content-length': Buffer.byteLength(body) },
  });
  forwarded.on('error', () => {}).end(body);
  const [answer] = (await once(forwarded, 'response').catch((cause) => {
    throw new ToolError('UNAVAILABLE', 'The replica that had this request was lost. The call may have run.', { cause });
  })) as [IncomingMessage];
  response.writeHead(answer.statusCode ?? 502, endToEnd(answer));
  if (answer.headers['content-length']) cutOffIfUnread(response);
  else response.flushHeaders();
  // If either side breaks off, `pipeline` closes the other. The headers are already sent, so no error can be reported.
  const copied = pipeline(answer, response).catch(() => {});
  if (!isLasting) await copied;
}

function endToEnd({ headers }: RouteRequest): RouteRequest['headers'] {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP_HEADERS.includes(name)));
}
