import { CATALOGUE, ownerOf, type Principal } from '../../core/access/principal.js';
import { within } from '../../core/async.js';
import type { Call } from '../../core/call.js';
import type { JsonObject } from '../../core/json.js';
import type { Logger } from '../../core/logger.js';
import type { OwnAccount } from '../../platform/accounts/own-account.js';
import { isPersonal } from '../../platform/config/placeholders.js';
import type { CallerCredentials, Host } from '../../platform/plugin.js';
import type { Connection, UpstreamRequest } from './connection.js';
import { CONNECTION_CLOSED, unavailable } from './failures.js';
import type { McpServerSettings } from './plugin.js';
import type { RoutesFor } from './routes.js';
import { PerCaller, type Upstream } from './sharing.js';
import { Supervisor, type SupervisorEvents } from './supervisor.js';

/** How long a spare connection, which only reads the lists, stays open. Also the minimum time between two spares. */
export const SPARE_MS = 30_000;
/** How long a new process waits for old processes to release their locks and ports. */
const LEAVE_MS = 4000;

/**
 * All connections to one server. The main connection reads the lists, and also serves calls unless callers are
 * isolated. With isolation, the next new caller takes over the main connection. That connection then stops reading
 * lists, so that one caller's activity can't affect the catalogue that everyone sees.
 */
export class Connections implements Upstream {
  main: Supervisor | undefined;
  /** The latest connection of `main`. */
  listing: Connection | undefined;

  /** The credentials for reading the lists, if callers have their own credentials. */
  readonly #account: CallerCredentials | undefined;
  readonly #callers: PerCaller;
  readonly #leaving = new Map<Supervisor, Promise<void>>();
  /** Whether the main connection has served shared calls. If so, it holds state and can't be given to a caller. */
  #isMainUsed = false;
  /** Whether the server kept state when the gateway last connected to it. */
  #isStateful = true;
  #spareTimer: NodeJS.Timeout | undefined;
  #isSpareDue = false;
  #closed = false;

  constructor(
    private readonly settings: McpServerSettings,
    private readonly host: Host,
    private readonly routesFor: RoutesFor,
    private readonly log: Logger,
    private readonly events: SupervisorEvents,
    private readonly own?: { readonly account: OwnAccount; listsChanged(principal: Principal): void },
  ) {
    this.#account = isPersonal(settings) ? host.credentialsOf(CATALOGUE) : undefined;
    this.#callers = new PerCaller(host.name, {
      isRemote: settings.url !== undefined,
      personal: this.#account && { settings, host, account: own?.account },
      start: (credentials, principal) => this.#startForCaller(credentials, principal),
      end: (supervisor) => {
        this.#dismiss(supervisor);
        // A caller who displaces another is given their connection in this same tick.
        queueMicrotask(() => this.#callers.size === 0 && this.#needMain());
      },
    });
    this.#needMain();
  }

  get callers(): Pick<PerCaller, 'withConnection' | 'release'> {
    return this.#callers;
  }

  /** Evaluated on each call, because a reload may add or remove `auth`. */
  get isolatesCallers(): boolean {
    const { isolation } = this.settings;
    return this.#isStateful && (isolation ? isolation === 'caller' : typeof this.host.auth() === 'object');
  }

  /**
   * One caller's problem isn't reported if the server works for another caller, or if their credentials may be the
   * cause.
   */
  get problem(): string | undefined {
    if (this.#isMainSpare) return this.#account ? undefined : this.#callers.problem;
    const problem = this.main?.problem;
    const missing = problem && this.#account?.missing;
    return missing ? `${problem} It may want an account to list its tools. ${missing}` : problem;
  }

  request(request: UpstreamRequest, call: Call): Promise<JsonObject> {
    if (this.#closed) return Promise.reject(unavailable(this.host.name, CONNECTION_CLOSED));
    if (this.own) return this.own.account.whenConnected(call, () => this.#callers.request(request, call));
    if (this.#account || this.isolatesCallers) return this.#callers.request(request, call);
    const main = this.#share();
    // An HTTP server may use sessions after it reconnects, so decide about isolation again then.
    if (!main.connection && !this.#isStateful) return main.awaitConnection().then(() => this.request(request, call));
    return main.request(request, call);
  }

  watch(uri: string, principal: Principal, changed: () => void): () => void {
    if (this.#account || this.isolatesCallers) return this.#callers.watch(uri, principal, changed);
    return this.#share().watchers.add(uri, changed, ownerOf(principal));
  }

  /** If a caller has taken over the main connection, opens a temporary connection to read the lists. */
  startSpare(): void {
    if (this.main || this.#closed) return;
    this.#isSpareDue = this.#spareTimer !== undefined;
    if (this.#isSpareDue) return;
    this.#needMain();
    this.#spareTimer = setTimeout(() => {
      this.#spareTimer = undefined;
      this.#dropSpare();
      if (this.#isSpareDue) this.startSpare();
    }, SPARE_MS).unref();
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#spareTimer);
    this.#callers.close();
    await Promise.all([this.main, ...this.#leaving.keys()].map((supervisor) => supervisor?.close()));
  }

  get #isMainSpare(): boolean {
    return this.#callers.size > 0 && !this.#isMainUsed && !this.#keepsMain;
  }

  /** An HTTP connection with the catalogue's credentials holds no lock or port, so it can stay open. */
  get #keepsMain(): boolean {
    return this.#account !== undefined && this.settings.url !== undefined;
  }

  #share(): Supervisor {
    if (!this.#isMainUsed) this.#callers.releaseAll();
    this.#isMainUsed = true;
    return this.#needMain() as Supervisor;
  }

  #needMain(): Supervisor | undefined {
    if (!this.#closed) this.main ??= this.#start(this.#account);
    return this.main;
  }

  #dropSpare(): void {
    if (!this.main || !this.#isMainSpare) return;
    this.#dismiss(this.main);
    this.main = this.listing = undefined;
  }

  #startForCaller(credentials: CallerCredentials | undefined, principal: Principal): Supervisor {
    const { main } = this;
    if (!main || this.#keepsMain) return this.#start(credentials, principal);
    const isFit = !credentials && !this.#isMainUsed;
    this.main = this.listing = undefined;
    this.#isMainUsed = false;
    if (isFit) return main;
    this.#dismiss(main);
    return this.#start(credentials, principal);
  }

  #dismiss(supervisor: Supervisor): void {
    this.#leaving.set(
      supervisor,
      supervisor.closeAfterCalls().finally(() => this.#leaving.delete(supervisor)),
    );
  }

  #start(credentials: CallerCredentials | undefined, caller?: Principal): Supervisor {
    const { events, log } = this;
    const routes = this.routesFor(credentials);
    const left = this.#leaving.size > 0 && !routes.isRemote && within(LEAVE_MS, Promise.all(this.#leaving.values()));
    const prepare = async (): Promise<void> => {
      await left;
      await routes.prepare?.();
    };
    let logged: string | undefined;
    const supervisor: Supervisor = new Supervisor(this.host.name, { ...routes, prepare }, log, {
      connected: async (connection) => {
        if (supervisor !== this.main) return;
        this.listing = connection;
        this.#isStateful = connection.peer.isStateful;
        await events.connected(connection);
      },
      listsChanged: (connection) => {
        if (supervisor === this.main) return events.listsChanged(connection);
        if (caller) this.own?.listsChanged(caller);
        this.startSpare();
      },
      settled: () => {
        const { problem } = supervisor;
        if (supervisor === this.main) {
          // Drop a failing spare, because its retries could take a lock from a caller's process during a restart.
          if (problem) this.#dropSpare();
        } else if (problem && problem !== logged && problem !== this.problem) {
          log.warn(`One caller's connection has a problem. ${problem}`);
        }
        logged = problem;
        events.settled();
      },
    });
    return supervisor;
  }
}
