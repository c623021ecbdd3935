import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../../core/call.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { FairShare, type Holding } from '../../core/fair-share.js';
import type { JsonObject } from '../../core/json.js';
import type { Logger } from '../../core/logger.js';
import { Backoff, TO_RECONNECT } from '../../platform/backoff.js';
import type { Connection, UpstreamRequest } from './connection.js';
import { Dialer, type Routes } from './dialer.js';
import { CONNECTION_CLOSED, isSessionExpired, toCallerError, Unanswered, unavailable } from './failures.js';
import { whyFrozen } from './liveness.js';

const CALLS_POLL_MS = 100;
const MAX_WATCHED = 10_000;
/** A session that ends sooner than this counts as a failure rather than a normal expiry. */
const SHORTEST_SESSION_MS = 1000;

export interface SupervisorEvents {
  /** Called for each new connection. If it rejects, the connection counts as failed. */
  connected(connection: Connection): Promise<void>;
  listsChanged(connection: Connection): void;
  /** A connection or an attempt to connect has ended, so `problem` may have changed. */
  settled(): void;
}

/** Keeps one connection to a server alive. */
export class Supervisor {
  /** Why the server is down or unresponsive. */
  problem: string | undefined;
  /** Whether any call has had a result. */
  hasServed = false;
  readonly watchers = new Watchers((uris) => this.#connection?.follow(uris));

  readonly #name: string;
  readonly #events: SupervisorEvents;
  readonly #dialer: Dialer;
  readonly #isRemote: boolean;
  readonly #backoff = new Backoff(TO_RECONNECT);
  #connection: Connection | undefined;
  #attempt: Promise<void>;
  #connectedAt = 0;
  #checking = false;
  #probed: Connection | undefined;
  #closed = false;

  constructor(name: string, routes: Routes, log: Logger, events: SupervisorEvents) {
    this.#name = name;
    this.#events = events;
    this.#dialer = new Dialer(routes, log);
    this.#isRemote = routes.isRemote ?? false;
    this.#attempt = this.#connect();
  }

  /** Settles with the latest attempt to connect, and never rejects. */
  get attempt(): Promise<void> {
    return this.#attempt;
  }

  async request(request: UpstreamRequest, call: Call, mayRenew = true): Promise<JsonObject> {
    const connection = this.#connection ?? (await this.awaitConnection());
    try {
      const result = await connection.request(request, call);
      this.#backoff.reset();
      this.hasServed = true;
      return result;
    } catch (thrown) {
      if (isSessionExpired(thrown)) {
        this.renew(connection);
        // Only an expired session proves that the request did not run, so only then is it sent again.
        if (mayRenew) return this.request(request, call, false);
      } else if (thrown instanceof Unanswered) void this.#check(connection);
      // Probe after a cancellation too, because a client cancels when its own timeout is shorter than ours.
      else if (thrown instanceof ToolError && ['TIMEOUT', 'CANCELLED'].includes(thrown.code))
        void this.probe(connection);
      throw toCallerError(thrown, this.#name, request.method);
    }
  }

  /** Undefined while the server is down. */
  get connection(): Connection | undefined {
    return this.#connection;
  }

  /** Starts another session in place of one that has expired. */
  renew(connection: Connection): void {
    if (this.#retire(connection)) this.#attempt = this.#connect();
  }

  /** Called after a request timed out. Replaces the connection if the server is frozen. */
  async probe(connection: Connection): Promise<void> {
    if (this.#probed === connection || this.#connection !== connection) return;
    this.#probed = connection;
    const report = (problem: string | undefined): void => {
      if (this.#connection !== connection || this.problem === problem) return;
      this.problem = problem;
      this.#events.settled();
    };
    const reason = await whyFrozen(connection, { lasts: report, failed: () => void this.#check(connection) });
    if (this.#probed === connection) this.#probed = undefined;
    report(reason);
    if (!reason || this.#connection !== connection) return;
    this.#connection = undefined;
    // Wait for the process to end, because the next process may need its lock or port.
    await this.#dialer.hangUp(connection.peer);
    this.#down(reason, performance.now() - this.#connectedAt);
  }

  async closeAfterCalls(): Promise<void> {
    while (this.#connection?.peer.hasCalls) await sleep(CALLS_POLL_MS);
    await this.close();
  }

  close(): Promise<void> {
    this.#closed = true;
    this.#connection = undefined;
    this.#backoff.cancel();
    return this.#dialer.close();
  }

  /** A call waits for a first start or a new session, but not for a server that is known to be down. */
  async awaitConnection(): Promise<Connection> {
    if (this.problem === undefined) await this.#attempt;
    if (this.#connection) return this.#connection;
    throw unavailable(this.#name, this.problem ?? CONNECTION_CLOSED);
  }

  async #connect(): Promise<void> {
    let connection: Connection | undefined;
    try {
      connection = await this.#dialer.connect();
      await this.#adopt(connection);
    } catch (thrown) {
      if (connection) await this.#dialer.hangUp(connection.peer);
      this.#down(messageOf(thrown), 0);
    }
  }

  async #adopt(connection: Connection): Promise<void> {
    const { peer } = connection;
    peer.onNotification = (method, { uri }) => {
      if (method === 'notifications/resources/updated') this.watchers.updated(uri as string);
      else if (method.endsWith('/list_changed')) this.#events.listsChanged(connection);
    };
    connection.onGap = () => {
      void this.#check(connection);
      this.#events.listsChanged(connection);
    };
    const followed = this.watchers.uris;
    connection.follow(followed);
    await this.#events.connected(connection);
    if (peer.ended !== undefined) throw new Error(peer.ended);

    peer.onLost = (reason) => {
      if (this.#isRemote && performance.now() - this.#connectedAt >= SHORTEST_SESSION_MS) this.renew(connection);
      else this.#lose(connection, reason);
    };
    this.#connection = connection;
    this.#connectedAt = performance.now();
    this.problem = undefined;
    if (followed.size + this.watchers.uris.size > 0) this.watchers.report();
    this.#events.settled();
  }

  /** Pings the server after a failed request, because over HTTP nothing else shows that it has stopped. */
  async #check(connection: Connection): Promise<void> {
    if (this.#checking || this.#connection !== connection) return;
    this.#checking = true;
    try {
      await connection.ping();
    } catch (thrown) {
      if ((thrown as Error).name === 'TimeoutError') void this.probe(connection);
      if (!(thrown instanceof Unanswered)) return;
      if (isSessionExpired(thrown)) this.renew(connection);
      else if (thrown.failure.status !== 429) this.#lose(connection, thrown.message);
    } finally {
      this.#checking = false;
    }
  }

  #lose(connection: Connection, reason: string): void {
    if (this.#retire(connection)) this.#down(reason, performance.now() - this.#connectedAt);
  }

  /** Stops using a connection. Returns false if it had already been replaced. */
  #retire(connection: Connection): boolean {
    if (this.#connection !== connection) return false;
    this.#connection = undefined;
    void this.#dialer.drain(connection.peer);
    return true;
  }

  #down(reason: string, lastedMs: number): void {
    if (this.#closed) return;
    this.problem = reason;
    this.#events.settled();
    this.#backoff.retry(() => {
      this.#attempt = this.#connect();
    }, lastedMs);
  }
}

interface Watched {
  /** Maps each watcher to the caller who owns it. */
  readonly watchers: Map<() => void, string>;
  /** A resource counts against the caller who has watched it longest. */
  holding?: Holding;
}

/** Tracks resource subscriptions. The server gets one subscription per resource, however many callers watch it. */
export class Watchers {
  readonly #byUri = new Map<string, Watched>();
  readonly #share = new FairShare(MAX_WATCHED);
  #isReportDue = false;

  constructor(private readonly follow: (uris: ReadonlySet<string>) => void) {}

  get uris(): ReadonlySet<string> {
    return new Set(this.#byUri.keys());
  }

  /** `owner` is left out on a caller's own connection. */
  add(uri: string, changed: () => void, owner = ''): () => void {
    const watched: Watched = this.#byUri.get(uri) ?? { watchers: new Map() };
    if (watched.watchers.size === 0) {
      if (!this.#charge(uri, watched, owner)) {
        throw new ToolError(
          'RATE_LIMITED',
          `${MAX_WATCHED} of this server's resources are watched, which is the limit.`,
        );
      }
      this.#byUri.set(uri, watched);
      this.report();
    }
    const watcher = (): void => changed();
    watched.watchers.set(watcher, owner);
    return () => {
      if (watched.watchers.delete(watcher)) this.#handOn(uri, watched);
    };
  }

  #charge(uri: string, watched: Watched, owner: string): boolean {
    watched.holding = this.#share.take(owner, 1, () => {
      for (const [watcher, its] of watched.watchers) if (its === owner) watched.watchers.delete(watcher);
      this.#handOn(uri, watched);
    });
    return watched.holding !== undefined;
  }

  #handOn(uri: string, watched: Watched): void {
    watched.holding?.release();
    const [next] = watched.watchers.values();
    if (next !== undefined && this.#charge(uri, watched, next)) return;
    this.#byUri.delete(uri);
    this.report();
  }

  /** Tells the server which resources are watched. Changes in the same tick are batched. */
  report(): void {
    if (this.#isReportDue) return;
    this.#isReportDue = true;
    queueMicrotask(() => {
      this.#isReportDue = false;
      this.follow(this.uris);
    });
  }

  updated(uri: string): void {
    for (const watcher of this.#byUri.get(uri)?.watchers.keys() ?? []) watcher();
  }
}
