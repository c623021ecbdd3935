import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Principal } from '../../core/access/principal.js';
import type { Entry } from '../../core/catalogue/entry.js';
import { messageOf } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { WANTS_ACCOUNT } from '../../platform/accounts/own-account.js';
import type { Host, Part } from '../../platform/plugin.js';
import { accountAt, CallerLists } from './caller-lists.js';
import type { Connection } from './connection.js';
import { Connections } from './connections.js';
import { entriesOf, unmatchedExcludes } from './entries.js';
import { isSessionExpired } from './failures.js';
import { Freshness, type Lists, NO_LISTS, readLists, USUAL_LIFETIME_MS } from './lists.js';
import type { McpServerSettings } from './plugin.js';
import { type RoutesFor, routesTo } from './routes.js';

/** The minimum delay between two readings of the lists, however often the server reports a change. */
const RELIST_PAUSE_MS = 100;

export async function openMcpServer(settings: McpServerSettings, host: Host): Promise<Part> {
  return new McpSource(settings, host, await routesTo(settings, host));
}

/** One MCP server. Its tools stay listed while it is down. */
class McpSource implements Part {
  readonly isImported = true;
  entries: readonly Entry[] = [];
  instructions: string | undefined;
  problem: string | undefined;
  unmatchedExcludes: readonly string[] = [];
  starting: Promise<void> | undefined;
  readonly accounts: Part['accounts'];
  readonly perCaller: CallerLists | undefined;

  readonly #host: Host;
  readonly #log: Logger;
  readonly #connections: Connections;
  readonly #define: (lists: Lists) => Entry[];
  readonly #freshness = new Freshness(() => {
    const { main } = this.#connections;
    if (main) this.#relist(main.connection);
    else this.#connections.startSpare();
  });
  /** An HTTP server can be redeployed without notifying its clients, so its lists always expire. */
  readonly #defaultLifetimeMs: number | undefined;
  #lists = NO_LISTS;
  /** Whether the entries have changed since the host was last notified. */
  #unannounced = false;
  /** The latest reading of the lists, which the next one waits for. */
  #reading: Promise<unknown> = Promise.resolve();
  /** The connection whose lists wait to be read. */
  #queued: Connection | undefined;
  #closed = false;

  constructor(settings: McpServerSettings, host: Host, routesFor: RoutesFor) {
    const { name } = host;
    const log = labelled(name, host.log);
    this.#host = host;
    this.#log = log;
    this.#defaultLifetimeMs = settings.url ? USUAL_LIFETIME_MS : undefined;
    const account = accountAt(settings, host);
    const own = account && { account, listsChanged: (principal: Principal) => this.perCaller?.reread(principal) };
    this.#connections = new Connections(
      settings,
      host,
      routesFor,
      log,
      {
        connected: (connection) => {
          const reading = this.#read(connection);
          this.#reading = reading.catch(() => {});
          return reading;
        },
        listsChanged: (connection) => this.#relist(connection),
        settled: () => this.#announce(),
      },
      own,
    );
    this.#define = (lists) => {
      const toEntries = (all: Lists): Entry[] => {
        this.unmatchedExcludes = all === NO_LISTS ? [] : unmatchedExcludes(name, settings, all);
        return entriesOf(name, settings, all, this.#connections);
      };
      return this.perCaller ? this.perCaller.entriesWith(lists, toEntries) : toEntries(lists);
    };
    if (account) {
      this.accounts = new Map([[name, account]]);
      this.perCaller = new CallerLists(account, this.#connections.callers, log, () => {
        this.entries = this.#define(this.#lists);
        this.#unannounced = true;
        this.#announce();
      });
      this.entries = this.#define(NO_LISTS);
    }
    this.starting = this.#connections.main?.attempt.then(() => {
      this.starting = undefined;
    });
  }

  get isolatesCallers(): boolean {
    return this.#connections.isolatesCallers;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#freshness.stop();
    await this.#connections.close();
  }

  async #read(connection: Connection, isWanted = (): boolean => true): Promise<void> {
    const { lists, lifetimeMs = this.#defaultLifetimeMs } = await readLists(connection, this.#lists, this.#log);
    if (!isWanted()) return this.#connections.startSpare();
    const isKnown = this.#lists !== NO_LISTS && isDeepStrictEqual(lists, this.#lists);
    if (!this.#closed) this.#freshness.renew(lifetimeMs);
    if (isKnown && connection.instructions === this.instructions) return;
    this.#lists = lists;
    this.entries = this.#define(lists);
    this.instructions = connection.instructions;
    this.#unannounced = true;
  }

  #relist(changed: Connection | undefined): void {
    if (!changed) return;
    const isQueued = this.#queued !== undefined;
    this.#queued = changed;
    if (isQueued) return;
    this.#reading = this.#reading.then(async () => {
      const connection = this.#queued ?? changed;
      this.#queued = undefined;
      const { main } = this.#connections;
      // Once a caller has taken over the connection, its lists could reveal that caller's activity.
      const isWanted = (): boolean => this.#connections.listing === connection;
      if (!main || !isWanted()) return this.#connections.startSpare();
      try {
        await this.#read(connection, isWanted);
        this.#announce();
      } catch (thrown) {
        if (isSessionExpired(thrown)) main.renew(connection);
        else if (connection.peer.ended === undefined) {
          this.#log.warn(`Its lists could not be refreshed, so the previous lists stay in use. ${messageOf(thrown)}`);
          void main.probe(connection);
        }
      }
      await sleep(RELIST_PAUSE_MS, undefined, { ref: false });
    });
  }

  #announce(): void {
    const found = this.#connections.problem;
    // A server that only needs a login before it lists its tools doesn't count as down.
    const problem = this.perCaller && (this.perCaller.size > 0 || found?.includes(WANTS_ACCOUNT)) ? undefined : found;
    if (this.#closed || (!this.#unannounced && this.problem === problem)) return;
    this.#unannounced = false;
    this.problem = problem;
    this.#host.changed();
  }
}

function labelled(name: string, log: Logger): Logger {
  return {
    info: (message) => log.info(`${name}: ${message}`),
    warn: (message) => log.warn(`${name}: ${message}`),
    error: (message, cause) => log.error(`${name}: ${message}`, cause),
  };
}
