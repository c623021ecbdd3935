import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Logger } from '../../core/logger.js';
import { METHOD_NOT_FOUND } from '../../platform/mcp-protocol.js';
import { type Connection, OWN_REQUEST_MS, type UpstreamRequest } from './connection.js';
import { isSessionExpired, UpstreamRpcError } from './failures.js';

const SHORTEST_LIFETIME_MS = 10_000;
const LONGEST_LIFETIME_MS = 24 * 3_600_000;
/** Used when `ttlMs` is 0. Most servers send 0 even for lists that rarely change. */
export const USUAL_LIFETIME_MS = 5 * 60_000;
const JITTER = 0.1;
const MAX_PAGES = 10_000;
const MAX_ITEMS = 100_000;

export const KINDS = {
  tools: { method: 'tools/list', capability: 'tools', key: 'name' },
  prompts: { method: 'prompts/list', capability: 'prompts', key: 'name' },
  resources: { method: 'resources/list', capability: 'resources', key: 'uri' },
  resourceTemplates: { method: 'resources/templates/list', capability: 'resources', key: 'uriTemplate' },
} as const;

type Kind = keyof typeof KINDS;

/** A server's lists, with each item unchanged. */
export type Lists = Readonly<Record<Kind, readonly JsonObject[]>>;

export const NO_LISTS: Lists = { tools: [], prompts: [], resources: [], resourceTemplates: [] };

export interface Reading {
  readonly lists: Lists;
  /** The shortest lifetime that any page has. */
  readonly lifetimeMs: number | undefined;
}

/** Rejects if the tools can't be listed. If any other list fails, its previous items are kept. */
export async function readLists(connection: Connection, last: Lists, log: Logger): Promise<Reading> {
  let lifetimeMs: number | undefined;
  const readPage = async (request: UpstreamRequest): Promise<JsonObject> => {
    const page = await connection.request(request);
    if (typeof page.ttlMs === 'number') lifetimeMs = Math.min(lifetimeMs ?? Infinity, lifetimeOf(page.ttlMs));
    return page;
  };
  const read = async (kind: Kind): Promise<[Kind, readonly JsonObject[]]> => {
    if (!connection.capabilities[KINDS[kind].capability]) return [kind, []];
    try {
      return [kind, await readList(kind, readPage, log)];
    } catch (thrown) {
      if (thrown instanceof UpstreamRpcError && thrown.error.code === METHOD_NOT_FOUND) return [kind, []];
      if (connection.peer.ended !== undefined || isSessionExpired(thrown)) throw thrown;
      const isLate = (thrown as Error).name === 'TimeoutError';
      const reason = isLate ? `It took over ${OWN_REQUEST_MS / 1000} s.` : messageOf(thrown);
      const problem = `Its answer to ${KINDS[kind].method} failed: ${reason}`;
      if (kind === 'tools') throw new Error(problem);
      log.warn(problem);
      return [kind, last[kind]];
    }
  };
  const lists = Object.fromEntries(await Promise.all((Object.keys(KINDS) as Kind[]).map(read))) as Lists;
  return { lists, lifetimeMs };
}

/** The request for the first page of a list that the server has. */
export function firstListOf({ capabilities }: Connection): UpstreamRequest | undefined {
  const kind = Object.values(KINDS).find(({ capability }) => capabilities[capability]);
  return kind && { method: kind.method, params: {} };
}

async function readList(kind: Kind, readPage: Connection['request'], log: Logger): Promise<JsonObject[]> {
  const { method, key } = KINDS[kind];
  const items = new Map<string, JsonObject>();
  const cursors = new Set<string>();
  let nameless = 0;
  for (let params = {}; cursors.size < MAX_PAGES; ) {
    const { [kind]: page, nextCursor: cursor } = await readPage({ method, params });
    for (const item of Array.isArray(page) ? page : []) {
      const id = isObject(item) ? item[key] : undefined;
      if (typeof id !== 'string' || id === '') nameless++;
      else if (!items.has(id)) items.set(id, item);
    }
    if (items.size > MAX_ITEMS) break;
    // Stop at a repeated cursor, which would only lead to pages that were already read.
    if (typeof cursor !== 'string' || cursors.has(cursor)) {
      if (nameless > 0) log.warn(`Items of ${method} with no "${key}" are left out: ${nameless}.`);
      return [...items.values()];
    }
    cursors.add(cursor);
    params = { cursor };
  }
  throw new Error(`The list is over the limit of ${MAX_ITEMS} items or ${MAX_PAGES} pages.`);
}

export function lifetimeOf(ttlMs: number): number {
  return ttlMs > 0 ? Math.min(Math.max(ttlMs, SHORTEST_LIFETIME_MS), LONGEST_LIFETIME_MS) : USUAL_LIFETIME_MS;
}

/** Calls `stale` when a server's lists expire, and again with growing delays until `renew` is called. */
export class Freshness {
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly stale: () => void) {}

  /** Without a lifetime, the lists stay valid until the server reports a change. */
  renew(lifetimeMs: number | undefined): void {
    this.stop();
    if (lifetimeMs !== undefined) this.#wait(lifetimeMs);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #wait(ms: number): void {
    const end = (): void => {
      this.#wait(Math.min(2 * ms, USUAL_LIFETIME_MS));
      this.stale();
    };
    this.#timer = setTimeout(end, ms * (1 + JITTER * Math.random())).unref();
  }
}
