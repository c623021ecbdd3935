import { setTimeout as sleep } from 'node:timers/promises';
import { failWith, within } from '../../core/async.js';
import type { Logger } from '../../core/logger.js';
import { type Connection, OWN_REQUEST_MS } from './connection.js';
import { CONNECTION_CLOSED, Unanswered, UpstreamRpcError } from './failures.js';
import { initialize } from './legacy.js';
import { discover } from './modern.js';
import { Peer } from './peer.js';
import type { OpenTransport } from './transport.js';

/** Long enough for `npx` or `uvx` to download a server. */
const CONNECT_MS = 120_000;
/** Some older servers never answer a method that they don't know. */
const PROBE_MS = 3000;
const DRAIN_POLL_MS = 100;
/** The statuses with which an HTTP+SSE server rejects a POST to its stream's URL. */
const NOT_STREAMABLE = [400, 404, 405];

/** The ways to reach one server. */
export interface Routes {
  /** Stdio or Streamable HTTP. Both carry any protocol version. */
  readonly current?: OpenTransport;
  readonly oldSse?: OpenTransport;
  /** True for a server on HTTP, which keeps running when a connection to it ends. */
  readonly isRemote?: boolean;
  /** Awaited before each connection. */
  prepare?(): Promise<void>;
}

/** Opens connections to one server, and detects its transport and protocol version each time. */
export class Dialer {
  readonly #routes: Routes;
  readonly #log: Logger;
  readonly #peers = new Set<Peer>();
  #closed = false;

  constructor(routes: Routes, log: Logger) {
    this.#routes = routes;
    this.#log = log;
  }

  async connect(): Promise<Connection> {
    const { current, oldSse, prepare } = this.#routes;
    if (prepare) await prepare();
    if (!current) return this.#greet(oldSse as OpenTransport, initialize);
    try {
      return await this.#negotiate(current);
    } catch (thrown) {
      const status = thrown instanceof Unanswered ? thrown.failure.status : undefined;
      if (!oldSse || !(thrown instanceof UpstreamRpcError || NOT_STREAMABLE.includes(status ?? 0))) throw thrown;
      return this.#greet(oldSse, initialize).catch((second: Error) => {
        throw new Error(`${(thrown as Error).message} The old SSE transport failed too: ${second.message}`);
      });
    }
  }

  async hangUp(peer: Peer): Promise<void> {
    await peer.close().catch((failure) => this.#log.error('A connection could not be closed.', failure));
    this.#peers.delete(peer);
  }

  /** Closes the connection once each running call has been answered or has failed. */
  async drain(peer: Peer): Promise<void> {
    const deadline = performance.now() + OWN_REQUEST_MS;
    while (peer.hasCalls && performance.now() < deadline) await sleep(DRAIN_POLL_MS);
    await this.hangUp(peer);
  }

  /** Closes every connection, including those that are still opening. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#peers].map((peer) => this.hangUp(peer)));
  }

  async #negotiate(open: OpenTransport): Promise<Connection> {
    let secondTry: ((peer: Peer) => Promise<Connection>) | undefined;
    try {
      return await this.#greet(open, async (peer) => {
        let modern: Connection | undefined;
        let hasLeft = false;
        peer.onLost = () => {
          hasLeft = true;
        };
        const probe = probeEra(peer).then((found) => {
          modern = found;
        });
        try {
          await within(PROBE_MS, probe);
          if (modern) return modern;
          const legacy = await initialize(peer);
          if (!modern) return legacy;
          // The server supports 2026 and was only slow to start. `initialize` has fixed this process on a legacy
          // version, so start a new process.
          secondTry = async (fresh) => (await probeEra(fresh)) ?? initialize(fresh);
          throw new Error('It answered in both eras.');
        } catch (thrown) {
          // A server that was slow to start has both requests, and may reject `initialize` before it answers the probe.
          if (thrown instanceof UpstreamRpcError) await within(PROBE_MS, probe);
          if (modern && !secondTry) return modern;
          // Some older servers exit on any first message but `initialize`.
          if (hasLeft) secondTry = initialize;
          throw thrown;
        }
      });
    } catch (thrown) {
      if (!secondTry) throw thrown;
      return this.#greet(open, secondTry);
    }
  }

  async #greet(open: OpenTransport, greet: (peer: Peer) => Promise<Connection>): Promise<Connection> {
    if (this.#closed) throw new Error(CONNECTION_CLOSED);
    const peer = new Peer(open, this.#log);
    this.#peers.add(peer);
    try {
      return await within(CONNECT_MS, greet(peer), failWith(`It did not answer within ${CONNECT_MS / 1000} s.`));
    } catch (thrown) {
      await this.hangUp(peer);
      throw thrown;
    }
  }
}

/** Ignores errors, because legacy servers reject the probe in many ways. A real failure recurs at `initialize`. */
function probeEra(peer: Peer): Promise<Connection | undefined> {
  return discover(peer).catch(() => undefined);
}
