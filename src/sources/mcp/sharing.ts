import { isDeepStrictEqual } from 'node:util';
import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import { FairShare, type Holding } from '../../core/fair-share.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { withMembersParsed } from '../../core/raw-json.js';
import type { OwnAccount } from '../../platform/accounts/own-account.js';
import type { CallerCredentials, Host } from '../../platform/plugin.js';
import type { Connection, UpstreamRequest } from './connection.js';
import { CONNECTION_CLOSED, unavailable } from './failures.js';
import type { McpServerSettings } from './plugin.js';
import type { Supervisor } from './supervisor.js';

export const MAX_CALLERS = 64;
/** The limit is higher for an HTTP server, because a connection to it costs no process. */
const MAX_REMOTE_CALLERS = 1000;
export const IDLE_MS = 10 * 60_000;
/** At the limit, a connection that has been idle this long is closed to make room for a new caller. */
export const YIELD_MS = 60_000;

const ONE_COPY =
  'Each caller gets their own copy of this server, and another is running. If only one can run, as with a lock file, ' +
  'a port or a browser profile, set `isolation: shared` for it, and all callers will share its state.';
/** Errors from a server that starts fine, but finds its profile or port in use when a tool first needs it. */
const TAKEN =
  /\b(?:browser|profile|address|directory) is already (?:in use|running)|address already in use|EADDRINUSE|SingletonLock/i;

/** Routes each caller's requests to the connection that serves that caller. */
export interface Upstream {
  request(request: UpstreamRequest, call: Call): Promise<JsonObject>;
  watch(uri: string, principal: Principal, changed: () => void): () => void;
}

/** Settings with placeholders for each caller's credentials, and the host that fills them in. */
interface Personal {
  readonly settings: McpServerSettings;
  readonly host: Pick<Host, 'credentialsOf'>;
  readonly account?: OwnAccount;
}

interface PerCallerOptions {
  readonly isRemote: boolean;
  readonly personal?: Personal;
  start(credentials: CallerCredentials | undefined, principal: Principal): Supervisor;
  end(supervisor: Supervisor): void;
}

interface Filled {
  readonly credentials: CallerCredentials;
  /** When this changes, the caller gets a new connection. Refreshing a token doesn't change it. */
  readonly identity: unknown;
}

interface Lease {
  readonly owner: string;
  readonly supervisor: Supervisor;
  readonly filled: Filled | undefined;
  readonly place: Holding;
  /** The number of running calls and open subscriptions. */
  uses: number;
  usedAt: number;
  idle?: NodeJS.Timeout;
}

type Use = [Supervisor, release: () => void];

/** Keeps one connection per caller. It opens on their first call, and is replaced when their credentials change. */
export class PerCaller implements Upstream {
  readonly #name: string;
  readonly #options: PerCallerOptions;
  readonly #personal: Personal | undefined;
  readonly #places: FairShare;
  readonly #leases = new Map<string, Lease>();
  /** All leases, including replaced ones that are still in use. */
  readonly #open = new Set<Lease>();
  #closed = false;

  constructor(name: string, options: PerCallerOptions) {
    this.#name = name;
    this.#options = options;
    this.#personal = options.personal;
    this.#places = new FairShare(options.isRemote ? MAX_REMOTE_CALLERS : MAX_CALLERS);
  }

  get size(): number {
    return this.#open.size;
  }

  /** Set only if every caller's connection has a problem. */
  get problem(): string | undefined {
    const problems = [...this.#open].map(({ supervisor }) => supervisor.problem);
    return problems.every(Boolean) ? problems[0] : undefined;
  }

  async request(request: UpstreamRequest, call: Call): Promise<JsonObject> {
    const { principal } = call;
    const [supervisor, release] = this.#personal ? await this.#useOwn(principal, this.#personal) : this.#use(principal);
    try {
      const result = await supervisor.request(request, call);
      return result.isError && this.#hasRival(supervisor) ? withOneCopyAdvice(result) : result;
    } catch (thrown) {
      if (!(thrown instanceof ToolError) || !this.#hasRival(supervisor)) throw thrown;
      const cannotStart = thrown.code === 'UNAVAILABLE' && !supervisor.hasServed;
      if (!cannotStart && !TAKEN.test(thrown.message)) throw thrown;
      throw new ToolError(thrown.code, `${thrown.message} ${ONE_COPY}`, { details: thrown.info.details });
    } finally {
      release();
    }
  }

  /** Runs `work` on a caller's connection. Use it only for a server that takes per-caller credentials. */
  async withConnection<T>(principal: Principal, work: (connection: Connection) => Promise<T>): Promise<T> {
    const [supervisor, release] = await this.#useOwn(principal, this.#personal as Personal);
    return supervisor.awaitConnection().then(work).finally(release);
  }

  /** Ends a caller's connection once it is not in use. */
  release(principal: Principal): void {
    const lease = this.#leases.get(ownerOf(principal));
    if (lease) this.#replace(lease);
  }

  watch(uri: string, principal: Principal, changed: () => void): () => void {
    const follow = ([supervisor, release]: Use): (() => void) => {
      try {
        const stop = supervisor.watchers.add(uri, changed);
        return () => {
          stop();
          release();
        };
      } catch (thrown) {
        release();
        throw thrown;
      }
    };
    if (!this.#personal) return follow(this.#use(principal));
    // A caller without credentials gets no updates. They see the reason when they read the resource.
    const following = this.#useOwn(principal, this.#personal)
      .then(follow)
      .catch(() => undefined);
    return () => void following.then((stop) => stop?.());
  }

  /** Ends each connection once it is not in use. */
  releaseAll(): void {
    for (const lease of this.#open) this.#replace(lease);
  }

  close(): void {
    this.#closed = true;
    for (const lease of this.#open) this.#end(lease);
  }

  /** Whether another caller's copy is running and `isolation: shared` would be a possible fix. */
  #hasRival(own: Supervisor): boolean {
    return !this.#personal && [...this.#open].some(({ supervisor }) => supervisor !== own && supervisor.connection);
  }

  #replace(lease: Lease): void {
    if (lease.uses === 0) this.#end(lease);
    else this.#leases.delete(lease.owner);
  }

  /** Resolves the credentials first, so that a caller who has none doesn't use up a connection. */
  async #useOwn(principal: Principal, { settings, host, account }: Personal): Promise<Use> {
    const owner = ownerOf(principal);
    const credentials =
      this.#leases.get(owner)?.filled?.credentials ?? host.credentialsOf(principal, this.#name, account);
    const own = await credentials.fill(settings);
    const filled = {
      credentials,
      identity: account?.kind === 'oauth' ? credentials.login?.id : [own, credentials.login?.id],
    };
    const lease = this.#leases.get(owner);
    if (lease && !isDeepStrictEqual(lease.filled?.identity, filled.identity)) this.#replace(lease);
    return this.#use(principal, filled);
  }

  #use(principal: Principal, filled?: Filled): Use {
    const owner = ownerOf(principal);
    const lease = this.#leases.get(owner) ?? this.#lease(principal, filled);
    clearTimeout(lease.idle);
    lease.uses++;
    const release = (): void => {
      if (--lease.uses > 0 || this.#closed) return;
      lease.usedAt = performance.now();
      if (this.#leases.get(owner) === lease) lease.idle = setTimeout(() => this.#end(lease), IDLE_MS).unref();
      else this.#end(lease);
    };
    return [lease.supervisor, release];
  }

  #lease(principal: Principal, filled: Filled | undefined): Lease {
    const owner = ownerOf(principal);
    if (this.#closed) throw unavailable(this.#name, CONNECTION_CLOSED);
    const { capacity, held } = this.#places;
    if (held >= capacity) this.#endLongestIdle();
    // A caller has several connections only while those with their old credentials are still in use.
    const place = this.#places.take(owner, 1, () => this.#end(lease));
    // Reject the new caller, because closing an active caller's connection would lose their state.
    if (!place) throw unavailable(this.#name, `${capacity} callers are using it, which is the limit. Try later.`);
    const supervisor = this.#options.start(filled?.credentials, principal);
    const lease: Lease = { owner, supervisor, filled, place, uses: 0, usedAt: performance.now() };
    this.#leases.set(owner, lease);
    this.#open.add(lease);
    return lease;
  }

  #endLongestIdle(): void {
    let longest: Lease | undefined;
    for (const lease of this.#open)
      if (lease.uses === 0 && lease.usedAt < (longest?.usedAt ?? Infinity)) longest = lease;
    if (longest && performance.now() - longest.usedAt >= YIELD_MS) this.#end(longest);
  }

  #end(lease: Lease): void {
    if (!this.#open.delete(lease)) return;
    clearTimeout(lease.idle);
    lease.place.release();
    if (this.#leases.get(lease.owner) === lease) this.#leases.delete(lease.owner);
    this.#options.end(lease.supervisor);
  }
}

function withOneCopyAdvice(failure: JsonObject): JsonObject {
  const result = withMembersParsed(failure);
  const content: unknown[] = Array.isArray(result.content) ? result.content : [];
  const isTaken = content.some((part) => isObject(part) && TAKEN.test(String(part.text)));
  return isTaken ? { ...result, content: [...content, { type: 'text', text: ONE_COPY }] } : result;
}
