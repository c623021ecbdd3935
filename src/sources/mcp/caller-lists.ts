// When callers connect their own accounts, a server may list different items to each caller.
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { ownerOf, type Principal } from '../../core/access/principal.js';
import { within } from '../../core/async.js';
import type { Call } from '../../core/call.js';
import type { Entry, PerCallerOffer } from '../../core/catalogue/entry.js';
import { type ToolError, toToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Logger } from '../../core/logger.js';
import { OwnAccount, wantsAccount } from '../../platform/accounts/own-account.js';
import { accountKindOf, hasPlaceholder } from '../../platform/config/placeholders.js';
import type { Host } from '../../platform/plugin.js';
import type { Connections } from './connections.js';
import { KINDS, type Lists, NO_LISTS, readLists, USUAL_LIFETIME_MS } from './lists.js';
import type { McpServerSettings } from './plugin.js';

const MAX_CALLERS = 1000;
const LOAD_WAIT_MS = 10_000;

/** Returns `undefined` unless callers connect their own accounts to this server. */
export function accountAt(settings: McpServerSettings, host: Host): OwnAccount | undefined {
  const kind = accountKindOf(settings);
  const { name } = host;
  const { command, args, tls, oauth } = settings;
  if (!kind) return undefined;
  return new OwnAccount(kind, name, host, async () => {
    if (command) return { name, url: command, alsoAt: args };
    const { url, headers } = (await import('./http-target.js')).addressOf(settings);
    const shared = Object.entries(headers).filter(([key, value]) => key !== 'authorization' && !hasPlaceholder(value));
    const challenge = async (): Promise<string | undefined> =>
      (await import('./sign-in/challenge.js')).challengeOf({ name, url, tls }, Object.fromEntries(shared));
    return { name, url, tls, oauth, challenge };
  });
}

interface Listed {
  readonly lists: Lists;
  readonly loginId: string;
  staleAt: number;
}

/** What the server lists to each caller, read on that caller's own connection. */
export class CallerLists implements PerCallerOffer {
  readonly #listed = new LRUCache<string, Listed>({ max: MAX_CALLERS });
  /** Why a caller who has connected has no lists. */
  readonly #failures = new LRUCache<string, ToolError>({ max: MAX_CALLERS });
  readonly #loads = new Map<string, Promise<void>>();

  constructor(
    private readonly account: OwnAccount,
    private readonly callers: Connections['callers'],
    private readonly log: Logger,
    private readonly changed: () => void,
  ) {
    account.onChange = (principal) => this.#loadAnew(principal);
  }

  get size(): number {
    return this.#listed.size;
  }

  async load(principal: Principal, call?: Call): Promise<void> {
    const owner = ownerOf(principal);
    const loading = this.#loads.get(owner) ?? this.#read(principal).finally(() => this.#loads.delete(owner));
    this.#loads.set(owner, loading);
    await within(LOAD_WAIT_MS, loading);
    if (!call || this.#loads.has(owner) || this.problemOf(principal)?.code !== 'NOT_CONNECTED') return;
    const asking = this.account.logins.read(principal).then((refused) => this.account.askToConnect(call, refused));
    if (await asking.catch(() => false)) await this.#loadAnew(principal);
  }

  problemOf(principal: Principal, gatewayUrl?: string): ToolError | undefined {
    const owner = ownerOf(principal);
    if (this.#listed.has(owner)) return undefined;
    const failure = this.#failures.get(owner);
    if (failure && !wantsAccount(failure)) return failure;
    return this.account.notConnected(principal, gatewayUrl, failure !== undefined);
  }

  /** Called when the server reports that this caller's lists have changed. */
  reread(principal: Principal): void {
    const listed = this.#listed.get(ownerOf(principal));
    if (!listed?.staleAt) return;
    listed.staleAt = 0;
    void this.#loadAnew(principal);
  }

  /**
   * `open` is what the server lists without a login. Any other item is visible only to the callers who were sent it.
   */
  entriesWith(open: Lists, toEntries: (lists: Lists) => Entry[]): Entry[] {
    const viewersOf = new Map<JsonObject | undefined, ReadonlySet<string>>();
    const merge = (kind: keyof Lists): [string, JsonObject[]] => {
      const { key } = KINDS[kind];
      const isOpen = new Set(open[kind].map((item) => item[key]));
      const items = new Map<unknown, { item: JsonObject; viewers: Set<string> }>();
      for (const [owner, { lists }] of [...this.#listed].sort(([a], [b]) => (a < b ? -1 : 1))) {
        for (const item of lists[kind].filter((item) => !isOpen.has(item[key]))) {
          const known = items.get(item[key]);
          const viewers = (known?.viewers ?? new Set<string>()).add(owner);
          items.set(item[key], { item: known ? commonTo(known.item, item) : item, viewers });
        }
      }
      const own = [...items.values()].map(({ item, viewers }) => {
        const whole = { ...REQUIRED[kind]?.(item), ...item };
        viewersOf.set(whole, viewers);
        return whole;
      });
      return [kind, [...open[kind], ...own]];
    };
    const lists =
      this.size > 0
        ? (Object.fromEntries((Object.keys(KINDS) as (keyof Lists)[]).map(merge)) as unknown as Lists)
        : open;
    const entries = toEntries(lists).map((entry) => ({ ...entry, viewers: viewersOf.get(entry.listing) }));
    return open.tools.length > 0 ? entries : [...entries, this.#connectTool()];
  }

  /** Without this tool, a caller who hasn't connected yet couldn't tell that the server exists. */
  #connectTool(): Entry {
    const { name } = this.account;
    const handler = async (_input: unknown, call: Call) => {
      await this.load(call.principal, call);
      const problem = this.problemOf(call.principal, call.caller.gatewayUrl?.());
      if (problem) throw problem;
      return {
        content: [{ type: 'text' as const, text: `You are connected to "${name}", and its tools are listed.` }],
      };
    };
    const description = `Connects the user's own account at "${name}". Its other tools are listed once that is done.`;
    const definition = { name: `${name}__connect_account`, description, annotations: { readOnlyHint: true }, handler };
    return { definition, localName: 'connect_account', yields: true };
  }

  /** Loads again after any load in progress, which may have started before the change. */
  async #loadAnew(principal: Principal): Promise<void> {
    await within(LOAD_WAIT_MS, Promise.resolve(this.#loads.get(ownerOf(principal))));
    await this.load(principal);
  }

  async #read(principal: Principal): Promise<void> {
    const owner = ownerOf(principal);
    const before = this.#listed.get(owner);
    try {
      const login = await this.account.logins.read(principal);
      if (before && before.loginId === login?.id && Date.now() < before.staleAt) return;
      if (before?.loginId !== login?.id) this.#listed.delete(owner);
      if (login) {
        const last = this.#listed.get(owner)?.lists ?? NO_LISTS;
        const { lists, lifetimeMs } = await this.callers.withConnection(principal, (own) =>
          readLists(own, last, this.log),
        );
        this.#listed.set(owner, { lists, loginId: login.id, staleAt: Date.now() + (lifetimeMs ?? USUAL_LIFETIME_MS) });
      } else this.callers.release(principal);
      this.#failures.delete(owner);
    } catch (thrown) {
      this.#failures.set(owner, toToolError(thrown, 'UNAVAILABLE'));
    }
    if (!isDeepStrictEqual(before?.lists, this.#listed.get(owner)?.lists)) this.changed();
  }
}

/** Fallbacks for required fields, which `commonTo` removes if callers were sent different values. */
const REQUIRED: Partial<Record<keyof Lists, (item: JsonObject) => JsonObject>> = {
  resources: ({ uri }) => ({ name: uri }),
  resourceTemplates: ({ uriTemplate }) => ({ name: uriTemplate }),
};

/** The catalogue has one definition per name, so keep only the fields that both callers were sent. */
function commonTo(one: JsonObject, other: JsonObject): JsonObject {
  const fields = Object.entries(one).flatMap(([key, value]) => {
    const theirs = other[key];
    if (isDeepStrictEqual(value, theirs)) return [[key, value]];
    return isObject(value) && isObject(theirs) ? [[key, commonTo(value, theirs)]] : [];
  });
  return Object.fromEntries(fields);
}
